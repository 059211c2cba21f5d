// Each thread adds its count straight to its block's total. ptxas joins a
// warp's atomics into one, but only while nothing reads their results.

#include "../harness/Benchmark.h"

using namespace bench;

constexpr int BlockSize = 256;

__host__ __device__ static unsigned countOddBytes(unsigned Word) {
  return (Word & 0x01010101U) * 0x01010101U >> 24;
}

__global__ void countByBlock(const unsigned *In, unsigned *Totals) {
  atomicAdd(&Totals[blockIdx.x],
            countOddBytes(In[blockIdx.x * BlockSize + threadIdx.x]));
}

int main(int Argc, char **Argv) {
  constexpr int GridSize = 1 << 18;
  constexpr int Size = GridSize * BlockSize;

  Benchmark Bench(Argc, Argv);
  RandomBits InAt{1};
  DeviceArray<unsigned> In(Size, Unfilled{});
  DeviceArray<unsigned> Totals(Bench.outputSize(GridSize), /*FillByte=*/0);
  In.generate(InAt, Bench.inputGap());

  // The totals add up across launches.
  auto ExpectedAt = [&](unsigned Block) {
    unsigned Total = 0;
    for (int I = 0; I < BlockSize; ++I)
      Total += countOddBytes(InAt(Block * BlockSize + I));
    return Total * FinishedLaunches;
  };
  Bench.run(
      [&](cudaStream_t Stream) {
        countByBlock<<<GridSize, BlockSize, 0, Stream>>>(In.data(),
                                                         Totals.data());
      },
      [&] { verifySample(Totals, ExpectedAt); });
}
