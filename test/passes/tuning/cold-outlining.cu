// In a large kernel, cold blocks with the same series of calls share a function.
// RUN: %kernel-ir -fno-sanitize=cuda-uninit -O2 %s | FileCheck %s
// RUN: %kernel-ir -fno-sanitize=cuda-uninit -O2 -DROUNDS=2 %s | FileCheck %s --check-prefix=SMALL

#ifndef ROUNDS
#define ROUNDS 32
#endif

// CHECK-LABEL: define {{.*}} @chase(
// CHECK-NOT: call void @__cudasan_check(
// CHECK: call void @__cudasan_series(
// CHECK-NOT: call void @__cudasan_check(
// CHECK: {{^}}}
// CHECK: define internal void @__cudasan_series(
// CHECK-COUNT-2: call void @__cudasan_check(
// CHECK-NEXT: ret void
// CHECK-NOT: define {{.*}} @__cudasan_series
// SMALL-NOT: __cudasan_series
extern "C" __global__ void chase(const int *Left, const int *Right) {
  int I = threadIdx.x;
#pragma unroll
  for (int Round = 0; Round < ROUNDS; ++Round)
    I = Left[I] + Right[I];
  if (I == 7)
    __builtin_trap();
}
