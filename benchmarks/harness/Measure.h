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

/// How many launches have been timed or have warmed up.
inline unsigned FinishedLaunches = 0;

/// Returns the milliseconds of each of \p Count launches. All are queued before
/// any is awaited, so the GPU does not idle while the host prepares the next.
/// They all come from one place, since a tool may do more for a place's first.
[[gnu::noinline]] inline std::vector<float>
timeLaunches(const Launcher &Launch, cudaStream_t Stream, int Count) {
  std::vector<cudaEvent_t> Events(Count + 1);
  for (cudaEvent_t &Event : Events)
    CHECK_CUDA(cudaEventCreate(&Event));

  for (cudaEvent_t Event : Events) {
    Launch(Stream);
    CHECK_CUDA(cudaEventRecord(Event, Stream));
  }
  CHECK_CUDA(cudaGetLastError());
  CHECK_CUDA(cudaStreamSynchronize(Stream));
  FinishedLaunches += Events.size();

  std::vector<float> Times(Count);
  for (int I = 0; I < Count; ++I)
    CHECK_CUDA(cudaEventElapsedTime(&Times[I], Events[I], Events[I + 1]));
  for (cudaEvent_t Event : Events)
    CHECK_CUDA(cudaEventDestroy(Event));
  return Times;
}

/// Times as many launches as fit a fixed budget, so that a tool hundreds of
/// times slower keeps the same input and gets fewer repetitions. The first
/// rounds load the module, find that number and warm up.
inline std::vector<float> sampleTimes(const Launcher &Launch,
                                      cudaStream_t Stream) {
  constexpr float BudgetMs = 100;
  constexpr float MinLaunches = 2;
  constexpr float MaxLaunches = 100;
  std::vector<float> Times;
  int Count = 1;
  // The optimizer must not make a place of each round.
  for (volatile int Round = 0; Round < 3; Round = Round + 1) {
    Times = timeLaunches(Launch, Stream, Count);
    Count = static_cast<int>(
        std::clamp(BudgetMs / Times.back(), MinLaunches, MaxLaunches));
  }
  return Times;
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
