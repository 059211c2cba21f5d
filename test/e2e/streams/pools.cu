// Stream-ordered memory has bounds and a lifetime, in streams and in graphs.
// RUN: %compile -O2 %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: env CUDASAN_OPTIONS=quarantine_size_mb=0 %t 2>&1 | grep -v "was reused while" | %passed
// RUN: not %t overflow 2>&1 | FileCheck %s --check-prefix=OVERFLOW
// RUN: not %t ownPool 2>&1 | FileCheck %s --check-prefix=OWN-POOL
// RUN: not %t freed 2>&1 | FileCheck %s --check-prefix=FREED
// RUN: not %t tooLargeToHold 2>&1 | FileCheck %s --check-prefix=TOO-LARGE-TO-HOLD
// RUN: not %t plainMemory 2>&1 | FileCheck %s --check-prefix=PLAIN-MEMORY
// RUN: not %t throughTable 2>&1 | FileCheck %s --check-prefix=THROUGH-TABLE
// RUN: not %t reused 2>&1 | FileCheck %s --check-prefix=REUSED
// RUN: not %t freedByHost 2>&1 | FileCheck %s --check-prefix=FREED-BY-HOST
// RUN: not %t freedTwice 2>&1 | FileCheck %s --check-prefix=FREED-TWICE
// RUN: not %t captured 2>&1 | FileCheck %s --check-prefix=CAPTURED
// RUN: not %t freedInGraph 2>&1 | FileCheck %s --check-prefix=FREED-IN-GRAPH
// RUN: not %t freedAfterGraph 2>&1 | FileCheck %s --check-prefix=FREED-AFTER-GRAPH
// RUN: not %t allocationNode 2>&1 | FileCheck %s --check-prefix=ALLOCATION-NODE

#include "Scenario.h"

// REUSED: freed by cudaFreeAsync here:
// REUSED: allocated by cudaMallocAsync here:
__global__ void fill(int *Out) {
  // OVERFLOW: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+11]]:
  // OWN-POOL: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+10]]:
  // FREED: SUMMARY: CudaSanitizer: use-after-free {{.*}}.cu:[[@LINE+9]]:
  // REUSED: SUMMARY: CudaSanitizer: use-after-free {{.*}}.cu:[[@LINE+8]]:
  // TOO-LARGE-TO-HOLD: SUMMARY: CudaSanitizer: use-after-free {{.*}}.cu:[[@LINE+7]]:
  // FREED-BY-HOST: SUMMARY: CudaSanitizer: use-after-free {{.*}}.cu:[[@LINE+6]]:
  // PLAIN-MEMORY: SUMMARY: CudaSanitizer: use-after-free {{.*}}.cu:[[@LINE+5]]:
  // CAPTURED: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+4]]:
  // FREED-IN-GRAPH: SUMMARY: CudaSanitizer: use-after-free {{.*}}.cu:[[@LINE+3]]:
  // FREED-AFTER-GRAPH: SUMMARY: CudaSanitizer: use-after-free {{.*}}.cu:[[@LINE+2]]:
  // ALLOCATION-NODE: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x] = 1;
}

static cudaStream_t newStream() {
  cudaStream_t Stream;
  CUDA(cudaStreamCreateWithFlags(&Stream, cudaStreamNonBlocking));
  return Stream;
}

static int *allocate(size_t Count, cudaStream_t Stream) {
  int *Array;
  CUDA(cudaMallocAsync(&Array, Count * sizeof(int), Stream));
  return Array;
}

static void fillAndFree(int *Out, int Count, cudaStream_t Stream) {
  fill<<<1, Count, 0, Stream>>>(Out);
  EXPECT(sum(Out, Count) == Count);
  CUDA(cudaFreeAsync(Out, Stream));
}

SCENARIO(overflow) { fillAndFree(allocate(32, nullptr), 32 + Bug, nullptr); }

SCENARIO(ownPool) {
  cudaMemPoolProps Properties = {};
  Properties.allocType = cudaMemAllocationTypePinned;
  Properties.location = {cudaMemLocationTypeDevice, 0};
  cudaMemPool_t Pool;
  CUDA(cudaMemPoolCreate(&Pool, &Properties));
  int *Out;
  CUDA(cudaMallocFromPoolAsync(&Out, 32 * sizeof(int), Pool, nullptr));
  fillAndFree(Out, 32 + Bug, nullptr);
  CUDA(cudaDeviceSynchronize());
  unsigned long long Used = 1;
  CUDA(cudaMemPoolGetAttribute(Pool, cudaMemPoolAttrUsedMemCurrent, &Used));
  EXPECT(Used == 0);
  CUDA(cudaMemPoolDestroy(Pool));
}

// The host is far ahead of the stream: it frees before the kernel starts.
static void freeAround(int *Out, bool Bug, cudaStream_t Stream) {
  if (Bug)
    CUDA(cudaFreeAsync(Out, Stream));
  fill<<<1, 32, 0, Stream>>>(Out);
  if (!Bug)
    CUDA(cudaFreeAsync(Out, Stream));
  CUDA(cudaStreamSynchronize(Stream));
}

SCENARIO(freed) {
  cudaStream_t Stream = newStream();
  freeAround(allocate(32, Stream), Bug, Stream);
}

SCENARIO(tooLargeToHold) {
  cudaStream_t Stream = newStream();
  freeAround(allocate(80 << 20, Stream), Bug, Stream);
}

SCENARIO(plainMemory) { freeAround(zeros(32), Bug, newStream()); }

__global__ void fillFirst(int *const *Table) {
  // THROUGH-TABLE: SUMMARY: CudaSanitizer: use-after-free {{.*}}.cu:[[@LINE+1]]:
  Table[0][threadIdx.x] = 1;
}

SCENARIO(throughTable) {
  int **Table = (int **)zeros(2), *Out = allocate(32, nullptr);
  CUDA(cudaMemcpy(Table, &Out, sizeof Out, cudaMemcpyDefault));
  if (Bug)
    CUDA(cudaFreeAsync(Out, nullptr));
  fillFirst<<<1, 32>>>(Table);
  if (!Bug)
    CUDA(cudaFreeAsync(Out, nullptr));
}

SCENARIO(reused) {
  int *Old = allocate(32, nullptr);
  CUDA(cudaFreeAsync(Old, nullptr));
  int *New = allocate(32, nullptr);
  fill<<<1, 32>>>(Bug ? Old : New);
  EXPECT(sum(New, 32) == 32);
}

SCENARIO(freedByHost) {
  int *Out = allocate(32, nullptr);
  CUDA(cudaDeviceSynchronize());
  if (Bug)
    CUDA(cudaFree(Out));
  fill<<<1, 32>>>(Out);
  CUDA(cudaDeviceSynchronize());
  CUDA(cudaFree(Out));
}

SCENARIO(freedTwice) {
  int *Out = allocate(32, nullptr);
  for (int I = 0; I <= Bug; ++I)
    // FREED-TWICE: SUMMARY: CudaSanitizer: double-free {{.*}}.cu:[[@LINE+1]] in
    CUDA(cudaFreeAsync(Out, nullptr));
}

// CUDA gives the same addresses to blocks of other sizes, with work in flight.
SCENARIO(manySizesInFlight) {
  cudaStream_t Stream = newStream();
  for (int Round = 0; Round < 300; ++Round) {
    int Count = 1 + Round * 37 % 1024;
    int *Out = allocate(Count, Stream);
    fill<<<1, Count, 0, Stream>>>(Out);
    CUDA(cudaFreeAsync(Out, Stream));
  }
  CUDA(cudaStreamSynchronize(Stream));
}

static cudaGraphExec_t instantiate(cudaGraph_t Graph) {
  cudaGraphExec_t Exec;
  CUDA(cudaGraphInstantiate(&Exec, Graph, 0));
  return Exec;
}

template <class Work> static cudaGraphExec_t capture(Work Enqueue) {
  cudaStream_t Stream = newStream();
  cudaGraph_t Graph;
  CUDA(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  Enqueue(Stream);
  CUDA(cudaStreamEndCapture(Stream, &Graph));
  return instantiate(Graph);
}

static void replayTwice(cudaGraphExec_t Exec) {
  CUDA(cudaGraphLaunch(Exec, nullptr));
  CUDA(cudaGraphLaunch(Exec, nullptr));
  CUDA(cudaDeviceSynchronize());
}

SCENARIO(captured) {
  replayTwice(capture([&](cudaStream_t Stream) {
    for (int Round = 0; Round < 2; ++Round) {
      int *Out = allocate(32, Stream);
      fill<<<1, 32 + Bug, 0, Stream>>>(Out);
      CUDA(cudaFreeAsync(Out, Stream));
    }
  }));
}

SCENARIO(freedInGraph) {
  replayTwice(capture([&](cudaStream_t Stream) {
    int *Out = allocate(32, Stream);
    if (Bug)
      CUDA(cudaFreeAsync(Out, Stream));
    fill<<<1, 32, 0, Stream>>>(Out);
    if (!Bug)
      CUDA(cudaFreeAsync(Out, Stream));
  }));
}

SCENARIO(freedAfterGraph) {
  int *Out = nullptr;
  cudaGraphExec_t Exec =
      capture([&](cudaStream_t Stream) { Out = allocate(32, Stream); });
  for (int Round = 0; Round < 2; ++Round) {
    CUDA(cudaGraphLaunch(Exec, nullptr));
    freeAround(Out, Bug, nullptr);
  }
}

SCENARIO(allocationNode) {
  cudaMemAllocNodeParams Memory = {};
  Memory.poolProps.allocType = cudaMemAllocationTypePinned;
  Memory.poolProps.location = {cudaMemLocationTypeDevice, 0};
  Memory.bytesize = 32 * sizeof(int);
  cudaGraph_t Graph;
  cudaGraphNode_t Nodes[3];
  CUDA(cudaGraphCreate(&Graph, 0));
  CUDA(cudaGraphAddMemAllocNode(Nodes, Graph, nullptr, 0, &Memory));
  EXPECT(Memory.bytesize == 32 * sizeof(int));
  void *Arguments[] = {&Memory.dptr};
  cudaKernelNodeParams Kernel = {(void *)fill, 1, 32U + Bug, 0, Arguments, {}};
  CUDA(cudaGraphAddKernelNode(Nodes + 1, Graph, Nodes, 1, &Kernel));
  CUDA(cudaGraphAddMemFreeNode(Nodes + 2, Graph, Nodes + 1, 1, Memory.dptr));
  replayTwice(instantiate(Graph));
}
