; A warp is brought together before a barrier that its lanes may reach apart.
; RUN: %opt -passes=cudasan-gather-warps %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: define void @unaligned(
; CHECK-NEXT: bar.warp.sync(i32 -1)
; CHECK-NEXT: barrier.cta.sync.all(
; CHECK-NEXT: bar.warp.sync(i32 -1)
; CHECK-NEXT: barrier.cta.arrive.count(
; CHECK-NEXT: bar.warp.sync(i32 -1)
; CHECK-NEXT: barrier.cluster.arrive(
; CHECK-NEXT: bar.warp.sync(i32 -1)
; CHECK-NEXT: asm sideeffect
define void @unaligned() {
  call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
  call void @llvm.nvvm.barrier.cta.arrive.count(i32 1, i32 64)
  call void @llvm.nvvm.barrier.cluster.arrive()
  call void asm sideeffect "barrier.sync 1, 64;", ""()
  ret void
}

; The lanes that skip a guarded barrier may meet the others elsewhere.
; CHECK-LABEL: define void @others(
; CHECK-NOT: bar.warp.sync
; CHECK: ret void
define void @others(i32 %waits) {
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  call void asm sideeffect "bar.sync 1, 64;", ""()
  call void asm sideeffect "{ .reg .pred p; setp.ne.u32 p, $0, 0; @p barrier.sync 1, 64; }", "r"(i32 %waits)
  ret void
}
