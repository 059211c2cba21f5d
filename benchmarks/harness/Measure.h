// Measures a launch: its time on the GPU, and the device memory in use.

#ifndef CUDASAN_BENCHMARKS_HARNESS_MEASURE_H
#define CUDASAN_BENCHMARKS_HARNESS_MEASURE_H

#include "Status.h"

#include <algorithm>
#include <functional>
#include <vector>

namespace bench {

/// Queues the kernels under test on a stream, and does not wait for them.
using Launcher = std::function<void(cudaStream_t)>;

inline cudaGraph_t capture(const Launcher &Launch, cudaStream_t Stream) {
  cudaGraph_t Graph = nullptr;
  CHECK_CUDA(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeRelaxed));
  Launch(Stream);
  CHECK_CUDA(cudaStreamEndCapture(Stream, &Graph));
  return Graph;
}

/// The graph lasts until the program ends.
inline Launcher replayerOf(const Launcher &Launch, cudaStream_t Stream) {
  cudaGraphExec_t Exec = nullptr;
  CHECK_CUDA(cudaGraphInstantiate(&Exec, capture(Launch, Stream)));
  return [Exec](cudaStream_t In) { CHECK_CUDA(cudaGraphLaunch(Exec, In)); };
}

/// Returns the milliseconds of each of \p Count launches. All are queued before
/// any is awaited, so the GPU does not idle while the host prepares the next.
inline std::vector<float> timeLaunches(const Launcher &Launch,
                                       cudaStream_t Stream, int Warmups,
                                       int Count) {
  std::vector<cudaEvent_t> Events(Count + 1);
  for (cudaEvent_t &Event : Events)
    CHECK_CUDA(cudaEventCreate(&Event));

  for (int I = 0; I < Warmups; ++I)
    Launch(Stream);
  CHECK_CUDA(cudaEventRecord(Events[0], Stream));
  for (int I = 0; I < Count; ++I) {
    Launch(Stream);
    CHECK_CUDA(cudaEventRecord(Events[I + 1], Stream));
  }
  CHECK_CUDA(cudaGetLastError());
  CHECK_CUDA(cudaStreamSynchronize(Stream));

  std::vector<float> Times(Count);
  for (int I = 0; I < Count; ++I)
    CHECK_CUDA(cudaEventElapsedTime(&Times[I], Events[I], Events[I + 1]));
  for (cudaEvent_t Event : Events)
    CHECK_CUDA(cudaEventDestroy(Event));
  return Times;
}

/// Times as many launches as fit a fixed budget, so that a tool hundreds of
/// times slower keeps the same input and gets fewer repetitions.
inline std::vector<float> sampleTimes(const Launcher &Launch,
                                      cudaStream_t Stream) {
  constexpr float WarmupMs = 30;
  constexpr float BudgetMs = 100;
  constexpr float MinLaunches = 2;
  constexpr float MaxLaunches = 100;
  // The first launch also loads the module, and some tools patch it then.
  float ProbeMs = timeLaunches(Launch, Stream, /*Warmups=*/1, /*Count=*/1)[0];
  float Warmups = std::min(WarmupMs / ProbeMs, MaxLaunches);
  float Count = std::clamp(BudgetMs / ProbeMs, MinLaunches, MaxLaunches);
  return timeLaunches(Launch, Stream, static_cast<int>(Warmups),
                      static_cast<int>(Count));
}

/// Counts the whole device: the context, a tool's own state, other processes.
inline size_t deviceBytesInUse() {
  size_t Free = 0;
  size_t Total = 0;
  CHECK_CUDA(cudaMemGetInfo(&Free, &Total));
  return Total - Free;
}

} // namespace bench

#endif // CUDASAN_BENCHMARKS_HARNESS_MEASURE_H
