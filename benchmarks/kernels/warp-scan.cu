// Prefix sums within each warp, through padded shared memory: an index made by
// taking a lane from its thread, and a store after every load.

#include "../harness/Benchmark.h"

using namespace bench;

constexpr int WarpSize = 32;
constexpr int BlockSize = 256;

__global__ void warpScan(const float *In, float *Out) {
  __shared__ float Sums[2 * BlockSize];
  int I = blockIdx.x * BlockSize + threadIdx.x;
  int Padding = 2 * threadIdx.x - threadIdx.x % WarpSize;
  int Own = Padding + WarpSize;
  float Sum = In[I];
  Sums[Padding] = 0;
  for (int Distance = 1; Distance < WarpSize; Distance *= 2) {
    Sums[Own] = Sum;
    __syncwarp();
    Sum += Sums[Own - Distance];
    __syncwarp();
  }
  Out[I] = Sum;
}

int main(int Argc, char **Argv) {
  constexpr int Count = 1 << 26;

  Benchmark Bench(Argc, Argv);
  RandomFloats ValueAt{1};
  DeviceArray<float> In(Count, Unfilled{});
  DeviceArray<float> Out(Bench.outputSize(Count));
  In.generate(ValueAt, Bench.inputGap());

  auto ExpectedAt = [&](unsigned I) {
    double Sum = 0;
    for (unsigned From = I - I % WarpSize; From <= I; ++From)
      Sum += ValueAt(From);
    return Sum;
  };
  Bench.run(
      [&](cudaStream_t Stream) {
        warpScan<<<Count / BlockSize, BlockSize, 0, Stream>>>(In.data(),
                                                              Out.data());
      },
      [&] { verifySample(Out, ExpectedAt); });
}
