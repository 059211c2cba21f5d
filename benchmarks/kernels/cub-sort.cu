// CUB's radix sort of 32-bit keys: several tuned library kernels with heavy use
// of shared memory. The time includes the fills that CUB queues between them.

#include "../harness/Benchmark.h"

#include <algorithm>
#include <cstdint>
#include <cub/device/device_radix_sort.cuh>
#include <exception>
#include <vector>

using namespace bench;

// Comparing sums of hashes shows that no key was lost, without a host sort.
static void verifySorted(const std::vector<unsigned> &Keys, RandomBits KeyAt) {
  if (!std::is_sorted(Keys.begin(), Keys.end()))
    fail("wrong result: the keys are out of order");
  RandomBits Hash{2};
  uint64_t InputSum = 0;
  uint64_t OutputSum = 0;
  for (size_t I = 0; I < Keys.size(); ++I) {
    InputSum += Hash(KeyAt(I));
    OutputSum += Hash(Keys[I]);
  }
  if (InputSum != OutputSum)
    fail("wrong result: the keys are not those of the input");
}

int main(int Argc, char **Argv) try {
  constexpr int N = 1 << 24;

  Benchmark Bench(Argc, Argv);
  RandomBits KeyAt{1};
  DeviceArray<unsigned> In(N, Unfilled{});
  DeviceArray<unsigned> Out(Bench.outputSize(N));
  In.generate(KeyAt, Bench.inputGap());

  size_t ScratchSize = 0;
  CHECK_CUDA(cub::DeviceRadixSort::SortKeys(nullptr, ScratchSize, In.data(),
                                            Out.data(), N));
  DeviceArray<char> Scratch(ScratchSize);

  Bench.run(
      [&](cudaStream_t Stream) {
        CHECK_CUDA(cub::DeviceRadixSort::SortKeys(
            Scratch.data(), ScratchSize, In.data(), Out.data(), N,
            /*begin_bit=*/0, /*end_bit=*/32, Stream));
      },
      [&] { verifySorted(Out.download(0, N), KeyAt); });
} catch (const std::exception &Error) {
  fail(Error.what());
}
