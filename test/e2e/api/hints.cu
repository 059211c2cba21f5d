// Calls that take a range of managed memory see its size without the redzone.
// RUN: %compile -O2 %s -o %t
// RUN: %t 2>&1 | %passed
// DEFINE: %{refused} = FileCheck %s --check-prefixes=CHECK,OUTSIDE
// RUN: not %t attach 2>&1 | %{refused} -DCALL=cudaStreamAttachMemAsync
// RUN: not %t advise 2>&1 | %{refused} -DCALL=cudaMemAdvise%if gpu-device && !batched-hints %{_v2%}
// RUN: not %t prefetch 2>&1 | %{refused} -DCALL=cudaMemPrefetchAsync%if gpu-device && !batched-hints %{_v2%}
// RUN: not %t freed 2>&1 | FileCheck %s --check-prefixes=FREED
// RUN: %if gpu-device %{ %compile -DON_GPU -O2 %s -o %t.gpu %}
// RUN: %if gpu-device %{ %t.gpu 2>&1 | %passed %}
// RUN: %if gpu-device %{ not %t.gpu attribute 2>&1 | %{refused} -DCALL=cudaMemRangeGetAttribute %}
// RUN: %if gpu-device %{ not %t.gpu attributes 2>&1 | %{refused} -DCALL=cudaMemRangeGetAttributes %}
// RUN: %if gpu-device && batched-hints %{ not %t.gpu prefetchBatch 2>&1 | %{refused} -DCALL=cudaMemPrefetchBatchAsync %}
// RUN: %if gpu-device && batched-hints %{ not %t.gpu discard 2>&1 | %{refused} -DCALL=cudaMemDiscardBatchAsync %}
// RUN: %if gpu-device && batched-hints %{ not %t.gpu discardAndPrefetch 2>&1 | %{refused} -DCALL=cudaMemDiscardAndPrefetchBatchAsync %}
// RUN: %if gpu-device %{ not %t.gpu exported 2>&1 | FileCheck %s --check-prefix=OUTSIDE %}
// UNSUPPORTED: pageable-access

// OUTSIDE: ERROR: CudaSanitizer: api-out-of-bounds
// CHECK: of size 1001 {{.*}}[[CALL]]{{$}}
// CHECK: the 1000-byte
// FREED: SUMMARY: CudaSanitizer: use-after-free

#include "Scenario.h"

__global__ void fill(char *Bytes) { Bytes[threadIdx.x] = 1; }

namespace {
// The memory is used when the scenario ends.
struct Managed {
  explicit Managed(bool Bug) : Size(1000 + Bug) {
    CUDA(cudaStreamCreate(&Stream));
    CUDA(cudaMallocManaged(&Begin, 1000));
  }
  Managed(const Managed &) = delete;
  ~Managed() {
    fill<<<1, 1000, 0, Stream>>>((char *)Begin);
    CUDA(cudaDeviceSynchronize());
    EXPECT(((char *)Begin)[999] == 1);
  }

  void *Begin = nullptr;
  size_t Size, First = 0;
  cudaStream_t Stream = nullptr;
  cudaMemLocation Device = {cudaMemLocationTypeDevice, 0};
};
} // namespace

SCENARIO(attach) {
  Managed M(Bug);
  CUDA(cudaStreamAttachMemAsync(M.Stream, M.Begin, M.Size));
  CUDA(cudaStreamAttachMemAsync(M.Stream, M.Begin));
  EXPECT(cudaStreamAttachMemAsync(M.Stream, M.Begin, 999) ==
         cudaErrorInvalidValue);
  cudaGetLastError();
}

SCENARIO(advise) {
  Managed M(Bug);
  CUDA(cudaMemAdvise(M.Begin, M.Size, cudaMemAdviseSetAccessedBy, M.Device));
}

SCENARIO(prefetch) {
  Managed M(Bug);
  CUDA(cudaMemPrefetchAsync(M.Begin, M.Size, M.Device, 0, M.Stream));
}

SCENARIO(freed) {
  Managed M(false);
  if (Bug)
    CUDA(cudaFree(M.Begin));
  CUDA(cudaMemPrefetchAsync(M.Begin, M.Size, M.Device, 0, M.Stream));
  EXPECT(!Bug);
}

#ifdef ON_GPU
SCENARIO(attribute) {
  Managed M(Bug);
  int IsReadMostly;
  CUDA(cudaMemRangeGetAttribute(&IsReadMostly, sizeof(int),
                                cudaMemRangeAttributeReadMostly, M.Begin,
                                M.Size));
}

SCENARIO(attributes) {
  Managed M(Bug);
  int IsReadMostly;
  void *Answer = &IsReadMostly;
  size_t AnswerSize = sizeof(int);
  cudaMemRangeAttribute Which = cudaMemRangeAttributeReadMostly;
  CUDA(cudaMemRangeGetAttributes(&Answer, &AnswerSize, &Which, 1, M.Begin,
                                 M.Size));
}

#if CUDART_VERSION >= 13000
SCENARIO(prefetchBatch) {
  Managed M(Bug);
  CUDA(cudaMemPrefetchBatchAsync(&M.Begin, &M.Size, 1, &M.Device, &M.First, 1,
                                 0, M.Stream));
}

SCENARIO(discard) {
  Managed M(Bug);
  CUDA(cudaMemDiscardBatchAsync(&M.Begin, &M.Size, 1, 0, M.Stream));
}

SCENARIO(discardAndPrefetch) {
  Managed M(Bug);
  CUDA(cudaMemDiscardAndPrefetchBatchAsync(&M.Begin, &M.Size, 1, &M.Device,
                                           &M.First, 1, 0, M.Stream));
}
#endif

SCENARIO(exported) {
  cudaIpcMemHandle_t Handle;
  CUDA(cudaIpcGetMemHandle(&Handle, zeros(8) + 7 + Bug));
}
#endif
