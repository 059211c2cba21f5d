// Poisoning and marking must not need a free multiprocessor: here every one
// waits for a copy that is queued after such work.
// REQUIRES: gpu-device
// RUN: %compile -O2 %s -o %t
// RUN: %t 2>&1 | %passed

#include "Inputs/Memory.h"

constexpr int BlockSize = 256;

// Giving up after about ten seconds turns a deadlock into a failure.
__global__ void spin(const volatile int *Flag, volatile int *Started,
                     int *GaveUp) {
  if (threadIdx.x == 0) {
    Started[blockIdx.x] = 1;
    __threadfence_system();
  }
  long long Deadline = clock64() + 20'000'000'000;
  while (*Flag == 0)
    if (clock64() > Deadline) {
      *GaveUp = 1;
      return;
    }
}

__global__ void twice(const int *In, int *Out) { *Out = 2 * *In; }

static int blocksThatFit() {
  int Multiprocessors, Each;
  CUDA(cudaDeviceGetAttribute(&Multiprocessors, cudaDevAttrMultiProcessorCount,
                              0));
  CUDA(
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&Each, spin, BlockSize, 0));
  return Multiprocessors * Each;
}

SCENARIO(released) {
  int Blocks = blocksThatFit();
  int *Flag = zeros(1), *GaveUp = zeros(1), *Out = fresh(1), *One, *Started;
  CUDA(cudaMallocHost(&One, sizeof(int)));
  CUDA(cudaMallocHost(&Started, Blocks * sizeof(int)));
  *One = 1;
  memset(Started, 0, Blocks * sizeof(int));
  cudaStream_t Busy, Copies;
  CUDA(cudaStreamCreateWithFlags(&Busy, cudaStreamNonBlocking));
  CUDA(cudaStreamCreateWithFlags(&Copies, cudaStreamNonBlocking));
  int *Pooled;
  CUDA(cudaMallocAsync(&Pooled, 1 << 20, Copies));
  CUDA(cudaStreamSynchronize(Copies));

  spin<<<Blocks, BlockSize, 0, Busy>>>(Flag, Started, GaveUp);
  CUDA(cudaGetLastError());
  for (int Block = 0; Block < Blocks; ++Block)
    while (!__atomic_load_n(Started + Block, __ATOMIC_ACQUIRE))
      EXPECT(cudaStreamQuery(Busy) == cudaErrorNotReady);

  constexpr int Count = 1 << 26;
  int *Last = fresh(Count) + Count - 1;
  CUDA(cudaFreeAsync(Pooled, Copies));
  CUDA(cudaMemcpyAsync(Last, One, sizeof(int), cudaMemcpyDefault, Copies));
  CUDA(cudaMemcpyAsync(Flag, One, sizeof(int), cudaMemcpyDefault, Copies));
  EXPECT(fetch(GaveUp) == 0);

  // Poison that came late would have overwritten the copy.
  twice<<<1, 1>>>(Last, Out);
  EXPECT(fetch(Out) == 2);
}

// The kernel starts while Earlier's work is still behind a long copy.
template <class Function> static void releaseAfter(Function Earlier) {
  constexpr size_t LongCopy = 256 << 20;
  int Blocks = blocksThatFit();
  int *Flag = zeros(1), *GaveUp = zeros(1), *Started = zeros(Blocks);
  int *Data = fresh(LongCopy / sizeof(int)), *Host;
  CUDA(cudaMallocHost(&Host, LongCopy));
  memset(Host, 1, LongCopy);
  cudaStream_t Busy, Copies;
  CUDA(cudaStreamCreateWithFlags(&Busy, cudaStreamNonBlocking));
  CUDA(cudaStreamCreateWithFlags(&Copies, cudaStreamNonBlocking));

  CUDA(
      cudaMemcpyAsync(Host + 1, Data, LongCopy - 4, cudaMemcpyDefault, Copies));
  Earlier(Data, Host, Copies);
  spin<<<Blocks, BlockSize, 0, Busy>>>(Flag, Started, GaveUp);
  CUDA(cudaMemcpyAsync(Flag, Host, sizeof(int), cudaMemcpyDefault, Copies));
  EXPECT(fetch(GaveUp) == 0);
  CUDA(cudaFreeHost(Host));
}

SCENARIO(afterCopy) {
  releaseAfter([](int *Data, const int *Host, cudaStream_t Stream) {
    CUDA(cudaMemcpyAsync(Data, Host, sizeof(int), cudaMemcpyDefault, Stream));
  });
}

SCENARIO(afterAllocation) {
  releaseAfter([](int *Data, const int *, cudaStream_t Stream) {
    CUDA(cudaMallocAsync(&Data, 1 << 20, Stream));
  });
}

SCENARIO(afterFree) {
  int *Pooled;
  CUDA(cudaMallocAsync(&Pooled, 1 << 20, nullptr));
  releaseAfter([Pooled](int *, const int *, cudaStream_t Stream) {
    CUDA(cudaFreeAsync(Pooled, Stream));
  });
}
