// Finds out whether runtime/common/TensorMap.h reads this driver's maps
// rightly, by having the driver encode some that use every field. Kernels check
// copies only in the modes that pass.

#ifndef CUDASAN_HOST_CALLS_TENSORMAPPROBES_H
#define CUDASAN_HOST_CALLS_TENSORMAPPROBES_H

#include "runtime/host/events/Observer.h"

namespace cudasan {

class TensorMapProbes final : public Observer {
public:
  explicit TensorMapProbes(Backend &Cuda) : Cuda(Cuda) {}

  void beforeModuleBind(Device &D, const KernelInfo &Info,
                        abi::ModuleState &State) override;

private:
  Backend &Cuda;
};

// The probes of one mode, for a tensor at Address.
std::vector<TensorMapRequest> listTensorMapProbes(abi::TensorMode Mode,
                                                  uint64_t Address);
bool isDecodedAs(const TensorMapBits &Encoded, const TensorMapRequest &Asked);

} // namespace cudasan

#endif // CUDASAN_HOST_CALLS_TENSORMAPPROBES_H
