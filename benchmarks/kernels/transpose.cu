// A matrix transpose through a padded tile in shared memory: memory accesses
// and almost nothing else.

#include "../harness/Benchmark.h"

using namespace bench;

constexpr int Tile = 32;
constexpr int BlockRows = 8;

__global__ void transpose(const float *In, float *Out, int N) {
  __shared__ float Staged[Tile][Tile + 1];
  int X = blockIdx.x * Tile + threadIdx.x;
  int Y = blockIdx.y * Tile + threadIdx.y;
  for (int Row = 0; Row < Tile; Row += BlockRows)
    Staged[threadIdx.y + Row][threadIdx.x] = In[(Y + Row) * N + X];
  __syncthreads();

  X = blockIdx.y * Tile + threadIdx.x;
  Y = blockIdx.x * Tile + threadIdx.y;
  for (int Row = 0; Row < Tile; Row += BlockRows)
    Out[(Y + Row) * N + X] = Staged[threadIdx.x][threadIdx.y + Row];
}

__global__ void negate(float *Values) {
  Values[blockIdx.x * blockDim.x + threadIdx.x] *= -1;
}

int main(int Argc, char **Argv) {
  constexpr int N = 10240;
  static_assert(N % Tile == 0);

  Benchmark Bench(Argc, Argv);
  RandomFloats ValueAt{1};
  DeviceArray<float> In(N * N, Unfilled{});
  DeviceArray<float> Out(Bench.outputSize(N * N));
  In.generate(ValueAt, Bench.inputGap());

  auto ExpectedAt = [&](unsigned I) { return ValueAt(I % N * N + I / N); };
  dim3 Block(Tile, BlockRows);
  dim3 Grid(N / Tile, N / Tile);
  Bench.run(
      [&](cudaStream_t Stream) {
        transpose<<<Grid, Block, 0, Stream>>>(In.data(), Out.data(), N);
      },
      [&] { verifySample(Out, ExpectedAt); });
  // The planted gap has only been moved so far, which is no bug.
  if (Bench.inputGap()) {
    negate<<<N * N / 256, 256>>>(Out.data());
    CHECK_CUDA(cudaDeviceSynchronize());
  }
}
