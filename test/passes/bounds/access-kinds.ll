; Each kind of access is checked before it happens.
; RUN: opt -load-pass-plugin=%plugin -passes='default<O0>' -S %s \
; RUN:   | FileCheck %s --implicit-check-not='call void @__cudasan_check('

target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: define {{.*}}@atomic_update(
; CHECK: call void @__cudasan_check(
; CHECK: atomicrmw add
define ptx_kernel void @atomic_update(ptr %p) {
  atomicrmw add ptr %p, i32 1 seq_cst
  ret void
}

; CHECK-LABEL: define {{.*}}@compare_and_swap(
; CHECK: call void @__cudasan_check(
; CHECK: cmpxchg
define ptx_kernel void @compare_and_swap(ptr %p) {
  cmpxchg ptr %p, i64 0, i64 1 seq_cst seq_cst
  ret void
}

; CHECK-LABEL: define {{.*}}@scoped_atomic(
; CHECK: call void @__cudasan_check(
; CHECK: call i32 @llvm.nvvm.atomic.add
define ptx_kernel void @scoped_atomic(ptr %p) {
  call i32 @llvm.nvvm.atomic.add.gen.i.cta.i32.p0(ptr %p, i32 1)
  ret void
}

; CHECK-LABEL: define {{.*}}@volatile_in_global_space(
; CHECK: call void @__cudasan_check(
; CHECK: load volatile <4 x float>
define ptx_kernel void @volatile_in_global_space(ptr addrspace(1) %p) {
  load volatile <4 x float>, ptr addrspace(1) %p
  ret void
}

; CHECK-LABEL: define {{.*}}@copy(
; CHECK-COUNT-2: call void @__cudasan_check(i64 %{{[^,]+}}, i64 %size,
; CHECK: call void @llvm.memcpy
define ptx_kernel void @copy(ptr %to, ptr %from, i64 %size) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 %size, i1 false)
  ret void
}

; CHECK-LABEL: define {{.*}}@move(
; CHECK-COUNT-2: call void @__cudasan_check(
; CHECK: call void @llvm.memmove
define ptx_kernel void @move(ptr %to, ptr %from) {
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 100, i1 false)
  ret void
}

; CHECK-LABEL: define {{.*}}@fill(
; CHECK: call void @__cudasan_check(
; CHECK: call void @llvm.memset
define ptx_kernel void @fill(ptr %to, i32 %size) {
  call void @llvm.memset.p0.i32(ptr %to, i8 0, i32 %size, i1 false)
  ret void
}

; Any pointer is legal here.
; CHECK-LABEL: define {{.*}}@empty_fill(
define ptx_kernel void @empty_fill(ptr %to) {
  call void @llvm.memset.p0.i64(ptr %to, i8 0, i64 0, i1 false)
  ret void
}

declare void @take(ptr byval([8 x i32]))

; CHECK-LABEL: define {{.*}}@pass_by_value(
; CHECK: call void @__cudasan_check(
; CHECK: call void @{{.*}}take(
define ptx_kernel void @pass_by_value(ptr %p) {
  call void @take(ptr byval([8 x i32]) %p)
  ret void
}
