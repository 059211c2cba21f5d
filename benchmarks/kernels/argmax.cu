// The place of each row's greatest element, one warp per row: a strided loop
// that only reads, and pairs that are compared and returned by reference.

#include "../harness/Benchmark.h"

using namespace bench;

constexpr int WarpSize = 32;

namespace {
struct Entry {
  int Col;
  float Value;
};
} // namespace

static __host__ __device__ Entry greater(const Entry &X, const Entry &Y) {
  if (Y.Value > X.Value || (X.Value == Y.Value && Y.Col < X.Col))
    return Y;
  return X;
}

__global__ void argmax(const float *In, int *Out, int Cols) {
  int Row = (blockIdx.x * blockDim.x + threadIdx.x) / WarpSize;
  int Lane = threadIdx.x % WarpSize;
  Entry Best = {0, -2};
  for (int Col = Lane; Col < Cols; Col += WarpSize)
    Best = greater(Best, {Col, In[Row * Cols + Col]});
  for (int Distance = WarpSize / 2; Distance > 0; Distance /= 2)
    Best = greater(Best, {__shfl_xor_sync(~0U, Best.Col, Distance),
                          __shfl_xor_sync(~0U, Best.Value, Distance)});
  if (Lane == 0)
    Out[Row] = Best.Col;
}

int main(int Argc, char **Argv) {
  constexpr int Rows = 1 << 18;
  constexpr int Cols = 768;
  constexpr int BlockSize = 256;

  Benchmark Bench(Argc, Argv);
  RandomFloats ValueAt{1};
  DeviceArray<float> In(Rows * Cols, Unfilled{});
  DeviceArray<int> Out(Bench.outputSize(Rows));
  In.generate(ValueAt, Bench.inputGap());

  auto ExpectedAt = [&](unsigned Row) {
    Entry Best = {0, -2};
    for (int Col = 0; Col < Cols; ++Col)
      Best = greater(Best, {Col, ValueAt(Row * Cols + Col)});
    return Best.Col;
  };
  Bench.run(
      [&](cudaStream_t Stream) {
        argmax<<<Rows * WarpSize / BlockSize, BlockSize, 0, Stream>>>(
            In.data(), Out.data(), Cols);
      },
      [&] { verifySample(Out, ExpectedAt); });
}
