; An address that follows from the launch is left to the host. One that depends
; on a load keeps its check, in the direct copy too.
; RUN: %opt -passes=cudasan-obligations -cudasan-direct %s -o %t.ll
; RUN: FileCheck %s --input-file=%t.ll
; RUN: %opt -passes=cudasan-instrument -cudasan-direct %t.ll | FileCheck %s --check-prefix=COPY

target triple = "nvptx64-nvidia-cuda"

; CHECK: %index = load i32, ptr %own, align 4, !cudasan.obligations
; CHECK: store i32 0, ptr %other, align 4{{$}}

; COPY: @__cudasan_v{{[0-9]+}}_plan_scatter =
; COPY-LABEL: define ptx_kernel void @scatter_cudasan_direct(
; COPY-NOT: call {{.*}}@__cudasan
; COPY: %index = load i32, ptr %own
; COPY-NOT: @__cudasan_find_bounds
; COPY: call void @__cudasan_check(
; COPY: store i32 0, ptr %other
define ptx_kernel void @scatter(ptr %in, ptr %out) {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %own = getelementptr i32, ptr %in, i32 %thread
  %index = load i32, ptr %own
  %other = getelementptr i32, ptr %out, i32 %index
  store i32 0, ptr %other
  ret void
}
