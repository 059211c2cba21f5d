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

inline CUDASAN_GLOBAL volatile abi::Scratch &scratch() {
  return *asGlobal<volatile abi::Scratch>(state().DeviceScratch);
}

inline abi::Frame *frameOf(uint64_t Context) {
  if (Context & abi::ContextIsLaunch)
    return nullptr;
  return reinterpret_cast<abi::Frame *>(Context & ~abi::ContextIsOwnFrame);
}

inline abi::Frame *outermostFrame(uint64_t Context) {
  abi::Frame *F = frameOf(Context);
  while (F && frameOf(F->CallerContext))
    F = frameOf(F->CallerContext);
  return F;
}

// The end of the chain: a launch, or zero.
inline uint64_t outermostContext(uint64_t Context) {
  const abi::Frame *F = outermostFrame(Context);
  return F ? F->CallerContext : Context;
}

// Whether every local that a pointer of unknown root may reach is listed.
inline bool listsAllLocals(uint64_t Context) {
  for (; const abi::Frame *F = frameOf(Context); Context = F->CallerContext)
    if (F->HasUnlistedObjects)
      return false;
  return Context & abi::ContextIsLaunch;
}

enum class Scope : bool { Live, Ended };

inline const abi::ListedObject *findIn(const abi::ListedObject *Object,
                                       uint32_t Count, int64_t Address,
                                       Scope S) {
#pragma nounroll
  for (; Count; --Count, ++Object)
    if (Object->Begin <= Address &&
        Address < (S == Scope::Live ? Object->End : -Object->End))
      return Object;
  return nullptr;
}

// Searches the variables of the running functions, or else the module's.
CUDASAN_COLD inline const abi::ListedObject *
findObject(int64_t Address, uint64_t Context, Scope S = Scope::Live) {
  if (!isOnChipOrLocal(Address))
    return findIn(__cudasan_variables, __cudasan_variable_count, Address, S);
  for (const abi::Frame *F = frameOf(Context); F; F = frameOf(F->CallerContext))
    if (const abi::ListedObject *Found =
            findIn(reinterpret_cast<const abi::ListedObject *>(F + 1),
                   F->ObjectCount, Address, S))
      return Found;
  return nullptr;
}

inline uint64_t pageTag(uint64_t Address) {
  return (Address >> abi::PageShift) + 1;
}

inline CUDASAN_GLOBAL volatile uint64_t &probedPageSlot(uint64_t Address) {
  return scratch().ProbedPages[uint32_t(Address >> abi::PageShift) %
                               abi::Scratch::ProbedPageSlots];
}

// Whether the address is in untracked memory that the device can reach. An
// unbound module knows no allocation, so it must accept every address.
inline bool isKnownReachable(uint64_t Address) {
  return !state().DeviceScratch || probedPageSlot(Address) == pageTag(Address);
}

} // namespace cudasan::device

#endif // CUDASAN_DEVICE_OBJECTS_H
