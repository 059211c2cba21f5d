// A launch that fits its buffer runs clean, and one thread more is reported.
//
// RUN: %cudasan -O2 %s -o %t
// RUN: %t
// RUN: not %t too-many 2>&1 | FileCheck %s

__global__ void fill(int *Out) {
  // CHECK: global-buffer-overflow {{.*}}overflow.cu:[[@LINE+1]]
  Out[threadIdx.x] = 1;
}

int main(int Argc, char **) {
  int *Out = nullptr;
  cudaMalloc(&Out, 32 * sizeof(int));
  const int Threads = Argc > 1 ? 33 : 32;
  fill<<<1, Threads>>>(Out);
  cudaDeviceSynchronize();
}
