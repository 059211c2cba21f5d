// Finds the object that holds an address, for memory with no shadow entry.

#ifndef CUDASAN_DEVICE_OBJECTS_H
#define CUDASAN_DEVICE_OBJECTS_H

#include "runtime/device/Intrinsics.h"

extern "C" {
extern cudasan::abi::ModuleState CUDASAN_SYMBOL(state);
extern const cudasan::abi::ListedObject __cudasan_variables[];
extern const uint64_t __cudasan_variable_count;
}

namespace cudasan::device {

inline const abi::ModuleState &state() { return CUDASAN_SYMBOL(state); }

inline const abi::Frame *frameOf(uint64_t Context) {
  if (Context & abi::ContextIsLaunch)
    return nullptr;
  return reinterpret_cast<const abi::Frame *>(Context &
                                              ~abi::ContextIsOwnFrame);
}

inline const abi::ListedObject *findIn(const abi::ListedObject *Object,
                                       uint32_t Count, int64_t Address) {
#pragma nounroll
  for (; Count; --Count, ++Object)
    if (Object->Begin <= Address && Address < Object->End)
      return Object;
  return nullptr;
}

// Searches the variables of the running functions, or else the module's.
inline const abi::ListedObject *findObject(int64_t Address, uint64_t Context) {
  if (!isOnChipOrLocal(Address))
    return findIn(__cudasan_variables, __cudasan_variable_count, Address);
  for (const abi::Frame *F = frameOf(Context); F; F = frameOf(F->CallerContext))
    if (const abi::ListedObject *Found =
            findIn(reinterpret_cast<const abi::ListedObject *>(F + 1),
                   F->ObjectCount, Address))
      return Found;
  return nullptr;
}

inline uint64_t pageTag(uint64_t Address) {
  return (Address >> abi::PageShift) + 1;
}

inline CUDASAN_GLOBAL volatile uint64_t &probedPageSlot(uint64_t Address) {
  return *asGlobal<volatile uint64_t>(
      &state().DeviceScratch->ProbedPages[uint32_t(Address >> abi::PageShift) %
                                          abi::Scratch::ProbedPageSlots]);
}

// Whether the address is in untracked memory that the device can reach. An
// unbound module knows no allocation, so it must accept every address.
inline bool isKnownReachable(uint64_t Address) {
  return !state().DeviceScratch || probedPageSlot(Address) == pageTag(Address);
}

} // namespace cudasan::device

#endif // CUDASAN_DEVICE_OBJECTS_H
