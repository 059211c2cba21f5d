// The first stage of an FFT, on columns: rows are fetched in bit-reversed
// order, and those in the padding are skipped. Loads under branches, up to a
// power of two.

#include "../harness/Benchmark.h"

using namespace bench;

constexpr int Cols = 1024;
constexpr int RowsAtOnce = 8;

__global__ void bitReverse(const float *In, float *Out, unsigned Rows,
                           unsigned Bits) {
  unsigned Col = blockIdx.x * blockDim.x + threadIdx.x;
  for (unsigned First = blockIdx.y * RowsAtOnce; First < 1U << Bits;
       First += gridDim.y * RowsAtOnce) {
    float Values[RowsAtOnce];
    for (int I = 0; I < RowsAtOnce; ++I) {
      unsigned From = __brev(First + I) >> (32 - Bits);
      Values[I] = From < Rows ? In[From * Cols + Col] : 0;
    }
    for (int I = 0; I < RowsAtOnce; ++I)
      Out[(First + I) * Cols + Col] = Values[I] + Values[I ^ 1];
  }
}

int main(int Argc, char **Argv) {
  constexpr unsigned Bits = 17;
  constexpr unsigned Rows = 100000;
  constexpr int BlockSize = 256;

  Benchmark Bench(Argc, Argv);
  RandomFloats ValueAt{1};
  DeviceArray<float> In(Rows * Cols, Unfilled{});
  DeviceArray<float> Out(Bench.outputSize(Cols << Bits));
  In.generate(ValueAt, Bench.inputGap());

  auto Fetched = [&](unsigned Row, unsigned Col) {
    unsigned From = 0;
    for (unsigned Bit = 0; Bit < Bits; ++Bit)
      From = From * 2 + (Row >> Bit & 1);
    return From < Rows ? ValueAt(From * Cols + Col) : 0.0F;
  };
  auto ExpectedAt = [&](unsigned I) {
    return Fetched(I / Cols, I % Cols) + Fetched(I / Cols ^ 1, I % Cols);
  };
  dim3 Grid(Cols / BlockSize, 2048);
  Bench.run(
      [&](cudaStream_t Stream) {
        bitReverse<<<Grid, BlockSize, 0, Stream>>>(In.data(), Out.data(), Rows,
                                                   Bits);
      },
      [&] { verifySample(Out, ExpectedAt); });
}
