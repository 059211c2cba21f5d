// Counts the threads that fail at each site, when checks recover.

#ifndef CUDASAN_DEVICE_RECOVERY_H
#define CUDASAN_DEVICE_RECOVERY_H

#include "runtime/device/Objects.h"

namespace cudasan::device {

// Returns the number of sites so far if this one is new.
inline uint32_t findRecoveredSite(const abi::Location *Where, bool &IsNew) {
  const uint32_t Count = scratch().RecoveredSiteCount;
  uint32_t Index = 0;
#pragma nounroll
  while (Index < Count && scratch().RecoveredSites[Index] != Where)
    ++Index;
  IsNew = Index == Count;
  return Index;
}

// Call it with the mailbox locked.
inline void addRecoveredSite(uint32_t Index, const abi::Location *Where) {
  scratch().RecoveredSites[Index] = Where;
  __nvvm_membar_gl();
  scratch().RecoveredSiteCount = Index + 1;
}

// A thread that fails again in a loop counts once.
inline void countRecoveredThread(uint32_t Index, uint64_t Context) {
  if (abi::Frame *Outermost = outermostFrame(Context)) {
    const uint64_t Bit = uint64_t(1) << Index % 64;
    if (Outermost->RecoveredSites & Bit)
      return;
    Outermost->RecoveredSites |= Bit;
  }
  __nvvm_atom_add_gen_ll(
      asGeneric<long long>(&scratch().RecoveredThreads[Index]), 1);
}

} // namespace cudasan::device

#endif // CUDASAN_DEVICE_RECOVERY_H
