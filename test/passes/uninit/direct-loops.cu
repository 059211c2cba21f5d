// ptxas does not unroll a loop that tests for poison, so a direct copy comes
// with its loads together.
// RUN: %kernel-ir -O3 -fcudasan-direct-launch %s | FileCheck %s

// CHECK-LABEL: define {{.*}} @strided_cudasan_direct(
// CHECK-COUNT-8: = load float
extern "C" __global__ void strided(float *Out, const float *In, int Count) {
  float Sum = 0;
  for (int I = threadIdx.x; I < Count; I += 32)
    Sum += In[I];
  Out[threadIdx.x] = Sum;
}

// CHECK-LABEL: define {{.*}} @pinned_cudasan_direct(
// COM: One load is the fast body's.
// CHECK-COUNT-2: = load float
// CHECK-NOT: = load float
// CHECK: {{^}}}
extern "C" __global__ void pinned(float *Out, const float *In, int Count) {
  float Sum = 0;
#pragma unroll 1
  for (int I = threadIdx.x; I < Count; I += 32)
    Sum += In[I];
  Out[threadIdx.x] = Sum;
}

// Nor do tests stand between loads that are under branches.
// CHECK-LABEL: define {{.*}} @guarded_cudasan_direct(
// CHECK: = load float
// CHECK-NOT: @__cudasan_
// CHECK: = load float
// CHECK: @__cudasan_follow_loads(
extern "C" __global__ void guarded(float *Out, const float *In, int Count) {
  const int I = threadIdx.x;
  Out[I] = (I < Count ? In[I] : 0) * (I + 32 < Count ? In[I + 32] : 1);
}
