// A histogram of bytes, private to each block: atomics on shared memory at
// indices that come from the data.

#include "../harness/Benchmark.h"

#include <vector>

using namespace bench;

constexpr int BinCount = 256;

namespace {
// The input repeats, so the host has only one period to count.
struct PeriodicBytes {
  static constexpr unsigned Period = 1 << 20;

  __host__ __device__ unsigned char operator()(unsigned I) const {
    return RandomBits{1}(I % Period) % BinCount;
  }
};
} // namespace

__global__ void histogram(const unsigned char *In, unsigned *Bins, int N) {
  __shared__ unsigned BlockBins[BinCount];
  for (int Bin = threadIdx.x; Bin < BinCount; Bin += blockDim.x)
    BlockBins[Bin] = 0;
  __syncthreads();

  int Stride = gridDim.x * blockDim.x;
  for (int I = blockIdx.x * blockDim.x + threadIdx.x; I < N; I += Stride)
    atomicAdd(&BlockBins[In[I]], 1U);
  __syncthreads();

  for (int Bin = threadIdx.x; Bin < BinCount; Bin += blockDim.x)
    atomicAdd(&Bins[Bin], BlockBins[Bin]);
}

int main(int Argc, char **Argv) {
  constexpr int Periods = 256;
  constexpr int N = Periods * PeriodicBytes::Period;
  constexpr int GridSize = 4096;
  constexpr int BlockSize = 256;

  Benchmark Bench(Argc, Argv);
  PeriodicBytes ValueAt;
  DeviceArray<unsigned char> In(N, Unfilled{});
  DeviceArray<unsigned> Bins(Bench.outputSize(BinCount), /*FillByte=*/0);
  In.generate(ValueAt, Bench.inputGap());

  // The bins add up across launches, because clearing them is not kernel time.
  Bench.run(
      [&](cudaStream_t Stream) {
        histogram<<<GridSize, BlockSize, 0, Stream>>>(In.data(), Bins.data(),
                                                      N);
      },
      [&] {
        std::vector<unsigned> Expected(BinCount);
        for (unsigned I = 0; I < PeriodicBytes::Period; ++I)
          Expected[ValueAt(I)] += Periods * FinishedLaunches;
        if (Bins.download(0, BinCount) != Expected)
          fail("wrong result: the bins differ from the host's count");
      });
}
