// A matrix product in which each thread keeps an 8 by 8 patch of the result in
// registers, which leaves few of them for a tool.

#include "../harness/Gemm.h"

using namespace bench;

constexpr int Tile = 128;
constexpr int Depth = 8;
constexpr int Patch = 8;
constexpr int PatchesPerSide = Tile / Patch;
constexpr int BlockSize = PatchesPerSide * PatchesPerSide;

__global__ void gemmRegister(const float *A, const float *B, float *C, int N) {
  __shared__ float TileA[Depth][Tile];
  __shared__ float TileB[Depth][Tile];
  int TileRow = blockIdx.y * Tile;
  int TileCol = blockIdx.x * Tile;
  int PatchRow = threadIdx.x / PatchesPerSide * Patch;
  int PatchCol = threadIdx.x % PatchesPerSide * Patch;

  float Sum[Patch][Patch] = {};
  for (int Start = 0; Start < N; Start += Depth) {
    for (int I = threadIdx.x; I < Tile * Depth; I += BlockSize) {
      TileA[I % Depth][I / Depth] =
          A[(TileRow + I / Depth) * N + Start + I % Depth];
      TileB[I / Tile][I % Tile] =
          B[(Start + I / Tile) * N + TileCol + I % Tile];
    }
    __syncthreads();
#pragma unroll
    for (int K = 0; K < Depth; ++K) {
      float FromA[Patch];
      float FromB[Patch];
#pragma unroll
      for (int I = 0; I < Patch; ++I) {
        FromA[I] = TileA[K][PatchRow + I];
        FromB[I] = TileB[K][PatchCol + I];
      }
#pragma unroll
      for (int I = 0; I < Patch; ++I)
#pragma unroll
        for (int J = 0; J < Patch; ++J)
          Sum[I][J] += FromA[I] * FromB[J];
    }
    __syncthreads();
  }

#pragma unroll
  for (int I = 0; I < Patch; ++I)
#pragma unroll
    for (int J = 0; J < Patch; ++J)
      C[(TileRow + PatchRow + I) * N + TileCol + PatchCol + J] = Sum[I][J];
}

int main(int Argc, char **Argv) {
  constexpr int N = 2816;
  static_assert(N % Tile == 0);
  runGemm(Benchmark(Argc, Argv), gemmRegister, N, dim3(N / Tile, N / Tile),
          dim3(BlockSize));
}
