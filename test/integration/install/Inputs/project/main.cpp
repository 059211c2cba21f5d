// With an argument, it fills one element too many.

#include <cstdio>
#include <cuda_runtime_api.h>

void launchFill(int *Out, int Count);

int main(int Argc, char **) {
  void *Out = nullptr;
  cudaMalloc(&Out, 32 * sizeof(int));
  launchFill(static_cast<int *>(Out), 31 + Argc);
  int First = 0;
  cudaMemcpy(&First, Out, sizeof(int), cudaMemcpyDeviceToHost);
  std::printf("filled with %d\n", First);
  cudaFree(Out);
}
