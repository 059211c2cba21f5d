; Bounds cross calls in companions, which take three more words for each pointer
; and then a context. The original symbols keep their signatures.
; RUN: opt -load-pass-plugin=%plugin -passes='default<O0>' %s -o %t.bc
; RUN: llvm-dis < %t.bc | FileCheck %s --implicit-check-not='{{^}}__cudasan_find_bounds' \
; RUN:   --implicit-check-not=@private --implicit-check-not=checked_vprintf

; A device link compiles the bitcode again.
; RUN: opt -load-pass-plugin=%plugin -passes='default<O0>' -S < %t.bc > %t.twice.ll
; RUN: opt -passes='default<O0>' -S < %t.bc | diff - %t.twice.ll

target triple = "nvptx64-nvidia-cuda"

declare void @elsewhere(ptr)
declare i32 @vprintf(ptr, ptr)

; CHECK-LABEL: define ptx_kernel void @kernel(ptr %p)
; CHECK: {{^}}__cudasan_find_bounds
; CHECK: call void @__cudasan_v{{[0-9]+}}_checked_exported_body(ptr %p, i64 [[BEGIN:%[^,]+]], i64 [[END:%[^,]+]],
; CHECK: call { ptr, i64, i64, i64 } @__cudasan_v{{[0-9]+}}_checked_private(ptr %p, i64 [[BEGIN]], i64 [[END]],
; CHECK: call void @__cudasan_v{{[0-9]+}}_checked_elsewhere(ptr %
; CHECK: call i32 @vprintf(ptr null, ptr null)
define ptx_kernel void @kernel(ptr %p) {
  call void @exported(ptr %p)
  %next = call ptr @private(ptr %p)
  call void @elsewhere(ptr %next)
  call i32 @vprintf(ptr null, ptr null)
  ret void
}

; The thunk serves callers that were not sanitized.
; CHECK-LABEL: define void @exported(ptr
; CHECK: {{^}}__cudasan_find_bounds
; CHECK: call void @__cudasan_v{{[0-9]+}}_checked_exported_body(
define void @exported(ptr align 4 nonnull dereferenceable(4) %p) {
  store i32 1, ptr %p
  ret void
}

define internal ptr @private(ptr %p) {
  %next = getelementptr i8, ptr %p, i64 4
  ret ptr %next
}

; A sanitized definition overrides this forwarder at the link.
; CHECK-LABEL: define weak void @__cudasan_v{{[0-9]+}}_checked_elsewhere(
; CHECK: call void @elsewhere(ptr %0)

; Promises about the pointer would fold its check away.
; CHECK-LABEL: define internal void @__cudasan_v{{[0-9]+}}_checked_exported_body(ptr %p,
; CHECK: call void @__cudasan_check(
; CHECK: store i32 1, ptr %p

; CHECK-LABEL: define internal { ptr, i64, i64, i64 } @__cudasan_v{{[0-9]+}}_checked_private(

; Other objects reach the body through a forwarder.
; CHECK-LABEL: define void @__cudasan_v{{[0-9]+}}_checked_exported(
; CHECK: call void @__cudasan_v{{[0-9]+}}_checked_exported_body(
