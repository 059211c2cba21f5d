; Which atomic and volatile accesses synchronize, and which only carry data.
; RUN: split-file %s %t
; RUN: %opt -passes=cudasan-instrument -cudasan-bounds=false -cudasan-race %t/flag.ll \
; RUN:   | FileCheck %t/flag.ll
; RUN: %opt -passes=cudasan-instrument -cudasan-bounds=false -cudasan-race %t/counter.ll \
; RUN:   | FileCheck %t/counter.ll --implicit-check-not=__cudasan_release --implicit-check-not=__cudasan_acquire

;--- flag.ll
target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: define ptx_kernel void @publish(
; CHECK: call void @__cudasan_fence(ptr {{[^,]+}}, i32 0)
; CHECK: call void @__cudasan_release(ptr {{[^,]+}}, i64 {{[^,]+}}, i32 9, i32 1)
; CHECK-NEXT: store volatile i32 1, ptr %flag
define ptx_kernel void @publish(ptr %flag) {
  fence syncscope("block") seq_cst
  store volatile i32 1, ptr %flag
  ret void
}

; Waiting for a word to change acquires. Its kind is a volatile (1) poll (16)
; that observes (8).
; CHECK-LABEL: define ptx_kernel void @await(
; CHECK: call void @__cudasan_note_read(ptr {{[^,]+}}, i64 {{[^,]+}}, i32 4, i32 25,
; CHECK: call void @__cudasan_acquire(
; CHECK: call void @__cudasan_fence(ptr {{[^,]+}}, i32 1)
; CHECK: call void @__cudasan_end_thread(
define ptx_kernel void @await(ptr %flag) {
  br label %spin
spin:
  %seen = load volatile i32, ptr %flag
  %unset = icmp eq i32 %seen, 0
  br i1 %unset, label %spin, label %done
done:
  fence acquire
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

; The kernel has no fence, so its atomic passes nothing on. The history has it as
; a read that is atomic (2) and observes (8).
; CHECK: call void @__cudasan_note_read(ptr {{[^,]+}}, i64 {{[^,]+}}, i32 4, i32 10,
define ptx_kernel void @count(ptr %counter, ptr %out) {
  %ticket = atomicrmw add ptr %counter, i32 1 monotonic
  store i32 %ticket, ptr %out
  ret void
}

; A plain read that leads to an atomic on its array is a guard (4).
; CHECK-LABEL: define ptx_kernel void @guarded(
; CHECK: call void @__cudasan_note_read(ptr {{[^,]+}}, i64 {{[^,]+}}, i32 4, i32 4,
; CHECK: atomicrmw max
; CHECK: call void @__cudasan_note_read(ptr {{[^,]+}}, i64 {{[^,]+}}, i32 4, i32 0,
define ptx_kernel void @guarded(ptr %best, ptr %out) {
  %before = load i32, ptr %best
  atomicrmw max ptr %best, i32 %before monotonic
  %after = load i32, ptr %best
  store i32 %after, ptr %out
  ret void
}
