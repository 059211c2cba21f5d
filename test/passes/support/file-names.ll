; ptxas ends a file's name at the first double quote.
; RUN: %opt -passes=cudasan-file-names %s | FileCheck %s
; CHECK: !DIFile(filename: "say 'hi'.cu"

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @kernel() !dbg !3 {
  ret void, !dbg !4
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !2, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "say \22hi\22.cu", directory: "/src")
!3 = distinct !DISubprogram(name: "kernel", file: !2, line: 1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !1)
!4 = !DILocation(line: 2, scope: !3)
