// Decides whether an access that failed its fast check is a bug.
//
// The fast check compares against the bounds of the pointer's root, but legal
// programs have roots outside their object: end pointers, one-based arrays,
// halos. So the root is trusted only when it is exactly an object's start and
// no pointer difference was added to it. Otherwise the address alone decides.
//
// This file uses no device operation, so that the host can test it.

#ifndef CUDASAN_DEVICE_VERDICT_H
#define CUDASAN_DEVICE_VERDICT_H

#include "runtime/abi/Device.h"

namespace cudasan::device {

// Read through volatile, so that it stays in memory and takes no registers.
struct Suspect {
  int64_t Address;
  uint64_t Size;
  uint64_t Origin;
};

struct Verdict {
  // Unmapped means that only touching the address can tell.
  abi::Fault Kind = abi::Fault::None;
  // Set if the access overflows a listed object.
  const abi::ListedObject *Object = nullptr;
};

// Variables lie side by side, so `Array - 1` can be the start of a neighbour
// that is no larger than this.
constexpr int64_t LargestScalar = 16;

template <class Memory>
bool isInNeighbour(const volatile Suspect &S,
                   const volatile abi::ListedObject &RootObject,
                   const Memory &M) {
  const abi::ListedObject *Target = M.findObject(S.Address);
  if (!Target || S.Size > uint64_t(Target->End - S.Address))
    return false;
  const auto Root = int64_t(S.Origin);
  return Root != RootObject.Begin || Root == Target->End ||
         RootObject.End - RootObject.Begin <= LargestScalar;
}

template <class Memory>
Verdict judgeAddress(const volatile Suspect &S, const Memory &M) {
  const abi::ShadowEntry Entry = M.findEntry(S.Address);
  if (Entry.isFreed())
    return {abi::Fault::UseAfterFree};
  if (Entry.isLive())
    return {Entry.holds(S.Address, S.Size) ? abi::Fault::None
                                           : abi::Fault::AllocationOverflow};
  return {M.isOnChipOrLocal(S.Address) ? abi::Fault::None
                                       : abi::Fault::Unmapped};
}

// Memory provides findEntry, findObject and isOnChipOrLocal for an address.
template <class Memory>
Verdict judge(const volatile Suspect &S, const Memory &M) {
  const bool IsRebased = S.Origin & abi::OriginIsRebased;
  if (S.Origin & abi::OriginIsObject) {
    // Taking the distance to a variable lets its address escape, so any that
    // the pointer may have moved to is listed.
    if (!IsRebased ||
        (M.isOnChipOrLocal(S.Address) && !M.findObject(S.Address)))
      return {abi::Fault::ObjectOverflow};
  }
  if (IsRebased)
    return judgeAddress(S, M);

  const abi::ShadowEntry Entry = M.findEntry(int64_t(S.Origin));
  if (Entry.isLive() && Entry.Begin == int64_t(S.Origin))
    return {Entry.holds(S.Address, S.Size) ? abi::Fault::None
                                           : abi::Fault::AllocationOverflow};

  const abi::ListedObject *Object = M.findObject(int64_t(S.Origin));
  if (!Object)
    return judgeAddress(S, M);
  if (abi::ShadowEntry::live(Object->Begin, Object->End)
          .holds(S.Address, S.Size) ||
      isInNeighbour(S, *Object, M))
    return {};
  return {abi::Fault::ObjectOverflow, Object};
}

} // namespace cudasan::device

#endif // CUDASAN_DEVICE_VERDICT_H
