// Straight-line code branches once, and compares once for each run of constant
// offsets. The slow path has a call for each such range.
// RUN: %kernel-remarks -fno-sanitize=cuda-uninit -O2 -Rpass=cudasan %s 2>&1 | FileCheck %s --check-prefix=MERGED
// RUN: %kernel-ir -fno-sanitize=cuda-uninit -O2 %s | FileCheck %s --implicit-check-not='call void @__cudasan_check('

// Merging can be turned off, and -O0 does none.
// RUN: %kernel-remarks -fno-sanitize=cuda-uninit -O2 -Rpass=cudasan -mllvm -cudasan-optimize-checks=false %s 2>&1 \
// RUN:   | FileCheck %s --check-prefix=APART
// RUN: %kernel-remarks -fno-sanitize=cuda-uninit -O0 -Rpass=cudasan %s 2>&1 | FileCheck %s --check-prefix=APART

// MERGED: threeArrays{{.*}}: 3 checked with 1 branch
// APART: threeArrays{{.*}}: 3 checked with 3 branches
// CHECK-LABEL: define {{.*}}threeArrays
// CHECK-COUNT-3: call void @__cudasan_check(
// CHECK: load float
__global__ void threeArrays(float *Out, const float *A, const float *B, int I) {
  Out[I] = A[I] + B[I];
}

// MERGED: stencil{{.*}}: 4 checked with 1 branch
// APART: stencil{{.*}}: 4 checked with 4 branches
// CHECK-LABEL: define {{.*}}stencil
// CHECK-COUNT-2: call void @__cudasan_check(
__global__ void stencil(float *Out, const float *In, int I) {
  Out[I] = In[I - 2] + In[I] + In[I + 2];
}

// An unsigned index may wrap, so the two elements need not be close.
// CHECK-LABEL: define {{.*}}wrapping
// CHECK-COUNT-2: call void @__cudasan_check(
__global__ void wrapping(float *A, unsigned I) { A[I] = A[I + 2]; }

// The index must be checked before it is loaded, and loaded before it is used.
// MERGED: gather{{.*}}: 3 checked with 2 branches
// CHECK-LABEL: define {{.*}}gather
// CHECK: call void @__cudasan_check(
// CHECK: load i16
// CHECK-COUNT-2: call void @__cudasan_check(
__global__ void gather(const short *Index, float *A, int I) {
  A[Index[I]] = A[2 * Index[I]];
}

// Checking an access that never runs would be a false alarm.
// MERGED: guarded{{.*}}: 2 checked with 2 branches
// CHECK-LABEL: define {{.*}}guarded
// CHECK-COUNT-2: call void @__cudasan_check(
__global__ void guarded(int *A, int I, int N) {
  A[I] = 1;
  if (I + 2 < N)
    A[I + 2] = 2;
}

// MERGED: mayExit{{.*}}: 2 checked with 2 branches
// CHECK-LABEL: define {{.*}}mayExit
// CHECK: call void @__cudasan_check(
// CHECK: exit;
// CHECK: call void @__cudasan_check(
__global__ void mayExit(int *A, int I) {
  A[I] = 1;
  asm volatile("{ .reg .pred p; setp.eq.s32 p, %0, 0; @p exit; }" ::"r"(I));
  A[I + 2] = 2;
}

// CHECK-LABEL: define {{.*}}checkedAlready
// CHECK: call void @__cudasan_check(
__global__ void checkedAlready(int *A, int I) {
  if (__atomic_fetch_add(&A[I], 1, __ATOMIC_RELAXED) < 0)
    A[I] = 0;
}

// The memory may be a pool's read-only region.
// CHECK-LABEL: define {{.*}}onlyRead
// CHECK-COUNT-2: call void @__cudasan_check(
__global__ void onlyRead(int *A, int I) {
  if (A[I] < 0)
    A[I] = 0;
}
