// Prefix sums of 16 long rows, a block for each and a tile at a time: few
// blocks, and a barrier after every few accesses.

#include "../harness/Benchmark.h"

using namespace bench;

constexpr int BlockSize = 256;

__global__ void longScan(const unsigned *In, unsigned *Out, int Length) {
  __shared__ unsigned Sums[BlockSize];
  int X = threadIdx.x;
  unsigned Carry = 0;
  for (int Start = 0; Start < Length; Start += BlockSize) {
    int I = blockIdx.x * Length + Start + X;
    unsigned Sum = In[I];
    for (int Distance = 1; Distance < BlockSize; Distance *= 2) {
      Sums[X] = Sum;
      __syncthreads();
      Sum += X >= Distance ? Sums[X - Distance] : 0;
      __syncthreads();
    }
    Out[I] = Carry + Sum;
    __shared__ unsigned Total;
    if (X == BlockSize - 1)
      Total = Sum;
    __syncthreads();
    Carry += Total;
  }
}

int main(int Argc, char **Argv) {
  constexpr int Rows = 16;
  constexpr int Length = 1 << 18;

  Benchmark Bench(Argc, Argv);
  RandomBits ValueAt{1};
  DeviceArray<unsigned> In(Rows * Length, Unfilled{});
  DeviceArray<unsigned> Out(Bench.outputSize(Rows * Length));
  In.generate(ValueAt, Bench.inputGap());

  auto ExpectedAt = [&](unsigned I) {
    unsigned Sum = 0;
    for (unsigned From = I - I % Length; From <= I; ++From)
      Sum += ValueAt(From);
    return Sum;
  };
  Bench.run(
      [&](cudaStream_t Stream) {
        longScan<<<Rows, BlockSize, 0, Stream>>>(In.data(), Out.data(), Length);
      },
      [&] { verifySample(Out, ExpectedAt, /*Windows=*/8); });
}
