; The device's compile leaves its module in a directory, and the host's compile
; retargets it and takes it in.
; RUN: rm -rf %t && split-file %s %t
; RUN: env CUDASAN_EXCHANGE_DIR=%t %opt -passes=cudasan-cpu %t/device.ll \
; RUN:   | FileCheck %t/device.ll --implicit-check-not=define
; RUN: env CUDASAN_EXCHANGE_DIR=%t %opt -passes=cudasan-cpu %t/host.ll \
; RUN:   | FileCheck %t/host.ll --implicit-check-not=llvm.nvvm --implicit-check-not='call i32 asm'

;--- device.ll
; CHECK: target triple = "nvptx64
source_filename = "kernel.cu"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @kernel(ptr %p) {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %sum = call i32 asm "add.u32 $0, $0, $1;", "=r,n,0"(i32 41, i32 %thread)
  store i32 %sum, ptr %p
  ret void
}

;--- host.ll
source_filename = "kernel.cu"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@fatbin = private constant [1 x i8] zeroinitializer
@wrapper = internal constant { i32, i32, ptr, ptr } { i32 0, i32 1, ptr @fatbin, ptr null },
  section ".nvFatBinSegment"

declare ptr @__cudaRegisterFatBinary(ptr)

; CHECK-LABEL: define internal void @__cuda_module_ctor(
; CHECK-NEXT: call ptr @__cudaRegisterFatBinary(ptr @__cudasan_cpu_module)
; CHECK: define internal void @kernel.device(
; CHECK: [[SUM:%.*]] = add i32 {{.*}}, 41
; CHECK-NEXT: store i32 [[SUM]], ptr %p
define internal void @__cuda_module_ctor() {
  call ptr @__cudaRegisterFatBinary(ptr @wrapper)
  ret void
}
