// One step of heat diffusion on a square grid: a five-point stencil, with
// several loads near each other through one pointer.

#include "../harness/Benchmark.h"

using namespace bench;

constexpr float Rate = 0.125F;

__global__ void diffuse(const float *In, float *Out, int N) {
  int X = blockIdx.x * blockDim.x + threadIdx.x;
  int Y = blockIdx.y * blockDim.y + threadIdx.y;
  if (X >= N || Y >= N)
    return;
  int I = Y * N + X;
  if (X == 0 || Y == 0 || X == N - 1 || Y == N - 1) {
    Out[I] = In[I];
    return;
  }
  Out[I] = In[I] +
           Rate * (In[I - 1] + In[I + 1] + In[I - N] + In[I + N] - 4 * In[I]);
}

int main(int Argc, char **Argv) {
  constexpr int N = 10240;

  Benchmark Bench(Argc, Argv);
  RandomFloats ValueAt{1};
  DeviceArray<float> In(N * N, Unfilled{});
  DeviceArray<float> Out(Bench.outputSize(N * N));
  In.generate(ValueAt, Bench.inputGap());

  auto ExpectedAt = [&](unsigned I) {
    double Centre = ValueAt(I);
    unsigned X = I % N;
    unsigned Y = I / N;
    if (X == 0 || Y == 0 || X == N - 1 || Y == N - 1)
      return Centre;
    double Inflow = 0;
    for (unsigned Neighbour : {I - 1, I + 1, I - N, I + N})
      Inflow += ValueAt(Neighbour) - Centre;
    return Centre + Rate * Inflow;
  };
  dim3 Block(32, 8);
  dim3 Grid(divideCeil(N, Block.x), divideCeil(N, Block.y));
  Bench.run(
      [&](cudaStream_t Stream) {
        diffuse<<<Grid, Block, 0, Stream>>>(In.data(), Out.data(), N);
      },
      [&] { verifySample(Out, ExpectedAt); });
}
