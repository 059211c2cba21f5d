// Layer normalization, one warp per row: a loop that depends on two reductions
// by shuffles, under launch bounds that allow 32 registers.

#include "../harness/Benchmark.h"

#include <cmath>

using namespace bench;

constexpr int WarpSize = 32;
constexpr int BlockSize = 1024;

static __device__ float sumOverWarp(float Value) {
  for (int Distance = WarpSize / 2; Distance > 0; Distance /= 2)
    Value += __shfl_xor_sync(~0U, Value, Distance);
  return Value;
}

__global__ void __launch_bounds__(BlockSize, 2)
    layerNorm(const float *In, float *Out, int Cols) {
  int RowStart = (blockIdx.x * BlockSize + threadIdx.x) / WarpSize * Cols;
  int First = threadIdx.x % WarpSize * 4;
  auto Read = [&](int Col) {
    return *reinterpret_cast<const float4 *>(In + RowStart + Col);
  };

  float Sum = 0, Squares = 0;
  for (int Col = First; Col < Cols; Col += WarpSize * 4) {
    float4 V = Read(Col);
    Sum += V.x + V.y + V.z + V.w;
    Squares += V.x * V.x + V.y * V.y + V.z * V.z + V.w * V.w;
  }
  float Mean = sumOverWarp(Sum) / Cols;
  float Scale = rsqrtf(sumOverWarp(Squares) / Cols - Mean * Mean);

  for (int Col = First; Col < Cols; Col += WarpSize * 4) {
    float4 V = Read(Col);
    *reinterpret_cast<float4 *>(Out + RowStart + Col) = {
        (V.x - Mean) * Scale, (V.y - Mean) * Scale, (V.z - Mean) * Scale,
        (V.w - Mean) * Scale};
  }
}

int main(int Argc, char **Argv) {
  constexpr int Rows = 1 << 16;
  constexpr int Cols = 1024;

  Benchmark Bench(Argc, Argv);
  RandomFloats ValueAt{1};
  DeviceArray<float> In(Rows * Cols, Unfilled{});
  DeviceArray<float> Out(Bench.outputSize(Rows * Cols));
  In.generate(ValueAt, Bench.inputGap());

  auto ExpectedAt = [&](unsigned I) {
    double Mean = 0, Squares = 0;
    for (int Col = 0; Col < Cols; ++Col) {
      double Value = ValueAt(I / Cols * Cols + Col);
      Mean += Value / Cols;
      Squares += Value * Value / Cols;
    }
    return (ValueAt(I) - Mean) / std::sqrt(Squares - Mean * Mean);
  };
  Bench.run(
      [&](cudaStream_t Stream) {
        layerNorm<<<Rows * WarpSize / BlockSize, BlockSize, 0, Stream>>>(
            In.data(), Out.data(), Cols);
      },
      [&] { verifySample(Out, ExpectedAt, /*Windows=*/64); });
}
