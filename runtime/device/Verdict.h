// Decides whether an access that failed its fast check is a bug.
//
// The fast check compares against the bounds of the pointer's root, but legal
// programs have roots outside their object: end pointers, one-based arrays,
// halos. So the root is trusted only when it is exactly an object's start and
// no pointer difference was added to it. Otherwise the address alone decides.
// Only the host can tell a pointer that it shifted, or a distance that it took.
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
  // Unmapped means that only touching the address can tell, and Crossing that
  // only the host can.
  abi::Fault Kind = abi::Fault::None;
  // Set if the fault concerns a listed object.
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

// For an address that is in no live local.
template <class Memory>
Verdict judgeLocalAddress(const volatile Suspect &S, const Memory &M) {
  if (const abi::ListedObject *Ended = M.findEndedLocal(S.Address))
    return {abi::Fault::UseAfterScope, Ended};
  if (!M.listsAllLocals())
    return {};
  // An end pointer has overflowed. Any other points into a function that has
  // returned.
  const abi::ListedObject *Before =
      M.findObject(int64_t(S.Origin & abi::OriginAddressMask) - 1);
  return {Before ? abi::Fault::ObjectOverflow : abi::Fault::UseAfterScope,
          Before};
}

template <class Memory>
Verdict judgeAddress(const volatile Suspect &S, const Memory &M) {
  const abi::ShadowEntry Entry = M.findEntry(S.Address);
  if (Entry.isFreed())
    return {abi::Fault::UseAfterFree};
  if (Entry.isLive())
    return {Entry.holds(S.Address, S.Size) ? abi::Fault::None
                                           : abi::Fault::AllocationOverflow};
  if (!M.isOnChipOrLocal(S.Address))
    return {abi::Fault::Unmapped};
  if (const abi::ListedObject *Object = M.findObject(S.Address))
    return S.Size > uint64_t(Object->End - S.Address)
               ? Verdict{abi::Fault::ObjectOverflow, Object}
               : Verdict();
  return M.isLocal(S.Address) ? judgeLocalAddress(S, M) : Verdict();
}

// For an access that has left the allocation which starts at its root.
template <class Memory>
Verdict judgeJump(const volatile Suspect &S, const Memory &M) {
  const abi::ShadowEntry Entry = M.findEntry(S.Address);
  if (!Entry.holds(S.Address, S.Size))
    return {abi::Fault::AllocationOverflow};
  // Memory that the runtime did not allocate has no redzone, so its end pointer
  // can be the start of the next allocation.
  return {Entry.End == int64_t(S.Origin) ? abi::Fault::None
                                         : abi::Fault::Crossing};
}

// Memory is DeviceMemory in Runtime.cpp, or a fake.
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
    return Entry.holds(S.Address, S.Size) ? Verdict() : judgeJump(S, M);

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
