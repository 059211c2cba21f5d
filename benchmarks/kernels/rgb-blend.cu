// Mixes the channels of an image with three bytes to a pixel. One loaded or
// stored byte in 256 matches the poison.

#include "../harness/Benchmark.h"

using namespace bench;

constexpr unsigned Channels = 3;

namespace {
struct RandomBytes {
  __host__ __device__ unsigned char operator()(unsigned I) const {
    return RandomBits{1}(I) >> 8;
  }
};
} // namespace

__host__ __device__ static unsigned char mix(unsigned Own, unsigned Next) {
  return (3 * Own + Next) / 4;
}

__global__ void blend(const unsigned char *__restrict__ In,
                      unsigned char *__restrict__ Out) {
  const size_t First = (blockIdx.x * blockDim.x + threadIdx.x) * Channels;
  for (unsigned C = 0; C < Channels; ++C)
    Out[First + C] = mix(In[First + C], In[First + (C + 1) % Channels]);
}

int main(int Argc, char **Argv) {
  constexpr unsigned Pixels = 1 << 26;
  constexpr int BlockSize = 256;

  Benchmark Bench(Argc, Argv);
  RandomBytes ValueAt;
  DeviceArray<unsigned char> In(Pixels * Channels, Unfilled{});
  DeviceArray<unsigned char> Out(Bench.outputSize(Pixels * Channels));
  In.generate(ValueAt, Bench.inputGap());

  Bench.run(
      [&](cudaStream_t Stream) {
        blend<<<Pixels / BlockSize, BlockSize, 0, Stream>>>(In.data(),
                                                            Out.data());
      },
      [&] {
        verifySample(Out, [&](unsigned I) {
          return mix(ValueAt(I),
                     ValueAt(I - I % Channels + (I + 1) % Channels));
        });
      });
}
