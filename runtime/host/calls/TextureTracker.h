// Follows the lives of texture and surface objects, and tells kernels which are
// dead (see runtime/abi/Textures.h). Any thread may call it.
//
// CUDA's call to destroy an object need not wait for the kernels that use it.
// So a death is published only at a later launch, once those have finished.

#ifndef CUDASAN_HOST_CALLS_TEXTURETRACKER_H
#define CUDASAN_HOST_CALLS_TEXTURETRACKER_H

#include "runtime/host/events/Observer.h"

namespace cudasan {

class TextureTracker final : public Observer {
public:
  explicit TextureTracker(AllocationRegistry &Registry) : Registry(Registry) {}

  // CUDA has made the object in the current context. Resource is the address of
  // its memory, or the handle of its array.
  void create(uint64_t Key, uint64_t Resource, const char *Call);
  // These two come before CUDA's call, after which another thread may get the
  // same handle.
  void destroy(uint64_t Key, const char *Call);
  void destroyArray(uint64_t Array, const char *Call);

  void onFree(const Allocation &A, const CallRecord &Call) override;
  void beforeLaunch(const LaunchEvent &L) override;
  void afterLaunch(const LaunchEvent &L, cudaError_t Result) override;
  void beforeGraphLaunch(const GraphLaunchEvent &L) override;
  void afterGraphLaunch(const GraphLaunchEvent &L, cudaError_t Result) override;
  void onFault(Device &D, const abi::FaultRecord &Record, Report &R) override;

private:
  template <class Action> void update(Device *D, Action Change);
  void endResource(AddressRange Range, const CallRecord &Call);

  AllocationRegistry &Registry;
  std::atomic<bool> HasObjects = false;
};

} // namespace cudasan

#endif // CUDASAN_HOST_CALLS_TEXTURETRACKER_H
