// Values that a loop keeps are saved around the slow path, so that the fast
// path needs no spill.
// RUN: %kernel-ir -O2 -fno-unroll-loops %s | FileCheck %s

// CHECK-LABEL: define {{.*}}@total(
// CHECK: store volatile float %[[SUM:[^,]+]], ptr
// CHECK: call {{.*}}@__cudasan_follow_loads(
// CHECK: %[[RELOADED:.+]] = load volatile float
// CHECK: phi float {{.*}}[ %[[RELOADED]],
extern "C" __global__ void total(float *Out, const float *In, int N) {
  float Sum = 0;
  for (int I = threadIdx.x; I < N; I += blockDim.x)
    Sum += In[I];
  Out[threadIdx.x] = Sum;
}
