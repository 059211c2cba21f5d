; libdevice's out-of-line helpers keep their signatures, so a kernel that calls
; only those fills in no frame. Any other callee takes a context.
; RUN: opt -load-pass-plugin=%plugin -passes='default<O0>' -S %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: define ptx_kernel void @callsLibdevice(
; CHECK-NOT: store
; CHECK: call double @__internal_lgamma_pos(double %x)
define ptx_kernel void @callsLibdevice(double %x) {
  call double @__internal_lgamma_pos(double %x)
  ret void
}

; CHECK-LABEL: define ptx_kernel void @callsOwn(
; CHECK: store
; CHECK: call double @__cudasan_v{{[0-9]+}}_checked_own(double %x, i64
define ptx_kernel void @callsOwn(double %x) {
  call double @own(double %x)
  ret void
}

define internal double @__internal_lgamma_pos(double %x) noinline {
  ret double %x
}

define internal double @own(double %x) noinline {
  ret double %x
}
