; cudasan-instrument only calls the runtime. cudasan-link-runtime brings it in.
; RUN: %opt -passes=cudasan-instrument %s -o %t.ll
; RUN: FileCheck %s --input-file=%t.ll
; RUN: %opt -passes=cudasan-link-runtime %t.ll | FileCheck %s --check-prefix=LINKED

; Each check can be had without the others.
; RUN: %opt -passes=cudasan-instrument -cudasan-bounds=false -cudasan-uninit %s \
; RUN:   | FileCheck %s --check-prefix=UNINIT --implicit-check-not='call void @__cudasan_check('

; A default pipeline leaves a sealed module alone.
; RUN: %opt -passes='cudasan-seal,default<O0>' %s \
; RUN:   | FileCheck %s --check-prefix=SEALED --implicit-check-not=__cudasan

target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: define ptx_kernel void @kernel(
; CHECK: call <2 x i64> @__cudasan_find_bounds(
; CHECK: call void @__cudasan_check(
; CHECK: load i32, ptr %p
; CHECK: declare void @__cudasan_check(
; CHECK-NOT: __cudasan_follow_loads

; LINKED-LABEL: define ptx_kernel void @kernel(
; LINKED-NOT: call {{.*}}@__cudasan_find_bounds(
; LINKED: ret void
; LINKED: define internal {{.*}}void @__cudasan_check(

; UNINIT: %index = load i32, ptr %p
; UNINIT: call i32 @__cudasan_follow_loads(
; UNINIT: call void @__cudasan_use(
; UNINIT: store i32 0, ptr %element

; SEALED: !"cudasan.instrumented"
define ptx_kernel void @kernel(ptr %p) {
  %index = load i32, ptr %p
  %element = getelementptr i32, ptr %p, i32 %index
  store i32 0, ptr %element
  ret void
}
