; A host module's CUDA calls keep their frames, and go to the shim's stubs.
; RUN: %opt -passes=cudasan-prepare %s | FileCheck %s --check-prefix=FRAMES
; RUN: %opt -passes=cudasan-host -cudasan-runtime=/opt/libcudasan.so %s | FileCheck %s
; RUN: %opt -passes=cudasan-host -cudasan-sanitize=false < %s \
; RUN:   | FileCheck %s --check-prefix=PLAIN --implicit-check-not=cudasan

; The device's passes leave it alone.
; RUN: %opt -passes=cudasan-instrument,cudasan-link-runtime < %s \
; RUN:   | FileCheck %s --check-prefix=PLAIN --implicit-check-not=cudasan

; FRAMES: notail call i32 @cudaFree(
; CHECK: c"/opt/libcudasan.so\00"
; CHECK-LABEL: define void @release(
; CHECK-NEXT: call i32 @__cudasan_v{{[0-9]+}}_cudaFree(ptr %p)
; CHECK: define linkonce_odr {{.*}}@__cudasan_v{{[0-9]+}}_cudaFree(
; PLAIN: call i32 @cudaFree(ptr %p)

source_filename = "host.cu"
target triple = "x86_64-unknown-linux-gnu"

declare i32 @cudaFree(ptr)

define void @release(ptr %p) {
  call i32 @cudaFree(ptr %p)
  ret void
}
