; A module with wgmma asks for clones, and shows ptxas that each call may yield.
; RUN: split-file %s %t
; RUN: %opt -passes=cudasan-cloned-callees %t/with.ll | FileCheck %s
; RUN: %opt -passes=cudasan-cloned-callees %t/without.ll | FileCheck %s --check-prefix=WITHOUT
; RUN: %opt -passes=cudasan-cloned-callees %t/recursive.ll | FileCheck %s --check-prefix=WITHOUT

; CHECK: @__cudasan_v{{[0-9]+}}_wants_clones =
; CHECK-LABEL: define void @inner(
; CHECK-NEXT: call void @slow()
; CHECK-NEXT: asm sideeffect "{{.*}}ld.volatile
; CHECK-LABEL: define ptx_kernel void @multiply(
; CHECK-NEXT: asm sideeffect " bar.sync 1;"
; CHECK-NEXT: call void @inner()
; CHECK-NEXT: asm sideeffect "{{.*}}ld.volatile
; CHECK-NEXT: asm sideeffect "wgmma.fence
; CHECK-NEXT: asm sideeffect "wgmma.mma_async
; CHECK-NEXT: br label
; CHECK: later:
; CHECK-NEXT: asm sideeffect "wgmma.fence
; CHECK-NEXT: asm sideeffect "wgmma.mma_async
; CHECK-NEXT: asm sideeffect "wgmma.mma_async

; WITHOUT-NOT: wants_clones
; WITHOUT: setmaxnreg
; WITHOUT-NOT: ld.volatile

;--- with.ll
target triple = "nvptx64-nvidia-cuda"

declare void @slow()

define void @inner() {
  call void @slow()
  ret void
}

define ptx_kernel void @multiply() {
  call void @llvm.nvvm.setmaxnreg.dec.sync.aligned.u32(i32 40)
  call void asm sideeffect "setmaxnreg.inc.sync.aligned.u32 $0; bar.sync 1;", "n"(i32 232)
  call void @inner()
  call void asm sideeffect "wgmma.fence.sync.aligned;", ""()
  call void asm sideeffect "wgmma.mma_async", ""()
  br label %later
later:
  call void asm sideeffect "wgmma.mma_async", ""()
  call void asm sideeffect "wgmma.mma_async", ""()
  ret void
}

;--- without.ll
target triple = "nvptx64-nvidia-cuda"

declare void @slow()

define ptx_kernel void @other() {
  call void @llvm.nvvm.setmaxnreg.dec.sync.aligned.u32(i32 40)
  call void @slow()
  ret void
}

;--- recursive.ll
target triple = "nvptx64-nvidia-cuda"

define void @descend() {
  call void @llvm.nvvm.setmaxnreg.dec.sync.aligned.u32(i32 40)
  call void asm sideeffect "wgmma.fence.sync.aligned;", ""()
  call void @descend()
  ret void
}
