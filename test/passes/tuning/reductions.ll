; Only an unused atomic on global memory becomes a reduction.
; RUN: %opt -passes=cudasan-reductions %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

@Tile = internal addrspace(3) global i32 poison

; CHECK: asm sideeffect "red.global.add.f32 [$0], $1;"
; CHECK: asm sideeffect "red.global.min.s64 [$0], $1;"
; CHECK: %Used = atomicrmw add
; CHECK: atomicrmw xchg
; CHECK: atomicrmw add ptr addrspace(3)
; CHECK: atomicrmw add ptr %Anywhere
define ptx_kernel void @count(ptr %Out, ptr %Table) {
  %1 = atomicrmw fadd ptr %Out, float 1.0 seq_cst
  %2 = atomicrmw min ptr %Out, i64 1 seq_cst
  %Used = atomicrmw add ptr %Out, i32 1 seq_cst
  %3 = atomicrmw xchg ptr %Out, i32 %Used seq_cst
  %4 = atomicrmw add ptr addrspace(3) @Tile, i32 1 seq_cst
  %Anywhere = load ptr, ptr %Table
  %5 = atomicrmw add ptr %Anywhere, i32 1 seq_cst
  ret void
}
