// The host's part in tracking one device's heap (see runtime/abi/Heap.h). It is
// not thread-safe.

#ifndef CUDASAN_HOST_DEVICE_HEAPSHADOW_H
#define CUDASAN_HOST_DEVICE_HEAPSHADOW_H

#include "runtime/abi/Heap.h"
#include "runtime/common/Backend.h"
#include "runtime/host/report/Report.h"

#include <atomic>

namespace cudasan {

class HeapShadow {
public:
  // Address is that of the device's abi::HeapTable.
  HeapShadow(BackendContext &Context, uint64_t Address)
      : Context(Context), Address(Address) {}

  // Before a kernel that can allocate: makes room for redzones, and a table.
  void prepare();
  // The heap's size as the program knows it.
  size_t chosenLimit();
  // The program has set that size.
  void noteChoice();
  // Unlike the other functions, this may be called from any thread. A kernel
  // without checks can free blocks unseen.
  void noteUncheckedLaunch() { MayHaveUnseenFrees = IsWanted.load(); }

  // One report for each place that allocated blocks which are still live. The
  // modules of those places must still be loaded.
  std::vector<Report> findLeaks();

  size_t deviceBytes() const { return DeviceBytes; }

private:
  std::string readText(uint64_t At);
  Stack readStack(uint64_t Location);

  BackendContext &Context;
  const uint64_t Address;
  abi::HeapTable Table = {};
  size_t Chosen = 0, PreparedLimit = 0;
  std::atomic<bool> IsWanted = false, MayHaveUnseenFrees = false;
  size_t DeviceBytes = 0;
};

} // namespace cudasan

#endif // CUDASAN_HOST_DEVICE_HEAPSHADOW_H
