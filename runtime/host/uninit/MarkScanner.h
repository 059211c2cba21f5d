// Decides when to scan an allocation, so that its marks are saturated if it is
// wholly written (see abi::MarksHeader). Any thread may call it.
//
// The host never learns the result. A scan reads the whole allocation, so the
// scans grow rarer with each use, and an allocation that few launches use gets
// none.

#ifndef CUDASAN_HOST_UNINIT_MARKSCANNER_H
#define CUDASAN_HOST_UNINIT_MARKSCANNER_H

#include "runtime/host/uninit/UninitTracker.h"

namespace cudasan {

class MarkScanner final : public Observer {
public:
  MarkScanner(AllocationRegistry &Registry, const UninitTracker &Uninit)
      : Registry(Registry), Uninit(Uninit) {}

  // S is about to get a kernel that would gain if A's marks were saturated.
  // Queues a scan if one is due. Returns the address of A's MarksHeader::State,
  // or 0 if such memory is never scanned.
  uint64_t noteUse(Device &On, const Allocation &A, const StreamInfo &S) const;

  void onCopy(const Transfer &T, const CopyCall &) override;

private:
  AllocationRegistry &Registry;
  const UninitTracker &Uninit;
};

} // namespace cudasan

#endif // CUDASAN_HOST_UNINIT_MARKSCANNER_H
