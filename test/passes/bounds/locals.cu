// The optimizer deletes accesses that are plainly out of bounds. Their checks
// must outlive them, without keeping a correct local out of registers.
// RUN: %kernel-ir -O0 -DEXTRA=1 %s | FileCheck %s --check-prefixes=CHECK,BUG
// RUN: %kernel-ir -O1 -DEXTRA=1 %s | FileCheck %s --check-prefixes=CHECK,BUG
// RUN: %kernel-ir -O2 -DEXTRA=1 %s | FileCheck %s --check-prefixes=CHECK,BUG
// RUN: %kernel-ir -O2 -DEXTRA=0 %s | FileCheck %s --implicit-check-not=alloca \
// RUN:   --implicit-check-not=@__cudasan_check --implicit-check-not='call {{.*}}@llvm.annotation'

#ifndef EXTRA
#define EXTRA 0
#endif

// Its constant index is provably safe, so every check below is a local's.
__device__ int Result;

// CHECK-LABEL: define {{.*}}deadStore
// BUG: call void @__cudasan_check(
__global__ void deadStore(int X) {
  int Local[4] = {X, X, X, X};
  *(Local + 3 + EXTRA) = 1;
  Result = Local[0];
}

// CHECK-LABEL: define {{.*}}foldedLoad
// BUG: call void @__cudasan_check(
__global__ void foldedLoad(int X) {
  int Local[4] = {X, X, X, X};
  Result = *(Local - EXTRA);
}

// CHECK-LABEL: define {{.*}}unrolled
// BUG: call void @__cudasan_check(
__global__ void unrolled(int X) {
  int Local[4] = {X, X + 1, X + 2, X + 3};
  int Sum = 0;
#pragma unroll
  for (int I = 0; I < 4 + EXTRA; ++I)
    Sum += Local[I];
  Result = Sum;
}

static inline __device__ __attribute__((always_inline)) void put(int *To,
                                                                 int I) {
  To[I] = 1;
}

// CHECK-LABEL: define {{.*}}inlined
// BUG: call void @__cudasan_check(
__global__ void inlined(int X) {
  int Local[4] = {X, X, X, X};
  put(Local, 3 + EXTRA);
  Result = Local[0];
}
