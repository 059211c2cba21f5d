// A kernel's direct copy looks up no argument, and checks only what the host
// cannot.
// RUN: %kernel-ir -O2 -fno-sanitize=cuda-uninit -fcudasan-direct-launch %s | FileCheck %s
// RUN: %kernel-ir -O0 -fcudasan-direct-launch %s | FileCheck %s --check-prefix=NONE
// RUN: %kernel-ir -O2 -fcudasan-direct-launch -fsanitize=cuda-thread %s | FileCheck %s --check-prefix=NONE
// RUN: %kernel-ir -O2 %s | FileCheck %s --check-prefix=NONE

// NONE-NOT: _cudasan_direct

// CHECK-LABEL: define {{.*}} @affine(
// CHECK: call void @__cudasan_check(
// CHECK-LABEL: define {{.*}} @affine_cudasan_direct(
// CHECK-SAME: byval([144 x i8])
// CHECK-NOT: @__cudasan
// CHECK: {{^}}}
extern "C" __global__ void affine(float *Out, const float *In, int Count) {
  for (int I = threadIdx.x; I < Count; I += blockDim.x)
    Out[I] = In[2 * I + 1];
}

// CHECK-LABEL: define {{.*}} @gather_cudasan_direct(
// CHECK-SAME: byval([160 x i8])
// CHECK-NOT: _state
// CHECK: call void @__cudasan_check(
// CHECK-NOT: {{@__cudasan_check\(|_state}}
// CHECK: {{^}}}
extern "C" __global__ void gather(float *Out, const float *In, const int *At) {
  Out[threadIdx.x] = In[At[threadIdx.x]];
}

// The host cannot know the limit, so a claim would only make its proof fail.
// CHECK-LABEL: define {{.*}} @loadedLimit_cudasan_direct(
// CHECK: call void @__cudasan_check(
// CHECK: {{^}}}
extern "C" __global__ void loadedLimit(float *Out, const unsigned *Count) {
  if (threadIdx.x < *Count)
    Out[threadIdx.x] = 0;
}

// The optimizer copies this struct as an integer.
struct Iterator {
  float *At;
};
static __device__ float read(Iterator From) { return From.At[threadIdx.x]; }

// CHECK-LABEL: define {{.*}} @wrapped_cudasan_direct(
// CHECK-NOT: @__cudasan
// CHECK: {{^}}}
extern "C" __global__ void wrapped(float *Out, Iterator In) {
  Out[threadIdx.x] = read(In);
}
