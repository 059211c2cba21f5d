// A build step: prints a row for each error that the toolkit's runtime knows,
// so that the CPU device words them in the same way. It needs no driver.

#include <cstdio>
#include <cstring>
#include <cuda_runtime_api.h>

int main() {
  const char *Unknown = cudaGetErrorName(cudaError_t(cudaErrorUnknown - 1));
  for (int Code = 0; Code <= cudaErrorApiFailureBase; ++Code) {
    const char *Name = cudaGetErrorName(cudaError_t(Code));
    if (std::strcmp(Name, Unknown) != 0)
      std::printf("CUDART_ERROR(%d, \"%s\", R\"text(%s)text\")\n", Code, Name,
                  cudaGetErrorString(cudaError_t(Code)));
  }
}
