// Where the stand-ins' pools get their memory.

#include <cuda_runtime_api.h>

extern "C" char *takeSegment(size_t Size) {
  void *Segment = nullptr;
  cudaMalloc(&Segment, Size);
  return static_cast<char *>(Segment);
}
