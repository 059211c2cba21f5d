// Many host threads can allocate, launch and free at once, and a bug in one of
// them is reported once.
// RUN: %compile %level -pthread %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: env CUDASAN_OPTIONS=quarantine_size_mb=0 %t 2>&1 | %passed
// RUN: not %t workers 2>&1 | FileCheck %s --implicit-check-not=ERROR

#include "Scenario.h"
#include <thread>

__global__ void fill(int *Out, int Value) { Out[threadIdx.x] = Value; }

static void work(cudaStream_t Stream, int Count, bool Bug) {
  for (int Round = 0; Round < 20; ++Round) {
    int *Out, Last;
    CUDA(cudaMalloc(&Out, Count * sizeof(int)));
    int Threads = Count + (Bug && Round == 10);
    // CHECK: ERROR: CudaSanitizer: global-buffer-overflow
    // CHECK: element 105 of 105
    // CHECK: fill<<<(1,1,1),(106,1,1)>>> launched here:
    // CHECK-NEXT: #0 work({{.*}}) {{.*}}.cu:[[@LINE+1]]{{$}}
    fill<<<1, Threads, 0, Stream>>>(Out, Round);
    CUDA(cudaMemcpyAsync(&Last, Out + Count - 1, sizeof(int),
                         cudaMemcpyDeviceToHost, Stream));
    CUDA(cudaStreamSynchronize(Stream));
    EXPECT(Last == Round);
    CUDA(cudaFree(Out));
  }
}

SCENARIO(workers) {
  constexpr int Count = 8;
  cudaStream_t Streams[Count];
  for (cudaStream_t &Stream : Streams)
    CUDA(cudaStreamCreateWithFlags(&Stream, cudaStreamNonBlocking));
  std::thread Workers[Count];
  for (int I = 0; I < Count; ++I)
    Workers[I] = std::thread(work, Streams[I], 100 + I, Bug && I == 5);
  for (std::thread &Worker : Workers)
    Worker.join();
}
