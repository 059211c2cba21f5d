// Counts the steps of a sequence until it leaves a range. The loop touches no
// memory, but everything in it depends on values that were loaded before.

#include "../harness/Benchmark.h"

using namespace bench;

constexpr int MostSteps = 256;

__host__ __device__ static int escapeTime(unsigned Seed, unsigned Increment) {
  unsigned X = Seed, Y = Increment;
  int Steps = 0;
  for (; Steps < MostSteps && X >= 1U << 20; ++Steps) {
    const unsigned Product = X * Y;
    X = X * X - Y * Y + Seed;
    Y = 2 * Product + Increment;
  }
  return Steps;
}

__global__ void escape(const unsigned *In, int *Out) {
  const unsigned I = blockIdx.x * blockDim.x + threadIdx.x;
  Out[I] = escapeTime(In[2 * I], In[2 * I + 1]);
}

int main(int Argc, char **Argv) {
  constexpr int N = 1 << 22;
  constexpr int BlockSize = 256;

  Benchmark Bench(Argc, Argv);
  RandomBits ValueAt{1};
  DeviceArray<unsigned> In(2 * N, Unfilled{});
  DeviceArray<int> Out(Bench.outputSize(N));
  In.generate(ValueAt, Bench.inputGap());

  Bench.run(
      [&](cudaStream_t Stream) {
        escape<<<N / BlockSize, BlockSize, 0, Stream>>>(In.data(), Out.data());
      },
      [&] {
        verifySample(Out, [&](unsigned I) {
          return escapeTime(ValueAt(2 * I), ValueAt(2 * I + 1));
        });
      });
}
