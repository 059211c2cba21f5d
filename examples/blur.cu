// Blurs a signal, and reads one sample past its end. Unsanitized, the program
// runs without an error, because cudaMalloc rounds sizes up.

#include <cstdio>
#include <vector>

__device__ float sample(const float *Signal, int Count, int Index) {
  // The bug: this should test Index >= Count.
  if (Index < 0 || Index > Count)
    return 0;
  return Signal[Index];
}

__global__ void blur(const float *In, float *Out, int Count) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I >= Count)
    return;
  float Sum = 0;
  for (int Offset = -1; Offset <= 1; ++Offset)
    Sum += sample(In, Count, I + Offset);
  Out[I] = Sum / 3;
}

int main() {
  constexpr int Count = 1000, BlockSize = 256;
  constexpr size_t Bytes = Count * sizeof(float);
  std::vector<float> Signal(Count, 1);

  float *In, *Out;
  cudaMalloc(&In, Bytes);
  cudaMalloc(&Out, Bytes);
  cudaMemcpy(In, Signal.data(), Bytes, cudaMemcpyHostToDevice);
  blur<<<(Count + BlockSize - 1) / BlockSize, BlockSize>>>(In, Out, Count);
  cudaMemcpy(Signal.data(), Out, Bytes, cudaMemcpyDeviceToHost);
  printf("the middle sample is %g\n", Signal[Count / 2]);
  cudaFree(In);
  cudaFree(Out);
}
