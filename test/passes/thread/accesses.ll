; cuda-race gives a kernel a second body, in which the runtime sees each access
; that another thread could race with.
; RUN: %opt -passes=cudasan-instrument -cudasan-bounds=false -cudasan-race %s | FileCheck %s

; cuda-sync alone has nothing to see here.
; RUN: %opt -passes=cudasan-instrument -cudasan-bounds=false -cudasan-sync %s \
; RUN:   | FileCheck %s --check-prefix=SYNC --implicit-check-not=__cudasan_is_sampled
; SYNC: _checks_threads =

target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [32 x i32] poison
@table = internal addrspace(4) constant i32 7

; Blocks that are not sampled run the first body, which calls nothing.
; CHECK-LABEL: define ptx_kernel void @copy(
; CHECK: call i32 @__cudasan_is_sampled()
; CHECK-NOT: call
; CHECK: ret void

; A read of an argument is recorded only if the kernel writes to its allocation.
; CHECK: call <2 x i64> @__cudasan_find_allocation(
; CHECK: [[IS_WRITTEN:%.*]] = icmp ule
; CHECK: br i1 [[IS_WRITTEN]]
; CHECK: call void @__cudasan_note_read(
; CHECK: load i32, ptr %in
; CHECK: call void @__cudasan_note_write(
; CHECK-NEXT: store i32 {{.*}}, ptr %out
; CHECK-NEXT: call void @__cudasan_end_thread(
define ptx_kernel void @copy(ptr %out, ptr %in) {
  %value = load i32, ptr %in
  store i32 %value, ptr %out
  ret void
}

; A word of shared memory has a quicker hook, and the full one if that fails.
; CHECK-LABEL: define ptx_kernel void @read_tile(
; CHECK: call i32 @__cudasan_begin_thread({{.*}}, i32 1)
; CHECK: call i32 @__cudasan_try_note_read(
; CHECK: br i1
; CHECK: call void @__cudasan_note_read(
define ptx_kernel void @read_tile() {
  load i32, ptr addrspace(3) @tile
  ret void
}

; No other thread can write a local or a constant.
; CHECK-LABEL: define ptx_kernel void @private(
; CHECK-NOT: call
; CHECK: ret void
; CHECK-NEXT: }
define ptx_kernel void @private() {
  %local = alloca i32
  %value = load i32, ptr addrspace(4) @table
  store i32 %value, ptr %local
  ret void
}
