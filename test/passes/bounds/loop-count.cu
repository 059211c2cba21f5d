// Counting a loop over a pointer parameter must not come between a local and
// the frame that lists it.
// RUN: %kernel-ir -O1 -fno-sanitize=cuda-uninit %s | FileCheck %s

__device__ void fill(int *Array);

// CHECK-LABEL: define {{.*}}@clearUntil(
// CHECK-DAG: %cudasan.frame = alloca
// CHECK-DAG: %Local = alloca
// CHECK: call void @{{.*}}fill
extern "C" __global__ void clearUntil(int *Begin, int *End) {
  int Local[4];
  fill(Local);
  for (int *At = Begin; At < End; At += 3)
    *At = 0;
}
