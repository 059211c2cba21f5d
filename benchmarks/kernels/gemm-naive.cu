// A matrix product straight from global memory: two loads with 32-bit indices
// for each multiply-add.

#include "../harness/Gemm.h"

using namespace bench;

__global__ void gemmNaive(const float *A, const float *B, float *C, int N) {
  int Row = blockIdx.y * blockDim.y + threadIdx.y;
  int Col = blockIdx.x * blockDim.x + threadIdx.x;
  if (Row >= N || Col >= N)
    return;
  float Sum = 0;
  for (int K = 0; K < N; ++K)
    Sum += A[Row * N + K] * B[K * N + Col];
  C[Row * N + Col] = Sum;
}

int main(int Argc, char **Argv) {
  constexpr int N = 1280;
  dim3 Block(16, 16);
  dim3 Grid(divideCeil(N, Block.x), divideCeil(N, Block.y));
  runGemm(Benchmark(Argc, Argv), gemmNaive, N, Grid, Block);
}
