// Turns what goes wrong on a device into reports: the records that failed
// checks post, and the errors by which CUDA says that a kernel has faulted.

#ifndef CUDASAN_HOST_CORE_FAULTHANDLER_H
#define CUDASAN_HOST_CORE_FAULTHANDLER_H

#include "runtime/host/core/Components.h"

#include <set>

namespace cudasan {

class FaultHandler {
public:
  explicit FaultHandler(Components &Parts) : Parts(Parts) {}

  // Reads every device's mailbox, and answers the thread that waits there.
  void reportDeviceFaults();
  // The same after a wait, when the threads that recovered can be counted.
  void reportAfterWait();
  // One of the program's calls has failed, perhaps because a kernel faulted.
  void observeError(cudaError_t Error);
  // Does nothing unless Error is a kernel's fault. Context is a serial, or
  // empty if it is unknown. IsReturned says that the program will see the
  // error.
  void reportKernelFault(cudaError_t Error, std::optional<uint64_t> Context,
                         bool IsReturned);

  // The pool's region or the allocation that holds Address, or last did.
  std::optional<Region> findRegion(uint64_t Address);

private:
  bool wasShadowStale(const abi::FaultRecord &Record);
  std::vector<LaunchArguments> findArguments(const Device &D,
                                             const abi::FaultRecord &Record);
  Report diagnose(Device &D, const abi::FaultRecord &Record);
  void readMailbox(Device &D);
  bool markFaulted(std::optional<uint64_t> Context);

  Components &Parts;
  std::mutex MailboxMutex;
  std::mutex FaultMutex;
  // Guarded by FaultMutex.
  std::set<uint64_t> FaultedContexts;
};

} // namespace cudasan

#endif // CUDASAN_HOST_CORE_FAULTHANDLER_H
