; A thread says where it is about to wait, whether an intrinsic or inline PTX
; makes it wait.
; RUN: %opt -passes=cudasan-instrument -cudasan-bounds=false -cudasan-sync %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

; The arguments are the barrier, the count of threads, and how the thread comes
; to it: to wait (1), to be compared with the others (2), and aligned (4).
; CHECK-LABEL: define ptx_kernel void @whole_block(
; CHECK: call void @__cudasan_reach_barrier(ptr [[STATE:%[^,]+]], i32 0, i32 0, i32 7,
; CHECK-NEXT: call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
; CHECK-NEXT: call void @__cudasan_leave_barrier(ptr [[STATE]], i32 0, i32 0)
define ptx_kernel void @whole_block() {
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  ret void
}

; A thread that only arrives does not wait, and so never leaves.
; CHECK-LABEL: define ptx_kernel void @arrive(
; CHECK: call void @__cudasan_reach_barrier(ptr {{[^,]+}}, i32 3, i32 %count, i32 4,
; CHECK-NEXT: asm sideeffect "bar.arrive
; CHECK-NEXT: call void @__cudasan_end_thread(
define ptx_kernel void @arrive(i32 %count) {
  call void asm sideeffect "bar.arrive $0, $1;", "n,r"(i32 3, i32 %count)
  ret void
}

; Of the warp operations, only __syncwarp orders memory, which adds 64.
; CHECK-LABEL: define ptx_kernel void @lanes(
; CHECK: call void @__cudasan_meet_lanes(ptr {{[^,]+}}, i32 %mask, i32 2,
; CHECK-NEXT: @llvm.nvvm.shfl.sync.down.i32(
; CHECK: call void @__cudasan_meet_lanes(ptr {{[^,]+}}, i32 %mask, i32 65,
; CHECK-NEXT: @llvm.nvvm.bar.warp.sync(
define ptx_kernel void @lanes(i32 %mask) {
  call i32 @llvm.nvvm.shfl.sync.down.i32(i32 %mask, i32 0, i32 1, i32 31)
  call void @llvm.nvvm.bar.warp.sync(i32 %mask)
  ret void
}

; A barrier that a thread may skip cannot be followed.
; CHECK-LABEL: define ptx_kernel void @predicated(
; CHECK-NOT: @__cudasan_reach_barrier
; CHECK: call void @__cudasan_give_up(
; CHECK-NEXT: asm sideeffect "@$0 bar.sync
define ptx_kernel void @predicated(i1 %waits) {
  call void asm sideeffect "@$0 bar.sync 0;", "b"(i1 %waits)
  ret void
}
