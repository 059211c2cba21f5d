; A load that LICM hoists loses its line, and cudasan-keep-lines gives it back.
; RUN: %opt -passes='loop-mssa(licm)' %s | FileCheck %s --check-prefix=LOST
; RUN: %opt -passes='loop(cudasan-keep-lines),loop-mssa(licm),loop(cudasan-keep-lines)' %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

; LOST: %value = load i32, ptr %p, align 4{{$}}
; CHECK: outer:
; CHECK: %value = load i32, ptr %p, align 4, !dbg
; CHECK: inner:
define ptx_kernel void @kernel(ptr %p, i32 %n) !dbg !3 {
entry:
  br label %outer
outer:
  store volatile i32 0, ptr %p
  br label %inner
inner:
  %sum = phi i32 [ 0, %outer ], [ %next, %inner ]
  %value = load i32, ptr %p, !dbg !4
  %next = add i32 %sum, %value
  %more = icmp slt i32 %next, %n
  br i1 %more, label %inner, label %latch
latch:
  %again = icmp eq i32 %next, %n
  br i1 %again, label %outer, label %exit
exit:
  ret void
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !2, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "kernel.cu", directory: "/src")
!3 = distinct !DISubprogram(name: "kernel", file: !2, line: 1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !1)
!4 = !DILocation(line: 2, scope: !3)
