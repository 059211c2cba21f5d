// Three transposes of a 64 by 64 matrix, for the tools beside this file.

#include <cstdio>

constexpr int Side = 64, Tile = 32;

__global__ void naive(float *Out, const float *In) {
  const unsigned X = blockIdx.x * Tile + threadIdx.x;
  const unsigned Y = blockIdx.y * Tile + threadIdx.y;
  const float Value = In[Y * Side + X];
  Out[X * Side + Y] = Value;
}

template <int Padding> __global__ void tiled(float *Out, const float *In) {
  __shared__ float Staged[Tile][Tile + Padding];
  const unsigned X = blockIdx.x * Tile, Y = blockIdx.y * Tile;
  const float Read = In[(Y + threadIdx.y) * Side + X + threadIdx.x];
  Staged[threadIdx.y][threadIdx.x] = Read;
  __syncthreads();
  const float Turned = Staged[threadIdx.x][threadIdx.y];
  Out[(X + threadIdx.y) * Side + Y + threadIdx.x] = Turned;
}

int main(int Count, char **Words) {
  const char Which = Count > 1 ? Words[1][0] : 0;
  if (Which != 'n' && Which != 't' && Which != 'p') {
    fputs("usage: transpose naive|tiled|padded\n", stderr);
    return 2;
  }
  static float Matrix[Side * Side];
  for (int I = 0; I < Side * Side; ++I)
    Matrix[I] = float(I);
  float *In, *Out;
  cudaMalloc(&In, sizeof Matrix);
  cudaMalloc(&Out, sizeof Matrix);
  cudaMemcpy(In, Matrix, sizeof Matrix, cudaMemcpyHostToDevice);
  const auto Kernel = Which == 'n' ? naive : Which == 't' ? tiled<0> : tiled<1>;
  Kernel<<<dim3(Side / Tile, Side / Tile), dim3(Tile, Tile)>>>(Out, In);
  cudaMemcpy(Matrix, Out, sizeof Matrix, cudaMemcpyDeviceToHost);
  cudaFree(In);
  cudaFree(Out);
  for (int I = 0; I < Side * Side; ++I)
    if (int(Matrix[I]) != I % Side * Side + I / Side)
      return 1;
}
