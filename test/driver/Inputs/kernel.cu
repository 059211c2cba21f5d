// The smallest program with both a kernel and a call into the CUDA runtime.
__global__ void fill(int *Out) { Out[threadIdx.x] = 1; }

int main() {
  int *Out;
  cudaMalloc(&Out, 32 * sizeof(int));
  fill<<<1, 32>>>(Out);
}
