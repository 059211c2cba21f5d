; An ignorelist is read before the optimizer, and reaches the checks in the IR.
; RUN: echo 'fun:kernel' > %t.list
; RUN: %opt -passes=cudasan-prepare -cudasan-ignorelist=%t.list %s \
; RUN:   | %opt -passes=cudasan-instrument \
; RUN:   | FileCheck %s --implicit-check-not='call void @__cudasan_check(' --implicit-check-not=cudasan.ignored
; CHECK: checks_left_kernel = {{.*}} i32 0

; RUN: %opt -passes=cudasan-prepare,cudasan-instrument %s | FileCheck %s --check-prefix=UNLISTED
; UNLISTED: call void @__cudasan_check(

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @kernel(ptr %p) !dbg !3 {
  store i32 1, ptr %p, !dbg !4
  ret void
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !2, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "kernel.cu", directory: "/src")
!3 = distinct !DISubprogram(name: "kernel", file: !2, line: 1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !1)
!4 = !DILocation(line: 2, scope: !3)
