// The inputs and the reference that the matrix products share.

#ifndef CUDASAN_BENCHMARKS_HARNESS_GEMM_H
#define CUDASAN_BENCHMARKS_HARNESS_GEMM_H

#include "Benchmark.h"

namespace bench {

/// Computes C = A * B for row-major matrices of N by N.
using GemmKernel = void (*)(const float *A, const float *B, float *C, int N);

inline void runGemm(const Benchmark &Bench, GemmKernel Kernel, int N, dim3 Grid,
                    dim3 Block) {
  RandomFloats ValueOfA{1};
  RandomFloats ValueOfB{2};
  DeviceArray<float> A(N * N, Unfilled{});
  DeviceArray<float> B(N * N);
  DeviceArray<float> C(Bench.outputSize(N * N));
  A.generate(ValueOfA, Bench.inputGap());
  B.generate(ValueOfB);

  auto ExpectedAt = [&](unsigned I) {
    unsigned Row = I / N;
    unsigned Col = I % N;
    double Sum = 0;
    for (int K = 0; K < N; ++K)
      Sum += double{ValueOfA(Row * N + K)} * ValueOfB(K * N + Col);
    return Sum;
  };
  Bench.run(
      [&](cudaStream_t Stream) {
        Kernel<<<Grid, Block, 0, Stream>>>(A.data(), B.data(), C.data(), N);
      },
      [&] { verifySample(C, ExpectedAt); });
}

} // namespace bench

#endif // CUDASAN_BENCHMARKS_HARNESS_GEMM_H
