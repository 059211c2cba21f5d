// The command line and the output that every benchmark program shares.
//
// With no argument, a program times its kernel, checks the result, and prints
// "name: value" lines for benchmarks/run. With a planted bug, the same kernel
// runs once, for a tool to catch: --plant-overflow makes its output one element
// short, and --plant-uninit leaves the end of an input unwritten. With --graph
// each launch is a graph's replay, and with --stream-ordered the arrays come
// from cudaMallocAsync.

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
  Benchmark(int Argc, char **Argv) {
    for (const std::string &Word :
         std::vector<std::string>(Argv + 1, Argv + Argc))
      if (Word == "--plant-overflow")
        Planted = Plant::Overflow;
      else if (Word == "--plant-uninit")
        Planted = Plant::Uninit;
      else if (Word == "--graph")
        UsesGraph = true;
      else if (Word == "--stream-ordered")
        AllocatesInStream = true;
      else
        fail(std::string("usage: ") + Argv[0] +
             " [--plant-overflow | --plant-uninit] [--graph] "
             "[--stream-ordered]");
  }

  /// The size to allocate for an output whose \p Size elements are all written.
  unsigned outputSize(unsigned Size) const {
    return Planted == Plant::Overflow ? Size - 1 : Size;
  }

  /// The number of elements to leave unwritten at the end of an Unfilled input.
  unsigned inputGap() const { return Planted == Plant::Uninit ? 32 : 0; }

  /// \p Verify runs after the last launch, and calls fail() on a wrong result.
  void run(const Launcher &Launch, const std::function<void()> &Verify) const {
    // The legacy default stream cannot be captured.
    cudaStream_t Stream = nullptr;
    CHECK_CUDA(cudaStreamCreate(&Stream));
    CHECK_CUDA(cudaDeviceSynchronize());
    if (Planted == Plant::None)
      measure(Launch, Verify, Stream);
    else
      launchOnce(asAsked(Launch, Stream), Stream);
    CHECK_CUDA(cudaStreamDestroy(Stream));
  }

private:
  enum class Plant { None, Overflow, Uninit };

  Launcher asAsked(const Launcher &Launch, cudaStream_t Stream) const {
    return UsesGraph ? replayerOf(Launch, Stream) : Launch;
  }

  static void launchOnce(const Launcher &Launch, cudaStream_t Stream) {
    Launch(Stream);
    CHECK_CUDA(cudaGetLastError());
    CHECK_CUDA(cudaStreamSynchronize(Stream));
  }

  void measure(const Launcher &Launch, const std::function<void()> &Verify,
               cudaStream_t Stream) const {
    std::vector<float> Times = sampleTimes(asAsked(Launch, Stream), Stream);
    Verify();
    std::printf("milliseconds:");
    for (float Time : Times)
      std::printf(" %g", Time);
    std::printf("\ndevice-bytes: %zu\n", deviceBytesInUse());
    std::printf("allocated-bytes: %zu\n", AllocatedBytes);
    std::printf("registers: %d\n", countRegisters(Launch, Stream));
  }

  Plant Planted = Plant::None;
  bool UsesGraph = false;
};

} // namespace bench

#endif // CUDASAN_BENCHMARKS_HARNESS_BENCHMARK_H
