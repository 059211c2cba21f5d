// The extension in the loop of benchmarks/training: a gated activation, forward
// and backward, with a C interface.

constexpr int BlockSize = 256;

__device__ static float sigmoid(float X) { return 1 / (1 + __expf(-X)); }

__global__ void gateForward(const float *Gate, const float *Value, float *Out,
                            int Count) {
  if (const int I = blockIdx.x * BlockSize + threadIdx.x; I < Count)
    Out[I] = Gate[I] * sigmoid(Gate[I]) * Value[I];
}

__global__ void gateBackward(const float *Gate, const float *Value,
                             const float *OutGrad, float *GateGrad,
                             float *ValueGrad, int Count) {
  if (const int I = blockIdx.x * BlockSize + threadIdx.x; I < Count) {
    const float S = sigmoid(Gate[I]);
    GateGrad[I] = OutGrad[I] * Value[I] * S * (1 + Gate[I] * (1 - S));
    ValueGrad[I] = OutGrad[I] * Gate[I] * S;
  }
}

static int blocksFor(int Count) { return (Count + BlockSize - 1) / BlockSize; }

extern "C" void forward(const float *Gate, const float *Value, float *Out,
                        int Count, cudaStream_t Stream) {
  gateForward<<<blocksFor(Count), BlockSize, 0, Stream>>>(Gate, Value, Out,
                                                          Count);
}

extern "C" void backward(const float *Gate, const float *Value,
                         const float *OutGrad, float *GateGrad,
                         float *ValueGrad, int Count, cudaStream_t Stream) {
  gateBackward<<<blocksFor(Count), BlockSize, 0, Stream>>>(
      Gate, Value, OutGrad, GateGrad, ValueGrad, Count);
}
