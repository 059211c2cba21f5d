// Locals whose addresses a branch chooses among still reach registers.
// RUN: %kernel-ir -O2 -fno-sanitize=cuda-uninit %s | FileCheck %s

struct Entry {
  int Key;
  float Value;
};

static __device__ Entry greater(const Entry &X, const Entry &Y) {
  if (Y.Value > X.Value || (X.Value == Y.Value && Y.Key < X.Key))
    return Y;
  return X;
}

// CHECK-LABEL: define {{.*}} @findGreatest(
// CHECK-NOT: {{(Best|Next).*}} = alloca
// CHECK: {{^}}}
extern "C" __global__ void findGreatest(int *Out, const float *In, int Count) {
  Entry Best = {0, -1};
  for (int I = threadIdx.x; I < Count; I += 32) {
    const Entry Next = {I, In[I]};
    Best = greater(Best, Next);
  }
  Out[threadIdx.x] = Best.Key;
}
