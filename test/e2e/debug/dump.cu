// CUDASAN_DUMP prints values in a kernel.
// RUN: %compile -fsanitize=cuda-thread -Werror %level %s -o %t
// RUN: %t 2>&1 | FileCheck %s --implicit-check-not=CudaSanitizer
// RUN: env CUDASAN_OPTIONS=dump_block=2,1:dump_thread=1:dump_elements=2 %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=CHOSEN --implicit-check-not=thread
// RUN: env CUDASAN_OPTIONS='dump_thread=(1, 0, 0) dump_limit=4' %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=LIMIT --implicit-check-not=thread
// RUN: not %t invalid 2>&1 | FileCheck %s --check-prefix=INVALID
// RUN: not %t null 2>&1 | FileCheck %s --check-prefix=NULL
// RUN: not %t racing 2>&1 | FileCheck %s --check-prefix=RACING

#include "Scenario.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cudasan/cudasan.h>

enum Phase : unsigned char { Solid, Liquid };

template <class T> struct Body {
  struct {
    T Position[2][2];
    __half2 Spin;
  } Motion;
  Phase State;
  const Body *Next;
};

__device__ int Long[5000];

__global__ void show(const int *In, float Scale) {
  // CHECK: dump.cu:[[@LINE+1]]: thread (0,0,0) of block (0,0,0): In[2] * Scale = 0.2{{$}}
  CUDASAN_DUMP(In[2] * Scale);
  const Body<double> Moon = {
      {{{1, 2.5}, {-3, 1e100}}, {0.1f, -65504.f}}, Liquid, nullptr};
  // CHECK-NEXT: Moon = {Motion = {Position = {{\{\{}}1, 2.5}, {-3, 1e+100}}, Spin = {x = 0.099976, y = -65504}}, State = Liquid, Next = nullptr}
  CUDASAN_DUMP(Moon);
  // CHECK-NEXT: __nv_bfloat16(Scale) = 0.1001{{$}}
  CUDASAN_DUMP(__nv_bfloat16(Scale));
  // CHECK-NEXT: int2{-1, 2} = {x = -1, y = 2}
  CUDASAN_DUMP(int2{-1, 2});
  // CHECK-NEXT: blockDim = {x = 1, y = 1, z = 1}
  CUDASAN_DUMP(blockDim);
  __shared__ int Partly[3];
  Partly[1] = 7;
  // CHECK-NEXT: Partly = {<unwritten>, 7, <unwritten>}
  CUDASAN_DUMP(Partly);
  // CHECK-NEXT: Long = {0, {{.*}}, 0, <4744 more dropped>}
  CUDASAN_DUMP(Long);
}

SCENARIO(types) {
  show<<<1, 1>>>(iota(4), 0.1f);
  CUDA(cudaDeviceSynchronize());
}

__global__ void each() {
  const unsigned Place[] = {threadIdx.x, blockIdx.x, blockIdx.y};
  CUDASAN_DUMP(Place);
}

// CHECK-COUNT-24: Place = {
// CHOSEN: thread (1,0,0) of block (2,1,0): Place = {1, 2, <1 more dropped>}
// LIMIT-DAG: CUDASAN_DUMP is dropping values: it keeps at most dump_limit=4, {{.*}} dump_thread
// LIMIT-DAG: thread (1,0,0) of block
// LIMIT-DAG: thread (1,0,0) of block
// LIMIT-DAG: thread (1,0,0) of block
// LIMIT-DAG: thread (1,0,0) of block
// LIMIT: CUDASAN_DUMP dropped 2 of 6 values
SCENARIO(threads) {
  each<<<dim3(3, 2), 4>>>();
  CUDA(cudaDeviceSynchronize());
}

__global__ void peek(const int *In, int Index) {
  CUDASAN_DUMP(Index);
  CUDASAN_DUMP(In[Index]);
}

// CHECK: In[Index] = 3
// INVALID:      Index = 4
// INVALID-NEXT: ERROR: CudaSanitizer: global-buffer-overflow
// INVALID:      SUMMARY: {{.*}}dump.cu:[[@LINE-6]]:{{.*}} in peek(
SCENARIO(invalid) {
  peek<<<1, 1>>>(iota(4), 3 + Bug);
  CUDA(cudaDeviceSynchronize());
}

// NULL: SUMMARY: CudaSanitizer: null-dereference {{.*}} in peek(
SCENARIO(null) {
  peek<<<1, 1>>>(Bug ? nullptr : iota(1), 0);
  CUDA(cudaDeviceSynchronize());
}

__global__ void swap(int *Out, unsigned Distance) {
  __shared__ unsigned Slots[2];
  Slots[threadIdx.x] = 0;
  __syncthreads();
  Slots[threadIdx.x] = threadIdx.x + 1;
  if (threadIdx.x == 0)
    CUDASAN_DUMP(Distance);
  Out[threadIdx.x] = int(Slots[threadIdx.x ^ Distance]);
}

// A dump is no barrier, and hides no race.
// RACING: SUMMARY: CudaSanitizer: shared-race
SCENARIO(racing) {
  int *Out = zeros(2);
  swap<<<1, 2>>>(Out, Bug);
  EXPECT(sum(Out, 2) == 3);
}
