// A matrix of 4-bit weights times a vector of bytes, a warp to a row. Every
// loaded half has its own test, and the launch bounds limit no registers.

#include "../harness/Benchmark.h"

using namespace bench;

constexpr int BlockSize = 128;
constexpr int WarpSize = 32;
constexpr int WeightsPerHalf = 4;
constexpr int HalvesPerRow = 2048;

// The weights of a half, in the bytes of a word.
__device__ static int unpack(unsigned Half) {
  return static_cast<int>((Half | Half << 12) & 0x0F0F0F0F);
}

__global__ __launch_bounds__(BlockSize,
                             1) void multiply(const unsigned short *Weights,
                                              const int *Vector, int *Out) {
  int Row = (blockIdx.x * BlockSize + threadIdx.x) / WarpSize;
  int Lane = threadIdx.x % WarpSize;
  int Sum = 0;
#pragma unroll 8
  for (int Step = 0; Step < HalvesPerRow / WarpSize; ++Step) {
    int I = Step * WarpSize + Lane;
    Sum = __dp4a(unpack(Weights[Row * HalvesPerRow + I]), Vector[I], Sum);
  }
  for (int Distance = WarpSize / 2; Distance > 0; Distance /= 2)
    Sum += __shfl_xor_sync(~0U, Sum, Distance);
  if (Lane == 0)
    Out[Row] = Sum;
}

int main(int Argc, char **Argv) {
  constexpr int Rows = 1 << 17;

  Benchmark Bench(Argc, Argv);
  RandomBits WeightsAt{1};
  RandomBits VectorAt{2};
  DeviceArray<unsigned short> Weights(Rows * HalvesPerRow, Unfilled{});
  DeviceArray<int> Vector(HalvesPerRow);
  DeviceArray<int> Out(Bench.outputSize(Rows));
  Weights.generate(WeightsAt, Bench.inputGap());
  Vector.generate(VectorAt);

  auto ExpectedAt = [&](unsigned Row) {
    constexpr int Shifts[WeightsPerHalf] = {0, 8, 4, 12};
    int Sum = 0;
    for (int I = 0; I < HalvesPerRow; ++I)
      for (int K = 0; K < WeightsPerHalf; ++K)
        Sum += static_cast<int>(WeightsAt(Row * HalvesPerRow + I) >> Shifts[K] &
                                15) *
               static_cast<signed char>(VectorAt(I) >> 8 * K);
    return Sum;
  };
  Bench.run(
      [&](cudaStream_t Stream) {
        multiply<<<Rows * WarpSize / BlockSize, BlockSize, 0, Stream>>>(
            Weights.data(), Vector.data(), Out.data());
      },
      [&] { verifySample(Out, ExpectedAt); });
}
