// Heat spreads around 128 rings for thousands of steps, a block for each: a
// persistent kernel that works in shared memory alone.

#include "../harness/Benchmark.h"

#include <array>
#include <utility>

using namespace bench;

constexpr int RingSize = 512;
constexpr int Steps = 8192;

__host__ __device__ float diffuse(float Left, float Own, float Right) {
  return 0.5F * Own + 0.25F * (Left + Right);
}

__global__ void longDiffusion(const float *In, float *Out) {
  __shared__ float Ring[RingSize];
  unsigned X = threadIdx.x;
  float Own = In[blockIdx.x * RingSize + X];
  for (int Step = 0; Step < Steps; ++Step) {
    Ring[X] = Own;
    __syncthreads();
    Own = diffuse(Ring[(X - 1) % RingSize], Own, Ring[(X + 1) % RingSize]);
    __syncthreads();
  }
  Out[blockIdx.x * RingSize + X] = Own;
}

int main(int Argc, char **Argv) {
  constexpr int Rings = 128;

  Benchmark Bench(Argc, Argv);
  RandomFloats ValueAt{1};
  DeviceArray<float> In(Rings * RingSize, Unfilled{});
  DeviceArray<float> Out(Bench.outputSize(Rings * RingSize));
  In.generate(ValueAt, Bench.inputGap());

  std::array<float, RingSize> Ring = {};
  unsigned Computed = Rings;
  auto ExpectedAt = [&](unsigned I) {
    if (std::exchange(Computed, I / RingSize) == I / RingSize)
      return Ring[I % RingSize];
    for (unsigned X = 0; X < RingSize; ++X)
      Ring[X] = ValueAt(Computed * RingSize + X);
    for (int Step = 0; Step < Steps; ++Step) {
      const std::array<float, RingSize> Old = Ring;
      for (unsigned X = 0; X < RingSize; ++X)
        Ring[X] =
            diffuse(Old[(X - 1) % RingSize], Old[X], Old[(X + 1) % RingSize]);
    }
    return Ring[I % RingSize];
  };
  Bench.run(
      [&](cudaStream_t Stream) {
        longDiffusion<<<Rings, RingSize, 0, Stream>>>(In.data(), Out.data());
      },
      [&] { verifySample(Out, ExpectedAt, /*Windows=*/8); });
}
