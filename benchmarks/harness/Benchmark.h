// The command line and the output that every benchmark program shares.
//
// With no argument, a program times its kernel, checks the result, and prints
// "name: value" lines for benchmarks/run. With --plant, its output array is one
// element short and the same kernel runs once, for a tool to catch.

#ifndef CUDASAN_BENCHMARKS_HARNESS_BENCHMARK_H
#define CUDASAN_BENCHMARKS_HARNESS_BENCHMARK_H

#include "DeviceArray.h"
#include "Measure.h"
#include "Random.h"
#include "Registers.h"
#include "Status.h"
#include "Verify.h"

#include <cstdio>
#include <functional>
#include <string>

namespace bench {

class Benchmark {
public:
  Benchmark(int Argc, char **Argv)
      : Plant(Argc == 2 && std::string(Argv[1]) == "--plant") {
    if (Argc > 1 && !Plant)
      fail(std::string("usage: ") + Argv[0] + " [--plant]");
  }

  /// The size to allocate for an output whose \p Size elements are all written.
  unsigned outputSize(unsigned Size) const { return Plant ? Size - 1 : Size; }

  /// \p Verify runs after the last launch, and calls fail() on a wrong result.
  void run(const Launcher &Launch, const std::function<void()> &Verify) const {
    // The legacy default stream cannot be captured.
    cudaStream_t Stream = nullptr;
    CHECK_CUDA(cudaStreamCreate(&Stream));
    CHECK_CUDA(cudaDeviceSynchronize());
    if (Plant)
      overflow(Launch, Stream);
    else
      measure(Launch, Verify, Stream);
    CHECK_CUDA(cudaStreamDestroy(Stream));
  }

private:
  static void overflow(const Launcher &Launch, cudaStream_t Stream) {
    Launch(Stream);
    CHECK_CUDA(cudaGetLastError());
    CHECK_CUDA(cudaStreamSynchronize(Stream));
  }

  static void measure(const Launcher &Launch,
                      const std::function<void()> &Verify,
                      cudaStream_t Stream) {
    std::vector<float> Times = sampleTimes(Launch, Stream);
    Verify();
    std::printf("milliseconds:");
    for (float Time : Times)
      std::printf(" %g", Time);
    std::printf("\ndevice-bytes: %zu\n", deviceBytesInUse());
    std::printf("registers: %d\n", countRegisters(Launch, Stream));
  }

  bool Plant;
};

} // namespace bench

#endif // CUDASAN_BENCHMARKS_HARNESS_BENCHMARK_H
