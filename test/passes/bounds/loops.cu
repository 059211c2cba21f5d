// A loop whose addresses can be bounded beforehand gets an unchecked copy, and
// keeps a checked one for when its guard fails.
// RUN: %kernel-ir -fno-sanitize=cuda-uninit -O2 -fno-unroll-loops %s > %t.ll
// RUN: FileCheck %s < %t.ll --implicit-check-not='store float'
// RUN: opt -passes='print<loops>' -disable-output %t.ll 2>&1 \
// RUN:   | FileCheck %s --check-prefix=LOOPS
// RUN: %kernel-ir -fno-sanitize=cuda-uninit -O2 -fno-unroll-loops -mllvm -cudasan-optimize-checks=false %s \
// RUN:   | FileCheck %s --check-prefix=SINGLE --implicit-check-not='store float'

// SINGLE-COUNT-5: store float

// A loop of one block has no room for a check.
// LOOPS-LABEL: Loop info for function '{{.*}}counted
// LOOPS: containing: %{{[^,]*}}<header><latch><exiting>{{$}}
// CHECK-LABEL: define {{.*}}counted
// CHECK: call void @__cudasan_check(
// CHECK-COUNT-2: store float
__global__ void counted(float *Out, const float *In, int Row, int N) {
  for (int I = 0; I < N; ++I)
    Out[I] = In[Row * N + I] + 1;
}

// LOOPS-LABEL: Loop info for function '{{.*}}gridStride
// LOOPS: containing: %{{[^,]*}}<header><latch><exiting>{{$}}
// CHECK-LABEL: define {{.*}}gridStride
// CHECK: call void @__cudasan_check(
// CHECK-COUNT-2: store float
__global__ void gridStride(float *Out, int N) {
  for (int I = blockIdx.x * blockDim.x + threadIdx.x; I < N;
       I += gridDim.x * blockDim.x)
    Out[I] = 1;
}

// The guard covers Index but not Out, so both copies keep a check.
// LOOPS-LABEL: Loop info for function '{{.*}}scatter
// LOOPS-NOT: <header><latch>
// CHECK-LABEL: define {{.*}}scatter
// CHECK: call void @__cudasan_check(
// CHECK: store float
// CHECK: call void @__cudasan_check(
// CHECK: store float
__global__ void scatter(float *Out, const int *Index, int N) {
  for (int I = 0; I < N; ++I)
    Out[Index[I]] = 1;
}

// Threads in different copies would wait at different barriers.
// LOOPS-LABEL: Loop info for function '{{.*}}withBarrier
// CHECK-LABEL: define {{.*}}withBarrier
// CHECK: call void @__cudasan_check(
// CHECK: store float
// CHECK: call void @llvm.nvvm.barrier
// CHECK-NOT: call void @llvm.nvvm.barrier
__global__ void withBarrier(float *Out, int N) {
  for (int I = 0; I < N; ++I) {
    Out[I + threadIdx.x] = 1;
    __syncthreads();
  }
}

// CHECK-LABEL: define {{.*}}withWarpBarrier
// CHECK: call void @__cudasan_check(
// CHECK: store float
// CHECK: call void @llvm.nvvm.bar.warp.sync
// CHECK-NOT: call void @llvm.nvvm.bar.warp.sync
__global__ void withWarpBarrier(float *Out, int N) {
  for (int I = 0; I < N; ++I) {
    Out[I + threadIdx.x] = 1;
    __nvvm_bar_warp_sync(~0U);
  }
}
