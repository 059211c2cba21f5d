// From sm_100 on, one instruction moves 32 bytes of global memory, and needs
// them aligned.
// RUN: %kernel-ir -O2 %s | FileCheck %s -D#MASK=15
// RUN: %kernel-ir -O2 --no-offload-arch=sm_90 --offload-arch=sm_100 %s | FileCheck %s -D#MASK=31

struct alignas(32) Wide {
  double X, Y, Z, W;
};

// CHECK-LABEL: define {{.*}}fill
// CHECK: and i{{32|64}} %{{.*}}, [[#MASK]]{{(,|$)}}
// CHECK: call void @__cudasan_check(
__global__ void fill(Wide *Out, double V) {
  Out[threadIdx.x] = {V, V + 1, V + 2, V + 3};
}
