// Reports a fault that two threads share.

#ifndef CUDASAN_DEVICE_THREAD_CONFLICTS_H
#define CUDASAN_DEVICE_THREAD_CONFLICTS_H

#include "runtime/device/Report.h"
#include "runtime/device/thread/Blocks.h"
#include "runtime/device/thread/Order.h"

namespace cudasan::device {

struct Conflict : Request {
  abi::Party Own;
  abi::Party Other;
  // Null if the thread is at fault on its own.
  const abi::Location *OtherPlace;
};

inline void copyParty(CUDASAN_GLOBAL volatile abi::Party &To,
                      const volatile abi::Party &From) {
  To.Thread = From.Thread;
  To.Block = From.Block;
  To.Size = From.Size;
  To.Mask = From.Mask;
  To.Type = From.Type;
  To.Kind = From.Kind;
}

CUDASAN_COLD inline void recordConflict(volatile Request &Q) {
  const auto &C = static_cast<volatile Conflict &>(Q);
  record(Q);
  MappedRecord &R = mailbox().Record;
  R.ReadFrameCount =
      recordCallChain(C.OtherPlace, 0, abi::MaxReadFrames, Q.Used);
  copyParty(R.Own, C.Own);
  copyParty(R.Other, C.Other);
}

CUDASAN_COLD inline void fail(volatile Conflict &C) {
  while (!report<recordConflict>(C)) {
  }
}

CUDASAN_COLD inline void reportRace(OwnState &T, int64_t Address, uint32_t Size,
                                    abi::AccessKind Kind,
                                    const abi::AccessSite *Site,
                                    uint64_t Context, abi::BoundsPair Bits) {
  const auto Other = __builtin_bit_cast(Record, Bits);
  BlockName Name = {0, 0, blockIndex()};
  if (Other.Serial != T.InShared.Serial && !findName(T, Other, Name))
    return;
  // The sites of one launch lie close together.
  constexpr uint32_t Spare = 32 - SiteBits;
  const auto *Words = reinterpret_cast<const uint32_t *>(Site);
  const auto *OtherSite = reinterpret_cast<const abi::AccessSite *>(
      Words +
      (int32_t((Other.Site - uint32_t(uint64_t(Site) / 4)) << Spare) >> Spare));

  volatile Conflict C;
  describe(C, Address, Size, Site, Address, 0, 0,
           Context ? Context : T.LaunchContext);
  const bool IsShared = isOnChipOrLocal(Address);
  C.Kind = IsShared ? abi::Fault::SharedRace : abi::Fault::GlobalRace;
  C.Where = Site->Where.get();
  C.Own.Kind = Kind;
  C.Own.Mask = uint8_t(isConcurrent(T, Bits, /*NeedsFence=*/false)
                           ? abi::RaceCause::Unknown
                           : abi::RaceCause::NoAcquireFence);
  C.OtherPlace = OtherSite->Where.get();
  C.Other.Thread = Other.Thread;
  C.Other.Block = Name.Index;
  C.Other.Size = OtherSite->Size;
  C.Other.Type = OtherSite->Type;
  C.Other.Kind = abi::AccessKind(Other.Kind);
  const abi::ListedObject *Variable =
      findIn(T.Variables, T.VariableCount, Address, Scope::Live);
  if (!Variable)
    Variable = findObject(Address, C.Context);
  if (Variable)
    blame(C, *Variable);

  if (!(T.Checks & abi::RecoversFromRaces))
    return fail(C);
  while (reportAndRecover<recordConflict>(C) == Outcome::AskAgain) {
  }
}

// A mask of zero stands for a barrier. Other may be the thread itself. Going on
// would hang, so this never recovers.
CUDASAN_COLD inline void reportSync(const OwnState &T, abi::Fault Kind,
                                    uint32_t Mask, uint32_t Other,
                                    uint32_t OtherMask, uint64_t Context) {
  if (!(T.Checks & abi::ReportsSync))
    return;
  volatile Conflict C;
  describe(C, 0, 0, nullptr, 0, 0, 0, Context ? Context : T.LaunchContext);
  C.Kind = Kind;
  C.Where = T.Warp->Places[ownLane()];
  C.Own.Mask = Mask;
  C.OtherPlace = Other == T.InShared.Thread
                     ? nullptr
                     : loadFresh(warpOf(T, Other).Places[Other % WarpSize]);
  C.Other.Thread = Other;
  C.Other.Block = blockIndex();
  C.Other.Mask = OtherMask;
  fail(C);
}

} // namespace cudasan::device

#endif // CUDASAN_DEVICE_THREAD_CONFLICTS_H
