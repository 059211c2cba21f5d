; A function that maps another block's shared memory names each access's owner.
; RUN: %opt -passes=cudasan-prepare,cudasan-instrument -cudasan-bounds=false -cudasan-race %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [64 x i32] undef

; CHECK-LABEL: define ptx_kernel void @send(
; CHECK: call {{.*}}@llvm.nvvm.read.ptx.sreg.cluster.ctarank
; CHECK: call void @__cudasan_note_write
; CHECK: call {{.*}}@llvm.nvvm.getctarank
; CHECK: or i32 {{.*}}, 128
; CHECK: call void @__cudasan_note_write
define ptx_kernel void @send(i32 %rank) "target-cpu"="sm_90" {
  store i32 1, ptr addrspace(3) @tile
  %other = call ptr @llvm.nvvm.mapa(ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 %rank)
  store i32 2, ptr %other
  ret void
}

; CHECK-LABEL: define ptx_kernel void @keep(
; CHECK-NOT: sreg.cluster.ctarank
; CHECK: call void @__cudasan_note_write
define ptx_kernel void @keep() "target-cpu"="sm_90" {
  store i32 1, ptr addrspace(3) @tile
  ret void
}

; A multicast copy counts where this block is among those that get it.
; CHECK-LABEL: define ptx_kernel void @broadcast(
; CHECK: [[RANK:%[0-9]+]] = call {{.*}}@llvm.nvvm.read.ptx.sreg.cluster.ctarank
; CHECK: lshr i32 {{%[0-9]+}}, [[RANK]]
; CHECK: call void @__cudasan_note_bulk_write
define ptx_kernel void @broadcast(ptr %from, i16 %ranks) "target-cpu"="sm_90" {
  call void asm sideeffect "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [$0], [$1], 64, [$0+128], $2;", "r,l,h,~{memory}"(i32 ptrtoint (ptr addrspace(3) @tile to i32), ptr %from, i16 %ranks)
  ret void
}
