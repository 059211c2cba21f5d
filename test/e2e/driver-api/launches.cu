// A kernel is checked however the driver is asked to launch it, and however the
// program has found the driver's functions.
// RUN: %compile -O2 %s -lcuda -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t plain 2>&1 | FileCheck %s --check-prefixes=FILL,LAUNCHED
// RUN: not %t kernelHandle 2>&1 | FileCheck %s --check-prefixes=FILL,LAUNCHED
// RUN: not %t withAttributes 2>&1 | FileCheck %s --check-prefixes=FILL,LAUNCHED
// RUN: not %t captured 2>&1 | FileCheck %s --check-prefix=FILL
// RUN: not %t capturedInPool 2>&1 | FileCheck %s --check-prefixes=FILL,POOL
// RUN: not %t foundByDriver 2>&1 | FileCheck %s --check-prefixes=FILL,FOUND,LAUNCHED
// RUN: not %t foundByRuntime 2>&1 | FileCheck %s --check-prefixes=FILL,FOUND,LAUNCHED
// RUN: not %t foundPerThread 2>&1 | FileCheck %s --check-prefix=PER-THREAD

#include "Inputs/Driver.h"
#include <cudasan/cudasan.h>

// FOUND: allocated by cuMemAlloc here:
// LAUNCHED: fill<<<(1,1,1),(33,1,1)>>> launched here:
// POOL: 0 bytes after the 128-byte region 'block'
__global__ void fill(int *Out) {
  // FILL: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x] = 1;
}

SCENARIO(plain) {
  const CUdeviceptr Out = allocateInts(32);
  launch(functionOf(fill), 32 + Bug, Out);
  DRIVER(cuCtxSynchronize());
  EXPECT(sum(ints(Out), 32) == 32);
}

SCENARIO(kernelHandle) {
  const CUdeviceptr Out = allocateInts(32);
  cudaKernel_t Kernel;
  CUDA(cudaGetKernel(&Kernel, fill));
  launch(reinterpret_cast<CUfunction>(Kernel), 32 + Bug, Out);
  EXPECT(sum(ints(Out), 32) == 32);
}

SCENARIO(withAttributes) {
  CUdeviceptr Out = allocateInts(32);
  CUlaunchAttribute Priority = {};
  Priority.id = CU_LAUNCH_ATTRIBUTE_PRIORITY;
  const CUlaunchConfig How = {1,         1, 1, 32U + Bug, 1, 1, 0, makeStream(),
                              &Priority, 1};
  void *Arguments[] = {&Out};
  DRIVER(cuLaunchKernelEx(&How, functionOf(fill), Arguments, nullptr));
  DRIVER(cuStreamSynchronize(How.hStream));
  EXPECT(sum(ints(Out), 32) == 32);
}

// The graph shows the two launches, and nothing that the sanitizer has added.
static void expectChainOfTwo(CUgraph Graph) {
  CUgraphNode Root, Next;
  size_t Count;
  DRIVER(cuGraphGetNodes(Graph, nullptr, &Count));
  EXPECT(Count == 2);
  DRIVER(cuGraphGetEdges(Graph, nullptr, nullptr, NO_EDGE_DATA & Count));
  EXPECT(Count == 1);
  DRIVER(cuGraphGetRootNodes(Graph, nullptr, &Count));
  EXPECT(Count == 1);
  DRIVER(cuGraphGetRootNodes(Graph, &Root, &Count));
  DRIVER(cuGraphNodeGetDependentNodes(Root, nullptr, NO_EDGE_DATA & Count));
  EXPECT(Count == 1);
  DRIVER(cuGraphNodeGetDependentNodes(Root, &Next, NO_EDGE_DATA & Count));
  DRIVER(cuGraphNodeGetDependencies(Next, nullptr, NO_EDGE_DATA & Count));
  EXPECT(Count == 1);
}

static void fillByGraph(CUdeviceptr Out, unsigned Threads) {
  CUstream Stream = makeStream();
  CUfunction Fill = functionOf(fill);
  CUgraph Graph;
  DRIVER(cuStreamBeginCapture(Stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  launch(Fill, 1, Out, Stream);
  launch(Fill, Threads, Out, Stream);
  DRIVER(cuStreamEndCapture(Stream, &Graph));
  expectChainOfTwo(Graph);
  CUgraphExec Exec;
  DRIVER(cuGraphInstantiate(&Exec, Graph, 0));
  DRIVER(cuGraphDestroy(Graph));
  DRIVER(cuGraphLaunch(Exec, Stream));
  DRIVER(cuStreamSynchronize(Stream));
  EXPECT(sum(ints(Out), 32) == 32);
}

SCENARIO(captured) { fillByGraph(allocateInts(32), 32 + Bug); }

// The sanitizer adds work around each launch that uses a pool.
SCENARIO(capturedInPool) {
  const CUdeviceptr Pool = allocateInts(64);
  cudasan_pool_allocate(ints(Pool), 32 * sizeof(int), "block");
  fillByGraph(Pool, 32 + Bug);
}

static void fillWith(void *Allocate, void *Launch, unsigned Threads) {
  CUdeviceptr Out;
  void *Arguments[] = {&Out};
  DRIVER(reinterpret_cast<decltype(&cuMemAlloc)>(Allocate)(&Out, 128));
  DRIVER(reinterpret_cast<decltype(&cuLaunchKernel)>(Launch)(
      functionOf(fill), 1, 1, 1, Threads, 1, 1, 0, nullptr, Arguments,
      nullptr));
  EXPECT(sum(ints(Out), 32) == 32);
}

static void *askDriver(const char *Name, cuuint64_t Flags = 0) {
  void *Function = nullptr;
  startDriver();
  DRIVER(cuGetProcAddress(Name, &Function, 12080, Flags, nullptr));
  EXPECT(Function != nullptr);
  return Function;
}

static void *askRuntime(const char *Name) {
  void *Function = nullptr;
  CUDA(cudaSetDevice(0));
  CUDA(cudaGetDriverEntryPointByVersion(Name, &Function, 12000, 0));
  EXPECT(Function != nullptr);
  return Function;
}

SCENARIO(foundByDriver) {
  fillWith(askDriver("cuMemAlloc"), askDriver("cuLaunchKernel"), 32 + Bug);
}

SCENARIO(foundByRuntime) {
  fillWith(askRuntime("cuMemAlloc"), askRuntime("cuLaunchKernel"), 32 + Bug);
}

// A fill that strayed to the legacy stream would be missing from the capture.
SCENARIO(foundPerThread) {
  const auto Fill = reinterpret_cast<decltype(&cuMemsetD32Async)>(askDriver(
      "cuMemsetD32Async", CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM));
  const CUdeviceptr Out = allocateInts(32);
  CUgraph Graph;
  CUgraphExec Exec;
  DRIVER(cuStreamBeginCapture(CU_STREAM_PER_THREAD,
                              CU_STREAM_CAPTURE_MODE_GLOBAL));
  // PER-THREAD: SUMMARY: CudaSanitizer: api-out-of-bounds {{.*}}.cu:[[@LINE+1]] in
  DRIVER(Fill(Out, 1, 32 + Bug, nullptr));
  DRIVER(cuStreamEndCapture(CU_STREAM_PER_THREAD, &Graph));
  DRIVER(cuGraphInstantiate(&Exec, Graph, 0));
  DRIVER(cuGraphLaunch(Exec, nullptr));
  EXPECT(sum(ints(Out), 32) == 32);
}

// The sanitizer has no hook for these calls.
SCENARIO(passedThrough) {
  int Linked = 0, Found = 0;
  const auto Ask = reinterpret_cast<decltype(&cuDeviceGetAttribute)>(
      askDriver("cuDeviceGetAttribute"));
  DRIVER(cuDeviceGetAttribute(&Linked, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 0));
  DRIVER(Ask(&Found, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 0));
  EXPECT(Linked == 32 && Found == 32);
  EXPECT(Ask(&Found, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 1000) ==
         CUDA_ERROR_INVALID_DEVICE);
  CUDA(cudaGetLastError());
}
