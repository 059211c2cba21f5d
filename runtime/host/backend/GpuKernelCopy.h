// Launches a copy of a kernel in place of the original, on a real GPU.

#ifndef CUDASAN_HOST_BACKEND_GPUKERNELCOPY_H
#define CUDASAN_HOST_BACKEND_GPUKERNELCOPY_H

#include "runtime/common/BackendContext.h"
#include "runtime/host/backend/GpuDriver.h"

#include <atomic>

namespace cudasan {

class GpuKernelCopy final : public KernelCopy {
public:
  GpuKernelCopy(const Driver &D, CUcontext Context, CUfunction Original,
                std::string Symbol);

  void load() override;
  void *prepare(dim3 Block, size_t Shared) override;
  bool launch(dim3 Grid, dim3 Block, void **Arguments, size_t Shared,
              cudaStream_t Stream, LaunchAttributes Attributes) override;

private:
  int valueOf(CUfunction Kernel, CUfunction_attribute Attribute) const;
  bool mirror(CUfunction_attribute Attribute);

  const Driver &D;
  CUcontext Context;
  CUfunction Original;
  const std::string Symbol;
  // Null until load() has succeeded.
  std::atomic<CUfunction> Copy = nullptr;
  const int MostThreads;
  // The values that the copy's attributes are known to have.
  std::atomic<int> Mirrored[CU_FUNC_ATTRIBUTE_MAX];
};

} // namespace cudasan

#endif // CUDASAN_HOST_BACKEND_GPUKERNELCOPY_H
