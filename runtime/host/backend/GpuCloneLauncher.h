// Launches one kernel in the place of another, on a real GPU.

#ifndef CUDASAN_HOST_BACKEND_GPUCLONELAUNCHER_H
#define CUDASAN_HOST_BACKEND_GPUCLONELAUNCHER_H

#include "runtime/common/Backend.h"
#include "runtime/host/backend/GpuDriver.h"

#include <algorithm>
#include <atomic>
#include <climits>

namespace cudasan {

class GpuStandIn final : public KernelStandIn {
public:
  GpuStandIn(const Driver &D, CUcontext Context, CUfunction Original,
             std::string Symbol)
      : D(D), Context(Context), Original(Original), Symbol(std::move(Symbol)),
        MostThreads(originalValue(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)) {}

  void load() override {
    const QuietScope Scope(D, Context);
    CUmodule Module = nullptr;
    CUfunction Found = nullptr;
    if (D.cuFuncGetModule(&Module, Original) == CUDA_SUCCESS &&
        D.cuModuleGetFunction(&Found, Module, Symbol.c_str()) == CUDA_SUCCESS)
      Own = Found;
  }

  bool launch(dim3 Grid, dim3 Block, void **Arguments, size_t Shared,
              cudaStream_t Stream) override {
    CUstreamCaptureStatus Capture = CU_STREAM_CAPTURE_STATUS_NONE;
    if (!Own ||
        uint64_t(Block.x) * Block.y * Block.z >
            uint64_t(std::max(MostThreads, 0)) ||
        Shared > UINT32_MAX ||
        D.cuStreamIsCapturing(Stream, &Capture) != CUDA_SUCCESS ||
        Capture != CU_STREAM_CAPTURE_STATUS_NONE ||
        originalValue(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH) != 0)
      return false;
    if (!mirror(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, Carveout) ||
        (Shared &&
         !mirror(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, MostShared)))
      return false;
    return D.cuLaunchKernel(Own, Grid.x, Grid.y, Grid.z, Block.x, Block.y,
                            Block.z, Shared, Stream, Arguments,
                            nullptr) == CUDA_SUCCESS;
  }

private:
  static constexpr int Unset = -1, Unknown = INT_MIN;

  // Where CUDA will not say, the answer rules out a launch.
  int originalValue(CUfunction_attribute Attribute) const {
    int Value = 0;
    return D.cuFuncGetAttribute(&Value, Attribute, Original) == CUDA_SUCCESS
               ? Value
               : Unknown;
  }

  // The program may change these at any time, by calls that we do not see.
  bool mirror(CUfunction_attribute Attribute, std::atomic<int> &Last) const {
    const int Value = originalValue(Attribute);
    if (Value == Last)
      return true;
    if (D.cuFuncSetAttribute(Own, Attribute, Value) != CUDA_SUCCESS)
      return false;
    Last = Value;
    return true;
  }

  const Driver &D;
  CUcontext Context;
  CUfunction Original;
  const std::string Symbol;
  std::atomic<CUfunction> Own = nullptr;
  const int MostThreads;
  std::atomic<int> Carveout = Unset, MostShared = Unset;
};

} // namespace cudasan

#endif // CUDASAN_HOST_BACKEND_GPUCLONELAUNCHER_H
