// Random inputs as pure functions of the index. The device fills its arrays
// from them and the host recomputes only the elements that a check needs, so
// inputs far larger than the L2 cache cost no set-up time.

#ifndef CUDASAN_BENCHMARKS_HARNESS_RANDOM_H
#define CUDASAN_BENCHMARKS_HARNESS_RANDOM_H

#include <cuda_runtime.h>

namespace bench {

/// A sequence of 32-bit words, different for each seed.
struct RandomBits {
  unsigned Seed;

  __host__ __device__ unsigned operator()(unsigned Index) const {
    constexpr unsigned GoldenRatio = 0x9E3779B1;
    unsigned Bits = Index + Seed * GoldenRatio;
    for (int Round = 0; Round < 2; ++Round)
      Bits = (Bits ^ (Bits >> 16)) * GoldenRatio;
    return Bits ^ (Bits >> 16);
  }
};

/// A sequence of floats in [-1, 1). Every step is exact, so the host and the
/// device agree on each bit.
struct RandomFloats {
  unsigned Seed;

  __host__ __device__ float operator()(unsigned Index) const {
    return static_cast<float>(RandomBits{Seed}(Index) >> 8) * 0x1p-23F - 1;
  }
};

} // namespace bench

#endif // CUDASAN_BENCHMARKS_HARNESS_RANDOM_H
