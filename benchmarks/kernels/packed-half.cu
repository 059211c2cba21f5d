// An activation on 16-bit floats, which are loaded and stored eight at a time
// and unpacked in a local array.

#include "../harness/Benchmark.h"

#include <algorithm>
#include <cuda_bf16.h>

using namespace bench;

constexpr int PerPack = 8;

namespace {
struct alignas(16) Pack {
  __nv_bfloat16 Values[PerPack];
};

// So small that their sums are exact in eight bits.
struct SmallNumbers {
  unsigned Seed;

  __host__ __device__ __nv_bfloat16 operator()(unsigned Index) const {
    return static_cast<float>(RandomBits{Seed}(Index) % 128) - 64;
  }
};
} // namespace

__global__ void addAndRectify(const __nv_bfloat16 *In,
                              const __nv_bfloat16 *Residual, __nv_bfloat16 *Out,
                              int Size) {
  int First = (blockIdx.x * blockDim.x + threadIdx.x) * PerPack;
  if (First >= Size)
    return;
  Pack X = *reinterpret_cast<const Pack *>(In + First);
  Pack Y = *reinterpret_cast<const Pack *>(Residual + First);
  Pack Result;
  for (int K = 0; K < PerPack; ++K)
    Result.Values[K] = fmaxf(float{X.Values[K]} + float{Y.Values[K]}, 0);
  *reinterpret_cast<Pack *>(Out + First) = Result;
}

int main(int Argc, char **Argv) {
  constexpr int Size = 1 << 27;
  constexpr int BlockSize = 256;

  Benchmark Bench(Argc, Argv);
  SmallNumbers InAt{1};
  SmallNumbers ResidualAt{2};
  DeviceArray<__nv_bfloat16> In(Size, Unfilled{});
  DeviceArray<__nv_bfloat16> Residual(Size);
  DeviceArray<__nv_bfloat16> Out(Bench.outputSize(Size));
  In.generate(InAt, Bench.inputGap());
  Residual.generate(ResidualAt);

  auto ExpectedAt = [&](unsigned I) {
    return std::max(float{InAt(I)} + float{ResidualAt(I)}, 0.0F);
  };
  Bench.run(
      [&](cudaStream_t Stream) {
        addAndRectify<<<Size / PerPack / BlockSize, BlockSize, 0, Stream>>>(
            In.data(), Residual.data(), Out.data(), Size);
      },
      [&] { verifySample(Out, ExpectedAt); });
}
