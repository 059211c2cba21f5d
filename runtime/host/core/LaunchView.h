// Gives one launch its view of the program's pools; see runtime/abi/Regions.h.

#ifndef CUDASAN_HOST_CORE_LAUNCHVIEW_H
#define CUDASAN_HOST_CORE_LAUNCHVIEW_H

#include "runtime/host/core/Components.h"

namespace cudasan {

// Destroy it just after the launch call.
class LaunchView {
public:
  // S is the launch's stream, or null for a node that is set up by hand.
  LaunchView(Components &Parts, Device &On, const StreamInfo *S)
      : Parts(Parts), On(On), S(S) {}
  LaunchView(const LaunchView &) = delete;
  ~LaunchView();

  // Call it just before the launch call. A second call does nothing.
  void enter(const std::vector<uint64_t> &Pointers, uint32_t Digest);

private:
  View take(const std::vector<uint64_t> &Pointers);

  Components &Parts;
  Device &On;
  const StreamInfo *const S;
  View Entered;
};

} // namespace cudasan

#endif // CUDASAN_HOST_CORE_LAUNCHVIEW_H
