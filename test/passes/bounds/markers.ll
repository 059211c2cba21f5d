; SROA deletes a store that is plainly out of bounds. A marker keeps its check.
; RUN: %opt -passes='function(sroa),cudasan-instrument' %s | FileCheck %s --check-prefix=LOST
; RUN: %opt -passes='function(cudasan-mark-unoptimized,sroa),cudasan-instrument' %s | FileCheck %s
; RUN: %opt -passes='function(cudasan-mark-inlined,sroa),cudasan-instrument' %s | FileCheck %s
; RUN: %opt -passes='function(cudasan-mark-combined,sroa),cudasan-instrument' %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

; LOST-LABEL: define ptx_kernel void @kernel(
; LOST-NEXT: ret void

; CHECK-LABEL: define ptx_kernel void @kernel(
; CHECK-NOT: {{alloca|llvm.annotation}}
; CHECK: call void @__cudasan_check(i64 16,
define ptx_kernel void @kernel() !dbg !3 {
  %local = alloca [4 x i32]
  %past = getelementptr i32, ptr %local, i64 4
  store i32 1, ptr %past, !dbg !4
  ret void
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !2, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "kernel.cu", directory: "/src")
!3 = distinct !DISubprogram(name: "kernel", file: !2, line: 1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !1)
!4 = !DILocation(line: 2, scope: !3)
