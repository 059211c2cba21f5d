// Launches with attributes, and on stream-ordered memory, are direct too, at
// once and from a graph. Their copies keep the attributes.
// RUN: %compile -O2 -fcudasan-direct-launch %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t attributed 2>&1 | FileCheck %s --check-prefix=OVERFLOW
// RUN: not %t streamOrdered 2>&1 | FileCheck %s --check-prefix=OVERFLOW
// RUN: not %t freedBeforeReplay 2>&1 | FileCheck %s --check-prefix=FREED
// RUN: env CUDASAN_OPTIONS=verbosity=1 %t 2>&1 | FileCheck %s --check-prefix=COUNT

// Each graph's first replay is not direct, nor is the launch that has a watch.
// COUNT: [[#LAUNCHES:]] checked launches
// COUNT: [[#LAUNCHES-4]] of the launches were direct

#include "Scenario.h"

__global__ void increment(int *Array, int Count) {
  // FREED: SUMMARY: CudaSanitizer: use-after-free {{.*}}.cu:[[@LINE+3]]:
  // OVERFLOW: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+2]]:
  if (const int I = blockIdx.x * blockDim.x + threadIdx.x; I < Count)
    ++Array[I];
}

static cudaStream_t createStream() {
  cudaStream_t Stream;
  CUDA(cudaStreamCreate(&Stream));
  return Stream;
}

template <class Launch>
static cudaGraphExec_t replayThrice(cudaStream_t Stream, Launch Work) {
  cudaGraph_t Graph;
  cudaGraphExec_t Exec;
  CUDA(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  Work();
  CUDA(cudaStreamEndCapture(Stream, &Graph));
  CUDA(cudaGraphInstantiate(&Exec, Graph));
  for (int Replay = 0; Replay < 3; ++Replay)
    CUDA(cudaGraphLaunch(Exec, Stream));
  return Exec;
}

SCENARIO(attributed) {
  for (const cudaLaunchAttributeID Id :
       {cudaLaunchAttributeCooperative, cudaLaunchAttributePriority}) {
    int *Array = zeros(40);
    cudaLaunchAttribute Attribute = {Id, {}, {}};
    Attribute.val.cooperative = Id == cudaLaunchAttributeCooperative;
    const cudaLaunchConfig_t How = {2, 32, 0, createStream(), &Attribute, 1};
    const auto Launch = [&] {
      CUDA(cudaLaunchKernelEx(&How, increment, Array, 40 + Bug));
    };
    Launch();
    replayThrice(How.stream, Launch);
    EXPECT(sum(Array, 40) == 4 * 40);
  }
}

static int *zerosInStream(int Count, cudaStream_t Stream) {
  int *Array;
  CUDA(cudaMallocAsync(&Array, Count * sizeof(int), Stream));
  CUDA(cudaMemsetAsync(Array, 0, Count * sizeof(int), Stream));
  return Array;
}

SCENARIO(streamOrdered) {
  cudaStream_t Stream = createStream();
  for (volatile int Round = 0; Round < 3; Round = Round + 1) {
    int *Array = zerosInStream(40, Stream);
    increment<<<2, 32, 0, Stream>>>(Array, 40 + (Bug && Round == 2));
    EXPECT(sum(Array, 40) == 40);
    CUDA(cudaFreeAsync(Array, Stream));
  }
}

SCENARIO(freedBeforeReplay) {
  cudaStream_t Stream = createStream();
  int *Array = zerosInStream(40, Stream);
  cudaGraphExec_t Exec =
      replayThrice(Stream, [&] { increment<<<2, 32, 0, Stream>>>(Array, 40); });
  if (Bug)
    CUDA(cudaFreeAsync(Array, Stream));
  CUDA(cudaGraphLaunch(Exec, Stream));
  EXPECT(sum(Array, 40) == 4 * 40);
}
