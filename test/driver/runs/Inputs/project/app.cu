// Has the bug that its argument names.

#include <csignal>
#include <cstdio>
#include <string_view>

template <class T, int Value> __global__ void fill(int *Out) {
  Out[threadIdx.x] = Value;
}

int main(int, char **Argv) {
  const std::string_view Bug = Argv[1];
  puts("started");
  int *Out = nullptr;
  cudaMalloc(&Out, 32 * sizeof(int));
  if (Bug == "freed")
    cudaFree(Out);
  fill<int &, 7><<<1, Bug == "overflow" || Bug == "killed" ? 33 : 32>>>(Out);
  cudaDeviceSynchronize();
  if (Bug == "killed")
    raise(SIGKILL);
}
