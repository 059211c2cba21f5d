// A matrix product through tiles in shared memory. The block has 1024 threads
// and no launch bounds, so it fails to launch above 64 registers a thread.

#include "../harness/Gemm.h"

using namespace bench;

constexpr int Tile = 32;

__global__ void gemmShared(const float *A, const float *B, float *C, int N) {
  __shared__ float TileA[Tile][Tile];
  __shared__ float TileB[Tile][Tile];
  int X = threadIdx.x;
  int Y = threadIdx.y;
  int Row = blockIdx.y * Tile + Y;
  int Col = blockIdx.x * Tile + X;

  float Sum = 0;
  for (int Start = 0; Start < N; Start += Tile) {
    TileA[Y][X] = A[Row * N + Start + X];
    TileB[Y][X] = B[(Start + Y) * N + Col];
    __syncthreads();
    for (int K = 0; K < Tile; ++K)
      Sum += TileA[Y][K] * TileB[K][X];
    __syncthreads();
  }
  C[Row * N + Col] = Sum;
}

int main(int Argc, char **Argv) {
  constexpr int N = 1536;
  static_assert(N % Tile == 0);
  runGemm(Benchmark(Argc, Argv), gemmShared, N, dim3(N / Tile, N / Tile),
          dim3(Tile, Tile));
}
