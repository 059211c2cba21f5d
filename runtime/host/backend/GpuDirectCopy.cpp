#include "runtime/host/backend/GpuDirectCopy.h"

#include <algorithm>

using namespace cudasan;

GpuDirectCopy::GpuDirectCopy(const Driver &D, CUcontext Context,
                             CUfunction Original, std::string Symbol)
    : D(D), Context(Context), Original(Original), Symbol(std::move(Symbol)),
      MostThreads(originalValue(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)) {}

// If CUDA will not say, the result is a value that rules out a launch.
int GpuDirectCopy::originalValue(CUfunction_attribute Attribute) const {
  int Value = 0;
  return D.cuFuncGetAttribute(&Value, Attribute, Original) == CUDA_SUCCESS
             ? Value
             : Unknown;
}

// Gives the copy the original's attribute, which the program may change at any
// time by calls that we do not see.
bool GpuDirectCopy::mirror(CUfunction_attribute Attribute,
                           std::atomic<int> &Last) const {
  const int Value = originalValue(Attribute);
  if (Value == Last)
    return true;
  if (D.cuFuncSetAttribute(Copy, Attribute, Value) != CUDA_SUCCESS)
    return false;
  Last = Value;
  return true;
}

void GpuDirectCopy::load() {
  const QuietScope Scope(D, Context);
  CUmodule Module = nullptr;
  CUfunction Found = nullptr;
  if (D.cuFuncGetModule(&Module, Original) == CUDA_SUCCESS &&
      D.cuModuleGetFunction(&Found, Module, Symbol.c_str()) == CUDA_SUCCESS)
    Copy = Found;
}

void *GpuDirectCopy::prepare(dim3 Block, size_t Shared) {
  if (!Copy ||
      uint64_t(Block.x) * Block.y * Block.z >
          uint64_t(std::max(MostThreads, 0)) ||
      Shared > UINT32_MAX ||
      originalValue(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH) != 0)
    return nullptr;
  if (!mirror(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, Carveout) ||
      (Shared &&
       !mirror(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, MostShared)))
    return nullptr;
  return Copy;
}

bool GpuDirectCopy::launch(dim3 Grid, dim3 Block, void **Arguments,
                           size_t Shared, cudaStream_t Stream) {
  return prepare(Block, Shared) &&
         D.cuLaunchKernel(Copy, Grid.x, Grid.y, Grid.z, Block.x, Block.y,
                          Block.z, Shared, Stream, Arguments,
                          nullptr) == CUDA_SUCCESS;
}
