; What nvcc's dialect changes on each side.
; RUN: split-file %s %t
; RUN: %opt -passes=cudasan-dialect %t/device.ll | FileCheck %t/device.ll
; RUN: %opt -passes=cudasan-export-stubs %t/host.ll | FileCheck %t/host.ll

;--- device.ll
target triple = "nvptx64-nvidia-cuda"

; CHECK-NOT: @threadIdx
; CHECK: @counter = addrspace(1) externally_initialized global i32 0{{$}}
@threadIdx = external addrspace(1) global [3 x i32]
@counter = addrspace(1) global i32 0, section "cudasan.managed"

; CHECK: call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
define i32 @row() {
  %y = load i32, ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @threadIdx, i64 4)
  ret i32 %y
}

; atomicCAS orders nothing, but the program's own builtins keep their order.
; CHECK: cmpxchg ptr %word, i32 0, i32 1 syncscope("device") monotonic monotonic
define internal void @_ZL12__iAtomicCASPiii(ptr %word) {
  cmpxchg ptr %word, i32 0, i32 1 seq_cst seq_cst
  ret void
}

; CHECK: cmpxchg ptr %lock, i32 0, i32 1 seq_cst seq_cst
define internal void @acquire(ptr %lock) {
  cmpxchg ptr %lock, i32 0, i32 1 seq_cst seq_cst
  ret void
}

; CHECK: !{ptr addrspace(1) @counter, !"managed", i32 1}

;--- host.ll
target triple = "x86_64-unknown-linux-gnu"

; A stub also gets its kernel's own name, as nvcc's have.
; CHECK: @_Z4fillPi = protected alias void (ptr), ptr @_Z19__device_stub__fillPi
define void @_Z19__device_stub__fillPi(ptr %p) {
  ret void
}
