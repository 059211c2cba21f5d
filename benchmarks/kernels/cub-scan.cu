// CUB's single-pass prefix sum: a tuned library kernel with long unrolled runs
// of loads and stores, whose blocks wait for each other.

#include "../harness/Benchmark.h"

#include <cub/device/device_scan.cuh>
#include <exception>

using namespace bench;

int main(int Argc, char **Argv) try {
  constexpr int N = 100'000'000;

  Benchmark Bench(Argc, Argv);
  RandomBits ValueAt{1};
  DeviceArray<unsigned> In(N, Unfilled{});
  DeviceArray<unsigned> Out(Bench.outputSize(N));
  In.generate(ValueAt, Bench.inputGap());

  size_t ScratchSize = 0;
  CHECK_CUDA(cub::DeviceScan::InclusiveSum(nullptr, ScratchSize, In.data(),
                                           Out.data(), N));
  DeviceArray<char> Scratch(ScratchSize);

  auto ExpectedAt = [ValueAt, Next = 0U, Sum = 0U](unsigned I) mutable {
    for (; Next <= I; ++Next)
      Sum += ValueAt(Next);
    return Sum;
  };
  Bench.run(
      [&](cudaStream_t Stream) {
        CHECK_CUDA(cub::DeviceScan::InclusiveSum(
            Scratch.data(), ScratchSize, In.data(), Out.data(), N, Stream));
      },
      [&] { verifySample(Out, ExpectedAt); });
} catch (const std::exception &Error) {
  fail(Error.what());
}
