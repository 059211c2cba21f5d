; Which atomic and volatile accesses synchronize, and which only carry data.
; RUN: split-file %s %t
; RUN: %opt -passes=cudasan-instrument -cudasan-bounds=false -cudasan-race %t/flag.ll \
; RUN:   | FileCheck %t/flag.ll
; RUN: %opt -passes=cudasan-instrument -cudasan-bounds=false -cudasan-race %t/counter.ll \
; RUN:   | FileCheck %t/counter.ll --implicit-check-not=__cudasan_release --implicit-check-not=__cudasan_acquire

;--- flag.ll
target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: define ptx_kernel void @publish(
; CHECK: call void @__cudasan_release(
; CHECK-NEXT: store volatile i32 1, ptr %flag
define ptx_kernel void @publish(ptr %flag) {
  store volatile i32 1, ptr %flag
  ret void
}

; Waiting for a word to change acquires, and is no race on that word.
; CHECK-LABEL: define ptx_kernel void @await(
; CHECK-NOT: @__cudasan_note_read
; CHECK: call void @__cudasan_acquire(
; CHECK-NOT: @__cudasan_note_read
; CHECK: call void @__cudasan_end_thread(
define ptx_kernel void @await(ptr %flag) {
  br label %spin
spin:
  %seen = load volatile i32, ptr %flag
  %unset = icmp eq i32 %seen, 0
  br i1 %unset, label %spin, label %done
done:
  ret void
}

; A callee that another file defines is called through a clone, which says
; whether that file follows barriers.
; CHECK-LABEL: define ptx_kernel void @calls_out(
; CHECK: call void @__cudasan_v{{[0-9]+}}_checked_threads_elsewhere(
; CHECK-LABEL: define weak void @__cudasan_v{{[0-9]+}}_checked_threads_elsewhere(
; CHECK: call void @__cudasan_give_up(
declare void @elsewhere()
define ptx_kernel void @calls_out() {
  call void @elsewhere()
  ret void
}

;--- counter.ll
target triple = "nvptx64-nvidia-cuda"

; Nothing in this module acquires, so its atomic releases nothing. The history
; has it as a read of kind Atomic.
; CHECK: call void @__cudasan_note_read(ptr {{[^,]+}}, i64 {{[^,]+}}, i32 4, i32 2,
define ptx_kernel void @count(ptr %counter, ptr %out) {
  %ticket = atomicrmw add ptr %counter, i32 1 monotonic
  store i32 %ticket, ptr %out
  ret void
}
