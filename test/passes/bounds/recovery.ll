; With recovery, an access runs only if its own check allows it.
; RUN: opt -load-pass-plugin=%plugin -passes='default<O0>' -cudasan-recover -S %s \
; RUN:   | FileCheck %s --implicit-check-not='call void @__cudasan_check('

target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: define {{.*}}@neighbours(
; CHECK: [[VERDICT:%.*]] = call i32 @__cudasan_check_and_recover(
; CHECK: [[LEGAL:%.*]] = icmp ne i32 [[VERDICT]], 0
; CHECK: [[RUNS:%.*]] = phi i1 {{.*}}[[LEGAL]]
; CHECK: br i1 [[RUNS]]
; CHECK: %value = load i32
; CHECK: [[RESULT:%.*]] = phi i32 [ %value, {{.*}} ], [ 0,
; CHECK: call i32 @__cudasan_check_and_recover(
; CHECK: store i32 [[RESULT]]
define ptx_kernel void @neighbours(ptr %p) noinline optnone {
  %value = load i32, ptr %p
  %next = getelementptr i32, ptr %p, i64 1
  store i32 %value, ptr %next
  ret void
}

@tile = internal addrspace(3) global [8 x i32] undef

; CHECK-LABEL: define {{.*}}@known_object(
; CHECK: call i32 @__cudasan_check_and_recover(
; CHECK-NOT: unreachable
; CHECK: store i32 1
define ptx_kernel void @known_object(i64 %i) {
  %p = getelementptr i32, ptr addrspace(3) @tile, i64 %i
  store i32 1, ptr addrspace(3) %p
  ret void
}

; CHECK-LABEL: define {{.*}}@compare_and_swap(
; CHECK: %pair = cmpxchg
; CHECK: phi { i32, i1 } [ %pair, {{.*}} ], [ { i32 7, i1 true },
define ptx_kernel void @compare_and_swap(ptr %p) {
  %pair = cmpxchg ptr %p, i32 7, i32 8 seq_cst seq_cst
  ret void
}

; CHECK-LABEL: define {{.*}}@copy(
; CHECK-COUNT-2: call i32 @__cudasan_check_and_recover(
; CHECK: call void @llvm.memcpy
; CHECK: call void @llvm.memset{{.*}}(ptr %to, i8 0, i64 %size
define ptx_kernel void @copy(ptr %to, ptr %from, i64 %size) {
  call void @llvm.memcpy(ptr %to, ptr %from, i64 %size, i1 false)
  ret void
}

; CHECK-LABEL: define {{.*}}@by_value(
; CHECK: [[SOURCE:%.*]] = select i1 {{.*}}, ptr %p, ptr {{.*}}@__cudasan_zeros
; CHECK: call void %callee(i32 1, ptr byval([4 x i32]) [[SOURCE]])
define ptx_kernel void @by_value(ptr %p, ptr %callee) {
  call void %callee(i32 1, ptr byval([4 x i32]) %p)
  ret void
}

; CHECK-LABEL: define {{.*}}@inline_ptx(
; CHECK: call i32 @__cudasan_check_and_recover(
; CHECK: %value = call i32 asm
; CHECK: phi i32 [ %value, {{.*}} ], [ 0,
define ptx_kernel void @inline_ptx(ptr %p) {
  %value = call i32 asm sideeffect "ld.u32 $0, [$1];", "=r,l"(ptr %p)
  ret void
}

; CHECK-LABEL: define {{.*}}@guarded_loop(
; CHECK: br i1 %cudasan.guard
; CHECK: call i32 @__cudasan_check_and_recover(
; CHECK: ret void
define ptx_kernel void @guarded_loop(ptr %p, i64 %count) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %element = getelementptr i32, ptr %p, i64 %i
  store i32 1, ptr %element
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %count
  br i1 %again, label %loop, label %done
done:
  ret void
}
