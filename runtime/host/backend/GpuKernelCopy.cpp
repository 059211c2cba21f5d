#include "runtime/host/backend/GpuKernelCopy.h"

#include <algorithm>
#include <climits>

using namespace cudasan;

GpuKernelCopy::GpuKernelCopy(const Driver &D, CUcontext Context,
                             CUfunction Original, std::string Symbol)
    : D(D), Context(Context), Original(Original), Symbol(std::move(Symbol)),
      MostThreads(valueOf(Original, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)) {
  for (std::atomic<int> &Value : Mirrored)
    Value = INT_MAX;
}

// If CUDA will not say, the result is a value that rules out a launch.
int GpuKernelCopy::valueOf(CUfunction Kernel,
                           CUfunction_attribute Attribute) const {
  int Value = 0;
  return D.cuFuncGetAttribute(&Value, Attribute, Kernel) == CUDA_SUCCESS
             ? Value
             : INT_MIN;
}

// Gives the copy the original's attribute, which the program may change at any
// time by calls that we do not see. CUDA refuses to set one that the source
// has fixed, even to the same value.
bool GpuKernelCopy::mirror(CUfunction_attribute Attribute) {
  const int Value = valueOf(Original, Attribute);
  if (Value == Mirrored[Attribute])
    return true;
  if (Value != valueOf(Copy, Attribute) &&
      D.cuFuncSetAttribute(Copy, Attribute, Value) != CUDA_SUCCESS)
    return false;
  Mirrored[Attribute] = Value;
  return true;
}

void GpuKernelCopy::load() {
  const QuietScope Scope(D, Context);
  CUmodule Module = nullptr;
  CUfunction Found = nullptr;
  if (D.cuFuncGetModule(&Module, Original) == CUDA_SUCCESS &&
      D.cuModuleGetFunction(&Found, Module, Symbol.c_str()) == CUDA_SUCCESS)
    Copy = Found;
}

void *GpuKernelCopy::prepare(dim3 Block, size_t Shared) {
  if (!Copy ||
      uint64_t(Block.x) * Block.y * Block.z >
          uint64_t(std::max(MostThreads, 0)) ||
      Shared > UINT32_MAX)
    return nullptr;
  if (!mirror(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) ||
      (Shared && !mirror(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)) ||
      !mirror(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED) ||
      !mirror(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH))
    return nullptr;
  if (Mirrored[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH] &&
      !(mirror(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT) &&
        mirror(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH)))
    return nullptr;
  return Copy;
}

bool GpuKernelCopy::launch(dim3 Grid, dim3 Block, void **Arguments,
                           size_t Shared, cudaStream_t Stream,
                           LaunchAttributes Attributes) {
  if (!prepare(Block, Shared))
    return false;
  if (Attributes.Count == 0)
    return D.cuLaunchKernel(Copy, Grid.x, Grid.y, Grid.z, Block.x, Block.y,
                            Block.z, Shared, Stream, Arguments,
                            nullptr) == CUDA_SUCCESS;
  static_assert(sizeof(CUlaunchAttribute) == sizeof(cudaLaunchAttribute));
  const CUlaunchConfig How = {
      Grid.x,
      Grid.y,
      Grid.z,
      Block.x,
      Block.y,
      Block.z,
      unsigned(Shared),
      Stream,
      reinterpret_cast<CUlaunchAttribute *>(
          const_cast<cudaLaunchAttribute *>(Attributes.First)),
      Attributes.Count};
  return D.cuLaunchKernelEx(&How, Copy, Arguments, nullptr) == CUDA_SUCCESS;
}
