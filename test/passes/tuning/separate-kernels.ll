; Kernels get copies of the shared variables and callees that they must not share.
; RUN: %opt -passes=cudasan-separate-kernels -cudasan-shared-callees %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [32 x i32] poison

; CHECK-LABEL: define ptx_kernel void @first(
; CHECK-NEXT: store i32 1, ptr addrspace(3) [[FIRST:@tile_own[0-9]*]],
; CHECK-NEXT: call void @callee()
define ptx_kernel void @first() {
  store i32 1, ptr addrspace(3) @tile
  call void @callee()
  ret void
}

; CHECK-LABEL: define ptx_kernel void @resident(
; CHECK-NOT: [[FIRST]],
; CHECK: store i32 2, ptr addrspace(3) @tile_own
; CHECK-NEXT: call void [[COPY:@callee[0-9]+]]()
define ptx_kernel void @resident() "cudasan-needs-own-callees" "nvvm.maxnreg"="32" {
  store i32 2, ptr addrspace(3) @tile
  call void @callee()
  ret void
}

; CHECK: define internal void [[COPY]]()
define void @callee() {
  ret void
}
