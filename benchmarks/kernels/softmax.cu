// Softmax with one block per row: strided loops, and reductions in dynamic
// shared memory.

#include "../harness/Benchmark.h"

#include <cmath>

using namespace bench;

template <typename Operation>
static __device__ float reduceBlock(float Value, float *Partial,
                                    Operation Combine) {
  int Thread = threadIdx.x;
  Partial[Thread] = Value;
  __syncthreads();
  for (int Stride = blockDim.x / 2; Stride > 0; Stride /= 2) {
    if (Thread < Stride)
      Partial[Thread] = Combine(Partial[Thread], Partial[Thread + Stride]);
    __syncthreads();
  }
  float Result = Partial[0];
  // The next reduction overwrites Partial[0].
  __syncthreads();
  return Result;
}

__global__ void softmax(const float *In, float *Out, int Cols) {
  extern __shared__ float Partial[];
  int RowStart = blockIdx.x * Cols;

  float Max = -INFINITY;
  for (int Col = threadIdx.x; Col < Cols; Col += blockDim.x)
    Max = fmaxf(Max, In[RowStart + Col]);
  Max = reduceBlock(Max, Partial, [](float A, float B) { return fmaxf(A, B); });

  float Sum = 0;
  for (int Col = threadIdx.x; Col < Cols; Col += blockDim.x)
    Sum += expf(In[RowStart + Col] - Max);
  Sum = reduceBlock(Sum, Partial, [](float A, float B) { return A + B; });

  for (int Col = threadIdx.x; Col < Cols; Col += blockDim.x)
    Out[RowStart + Col] = expf(In[RowStart + Col] - Max) / Sum;
}

int main(int Argc, char **Argv) {
  constexpr int Rows = 32768;
  constexpr int Cols = 2048;
  constexpr int BlockSize = 256;

  Benchmark Bench(Argc, Argv);
  RandomFloats ValueAt{1};
  DeviceArray<float> In(Rows * Cols, Unfilled{});
  DeviceArray<float> Out(Bench.outputSize(Rows * Cols));
  In.generate(ValueAt, Bench.inputGap());

  auto ExpectedAt = [&](unsigned I) {
    double Sum = 0;
    for (int Col = 0; Col < Cols; ++Col)
      Sum += std::exp(double{ValueAt(I / Cols * Cols + Col)});
    return std::exp(double{ValueAt(I)}) / Sum;
  };
  Bench.run(
      [&](cudaStream_t Stream) {
        softmax<<<Rows, BlockSize, BlockSize * sizeof(float), Stream>>>(
            In.data(), Out.data(), Cols);
      },
      [&] { verifySample(Out, ExpectedAt, /*Windows=*/64); });
}
