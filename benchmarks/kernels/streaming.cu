// Out = Scale * X + Y with one element per thread, so no cost that a tool pays
// per thread is spread over a loop.

#include "../harness/Benchmark.h"

using namespace bench;

__global__ void triad(const float *X, const float *Y, float *Out, float Scale,
                      int N) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < N)
    Out[I] = Scale * X[I] + Y[I];
}

int main(int Argc, char **Argv) {
  constexpr int N = 100'000'000;
  constexpr int BlockSize = 256;
  constexpr float Scale = 3;

  Benchmark Bench(Argc, Argv);
  RandomFloats ValueOfX{1};
  RandomFloats ValueOfY{2};
  DeviceArray<float> X(N, Unfilled{});
  DeviceArray<float> Y(N);
  DeviceArray<float> Out(Bench.outputSize(N));
  X.generate(ValueOfX, Bench.inputGap());
  Y.generate(ValueOfY);

  auto ExpectedAt = [&](unsigned I) {
    return double{Scale} * ValueOfX(I) + ValueOfY(I);
  };
  Bench.run(
      [&](cudaStream_t Stream) {
        triad<<<divideCeil(N, BlockSize), BlockSize, 0, Stream>>>(
            X.data(), Y.data(), Out.data(), Scale, N);
      },
      [&] { verifySample(Out, ExpectedAt); });
}
