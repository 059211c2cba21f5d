// Keeps a history of accesses, and compares each new one with it.
//
// The history has a fixed size, and a new address pushes out an old one. A read
// is recorded before it looks for a write, and a write before it looks for
// reads, so of two at the same moment one sees the other.

#ifndef CUDASAN_DEVICE_THREAD_ACCESSES_H
#define CUDASAN_DEVICE_THREAD_ACCESSES_H

#include "runtime/device/thread/Conflicts.h"

namespace cudasan::device {

using abi::AccessKind;

struct NotedAccess {
  int64_t Address;
  uint32_t Size;
  AccessKind Kind;
  const abi::AccessSite *Site;
  uint64_t Context;
  // abi::AccessUse, and the owner.
  uint32_t Use = 0;
  // These are for offloaded accesses.
  uint32_t Engine = 0, Count = 0;

  bool polls() const { return Use & abi::Polls; }
  uint32_t owner() const { return Use >> abi::OwnerShift; }
};

// Shared memory that other blocks may use also has a place in the history of
// global memory, at addresses that no allocation is likely to have.
inline uint64_t placeInCluster(int64_t Address, uint32_t Owner) {
  constexpr uint32_t OffsetBits = 18;
  constexpr uint64_t Base = uint64_t(1) << 45;
  return Base | uint64_t(Owner) << OffsetBits |
         uint32_t(Address) % (1U << OffsetBits);
}

inline bool isAtomic(AccessKind Kind) {
  return Kind == AccessKind::Atomic || Kind == AccessKind::BlockAtomic;
}

// Such an access goes past the caches, and may be to a flag.
inline bool isStrong(AccessKind Kind) {
  return isAtomic(Kind) || Kind == AccessKind::Volatile ||
         Kind == AccessKind::Hinted;
}

// Whether two accesses of these kinds may go unordered. A volatile or hinted
// one is what old code has for an atomic load or store.
inline bool isIdiom(const OwnState &T, const NotedAccess &A, Record Other,
                    bool IsShared) {
  const auto Earlier = AccessKind(Other.Kind), Later = A.Kind;
  if (isAtomic(Earlier) && isAtomic(Later))
    return Other.Serial == T.InShared.Serial ||
           (Earlier == AccessKind::Atomic && Later == AccessKind::Atomic);
  // A thread that has seen a flag's value comes after the write of that value.
  if (isStrong(Earlier) && (A.polls() || isObserved(T, A.Address)))
    return true;
  if (state().Threads.IsStrict)
    return false;
  const auto AreInEitherOrder = [=](auto First, auto Second) {
    return (First(Earlier) && Second(Later)) ||
           (First(Later) && Second(Earlier));
  };
  const auto IsGuard = [](AccessKind K) { return K == AccessKind::Guard; };
  const auto IsVolatile = [](AccessKind K) {
    return K == AccessKind::Volatile;
  };
  // Lanes that count on running in step use volatile shared memory too.
  return AreInEitherOrder(isAtomic, isStrong) ||
         AreInEitherOrder(isAtomic, IsGuard) ||
         (AreInEitherOrder(IsVolatile, isStrong) &&
          (!IsShared || T.Block->HasPolled));
}

// Whether the accesses race, if their kinds allow that. After reading a flag, a
// thread needs a fence before it reads plainly; without one, the read may come
// from a stale cache.
__attribute__((noinline)) inline bool
races(OwnState &T, const NotedAccess &A, abi::BoundsPair Other, bool Writes) {
  const bool NeedsFence = state().Threads.IsStrict
                              ? !isStrong(A.Kind) || T.Lock
                              : !isStrong(A.Kind) && !Writes;
  return !isIdiom(T, A, __builtin_bit_cast(Record, Other),
                  isOnChipOrLocal(A.Address)) &&
         isConcurrent(T, Other, NeedsFence);
}

// One cell of the history, and the record of an access to it.
template <bool IsShared> class Cell {
public:
  CUDASAN_INLINE Cell(OwnState &T, const NotedAccess &A, int64_t Address,
                      Span Covers)
      : T(T), A(A) {
    // Arrays a power of two apart must not share cells.
    constexpr uint32_t Scatter = 648'064;
    const uint64_t Place = IsShared ? Address + T.SharedShift
                           : isOnChipOrLocal(Address)
                               ? placeInCluster(Address, A.owner())
                               : Address;
    const uint64_t Key = Covers == Byte ? Place : Place / sizeof(uint32_t);
    const uint32_t Page = Key >> History::IndexBits;
    Index = (uint32_t(Key) + Page * Scatter) % History::Cells;

    using OwnBits = CUDASAN_LOCAL abi::BoundsPair;
    Own = __builtin_bit_cast(
        Record,
        abi::BoundsPair(*(OwnBits *)(IsShared ? &T.InShared : &T.InGlobal)));
    Own.Tag += Page;
    Own.Covers = Covers;
    Own.Kind = uint8_t(A.Kind);
    Own.Site = uint64_t(A.Site) / sizeof(uint32_t);
    if (A.Kind == AccessKind::Offloaded) {
      Own.Value = A.Engine;
      setCount(Own, A.Count);
    }
  }

  // Unless it MayCall, it gives up and returns false where it would have to
  // wait or to look closer. A read can be recorded twice.
  template <bool MayCall> CUDASAN_INLINE bool read() {
    Record First = load(history().FirstReads);
    // Whatever races with a third warp's read races with one of the first two.
    if (IsShared && First.IsRepeated && isLikeOwn(First))
      return true;
    // An atomic and a read that come at once take different records, and each
    // then looks at the other. Block-scoped atomics must take turns.
    const bool Claims =
        !IsShared && isAtomic(Own) && !A.polls() && !mayConflict(First);
    const bool Locks = Claims && is(Own, AccessKind::BlockAtomic) && lock();
    if (Locks)
      First = load(history().FirstReads);
    // In global memory, an atomic is often neither the first nor the last.
    const Record Last = IsShared ? First : load(history().LastReads);
    // A thread's atomic and its read race with different accesses, so both stay
    // while there is room.
    const bool KeepsOwn = !IsShared && isOwn(First) && !mayConflict(Last) &&
                          isAtomic(First) != isAtomic(Own);
    // A thread that reads again must not push out the only other reader.
    const bool IsFirst =
        !KeepsOwn && (isOwn(First) || (Claims && !mayConflict(First)));
    if (!A.polls())
      storeWhole<!IsShared>(IsFirst ? history().FirstReads[Index]
                                    : history().LastReads[Index],
                            Own);
    if (Locks)
      unlockAfterRead();
    asm volatile("" ::: "memory");
    Record Write = load(history().Writes);
    while (Write.IsLocked) {
      if (!MayCall)
        return false;
      sleepNanoseconds(50);
      Write = loadWhole<true>(history().Writes[Index]);
    }
    // Each of the threads that wrote a value may read it back.
    if (mayConflict(Write) &&
        !(Write.IsRepeated && (!IsShared || T.MayKnowWriter))) {
      if (!MayCall)
        return false;
      check(Write);
    }

    if constexpr (!IsShared) {
      const Record Since =
          load(IsFirst ? history().LastReads : history().FirstReads);
      if (mayConflict(Last) && mayConflictAsRead(Last))
        check(Last);
      if (!mayConflict(First) && mayConflict(Since) && mayConflictAsRead(Since))
        check(Since);
    }
    if (!mayConflict(First)) {
      if (!A.polls() && !KeepsOwn)
        storeWhole<!IsShared>(history().FirstReads[Index], Own);
    } else if (mayConflictAsRead(First)) {
      if (!MayCall)
        return false;
      check(First);
    } else if (IsShared && isLikeOwn(First) &&
               (First.Thread ^ Own.Thread) >= WarpSize) {
      markRepeated(First);
    }
    return true;
  }

  CUDASAN_INLINE void write(uint8_t Value) {
    Own.Value = Value;
    // Lanes that write the bytes of one word would queue for its lock.
    if (Own.Covers != PartOfWord && !lock())
      return;
    const Record Last = loadWhole<true>(history().Writes[Index]);
    // A reader waits while the cell is locked, so none can slip past these.
    Record FirstRead = loadWhole<true>(history().FirstReads[Index]);
    Record LastRead = loadWhole<true>(history().LastReads[Index]);
    const bool Meets = mayConflict(Last) && !isOwnCopy(Last) &&
                       races(T, A, bitsOf(Last), /*Writes=*/true);
    // Two updates to one value are no harmless repeat: one of them is lost.
    Own.IsRepeated =
        hasSameValue(Last) && !Last.IsUpdate &&
        (Meets || (Last.IsRepeated && Last.Tag == Own.Tag &&
                   (Last.Serial != Own.Serial || Last.Epoch == Own.Epoch)));
    Own.IsUpdate = hasSameValue(Last) && Last.Tag == Own.Tag
                       ? Last.IsUpdate && isJustBefore(Last)
                       : isJustBefore(FirstRead) || isJustBefore(LastRead);
    // This unlocks it too.
    storeWhole<true>(history().Writes[Index], Own);
    if (Own.IsRepeated)
      return;
    if (Own.Covers == PartOfWord) {
      FirstRead = loadWhole<true>(history().FirstReads[Index]);
      LastRead = loadWhole<true>(history().LastReads[Index]);
    }
    if (Meets)
      reportRace(T, A.Address, A.Size, A.Kind, A.Site, A.Context, bitsOf(Last));
    if (mayConflict(LastRead))
      check(LastRead, /*Writes=*/true);
    if (!mayConflict(FirstRead))
      return;
    check(FirstRead, /*Writes=*/true);
    // The write now stands for that read, which would keep out later ones.
    if (Own.Covers != PartOfWord)
      storeWhole<true>(history().FirstReads[Index], Record{});
  }

private:
  static CUDASAN_GLOBAL History &history() {
    return IsShared ? threadScratch().Shared : threadScratch().Global;
  }
  static abi::BoundsPair bitsOf(Record R) {
    return __builtin_bit_cast(abi::BoundsPair, R);
  }
  static bool is(Record R, AccessKind Kind) { return R.Kind == uint8_t(Kind); }
  static bool isAtomic(Record R) {
    return device::isAtomic(AccessKind(R.Kind));
  }

  Record load(CUDASAN_GLOBAL Record *Records) const {
    return loadWhole<!IsShared>(Records[Index]);
  }

  // Whether only the thread and the site tell it from this access.
  CUDASAN_INLINE bool isLikeOwn(Record R) const {
    return R.Tag == Own.Tag && R.Serial == Own.Serial && R.Epoch == Own.Epoch &&
           R.Stamp == Own.Stamp && R.Covers == Own.Covers &&
           R.Kind == Own.Kind && A.Kind != AccessKind::Offloaded;
  }

  CUDASAN_INLINE bool isOwn(Record R) const {
    return R.Tag == Own.Tag && R.Serial == Own.Serial &&
           R.Thread == Own.Thread && R.Covers == Own.Covers;
  }

  // Whether this thread made the access, and has not synchronized since.
  CUDASAN_INLINE bool isJustBefore(Record R) const {
    return isOwn(R) && R.Epoch == Own.Epoch && R.Stamp == Own.Stamp &&
           R.Clock == Own.Clock && !isAtomic(R);
  }

  void markRepeated(Record First) {
    First.IsRepeated = true;
    storeWhole(history().FirstReads[Index], First);
  }

  // Parts of one word are compared in the cells of their bytes.
  bool overlaps(Record R) const {
    if (Own.Covers == Word)
      return R.Covers == Word || R.Covers == PartOfWord;
    return R.Covers == (Own.Covers == Byte ? Byte : Word);
  }

  // What can be told from the two records alone.
  CUDASAN_INLINE bool mayConflict(Record R) const {
    if (R.Tag != Own.Tag || !overlaps(R))
      return false;
    if (R.Serial != Own.Serial)
      return !IsShared;
    if (IsShared && (is(R, AccessKind::Async) || is(R, AccessKind::Offloaded)))
      return true;
    return R.Epoch == Own.Epoch && R.Thread != Own.Thread;
  }

  // The history has atomics among the reads. A poll may be a mere load.
  CUDASAN_INLINE bool mayConflictAsRead(Record R) const {
    if (isAtomic(R) && isAtomic(Own))
      return !IsShared && (is(R, AccessKind::BlockAtomic) ||
                           is(Own, AccessKind::BlockAtomic));
    return !A.polls() && isAtomic(R) != isAtomic(Own);
  }

  bool isOwnCopy(Record R) const {
    return is(R, AccessKind::Async) && is(Own, AccessKind::Async) &&
           R.Thread == Own.Thread;
  }

  // What a copy writes is unknown, so it may be the same.
  bool hasSameValue(Record R) const {
    const bool AreCopies = is(R, AccessKind::Async);
    return !state().Threads.ReportsSameValues && R.Covers == Own.Covers &&
           !is(R, AccessKind::Offloaded) && !is(Own, AccessKind::Offloaded) &&
           AreCopies == is(Own, AccessKind::Async) &&
           (AreCopies || R.Value == Own.Value);
  }

  CUDASAN_GLOBAL uint32_t &lockWord() const {
    return *(CUDASAN_GLOBAL uint32_t *)&history().Writes[Index];
  }

  void unlockAfterRead() {
    storeWhole<true>(history().LastReads[Index], Own);
    __nvvm_membar_gl();
    clearBits(lockWord(), 1U);
  }

  // Returns false if a crowd is writing this value, and has said so already.
  bool lock() {
    while (setBits(lockWord(), 1U) & 1) {
      const Record Last = loadWhole<true>(history().Writes[Index]);
      if (Last.IsRepeated && mayConflict(Last) && hasSameValue(Last))
        return false;
      sleepNanoseconds(50);
    }
    return true;
  }

  CUDASAN_INLINE void check(Record R, bool Writes = false) {
    if (races(T, A, bitsOf(R), Writes))
      reportRace(T, A.Address, A.Size, A.Kind, A.Site, A.Context, bitsOf(R));
  }

  OwnState &T;
  const NotedAccess &A;
  uint32_t Index;
  Record Own;
};

// Words that differ by less than 144 get different hashes.
inline uint8_t hashValue(const uint8_t *Bytes, Span Covers) {
  if (Covers != Word)
    return *Bytes;
  uint32_t Value = 0;
  if (uint64_t(Bytes) % sizeof Value == 0)
    Value = *reinterpret_cast<const uint32_t *>(Bytes);
  else
    __builtin_memcpy(&Value, Bytes, sizeof Value);
  return Value * 0x9E3779B1U >> 24;
}

template <bool IsShared, bool Writes>
CUDASAN_INLINE inline void noteSpan(OwnState &T, const NotedAccess &A,
                                    const uint8_t *Bytes, uint32_t Offset,
                                    Span Covers) {
  Cell<IsShared> Here(T, A, A.Address + Offset, Covers);
  if constexpr (Writes)
    Here.write(A.Kind == AccessKind::Offloaded ? A.Engine
               : A.Kind == AccessKind::Async
                   ? T.CopyGroups
                   : hashValue(Bytes + Offset, Covers));
  else
    Here.template read</*MayCall=*/true>();
}

template <bool IsShared, bool Writes>
CUDASAN_INLINE inline void noteIn(OwnState &T, const NotedAccess &A,
                                  const uint8_t *Bytes) {
  if ((uint32_t(A.Address) | A.Size) % 4 == 0) {
#pragma nounroll
    for (uint32_t Done = 0; Done < A.Size; Done += 4)
      noteSpan<IsShared, Writes>(T, A, Bytes, Done, Word);
    return;
  }
  bool IsInWord = false;
#pragma nounroll
  for (uint32_t Done = 0; Done < A.Size;) {
    const uint32_t InWord = uint32_t(A.Address + Done) % 4;
    const bool IsWhole = InWord == 0 && A.Size - Done >= 4;
    const Span Covers = IsWhole ? Word : IsInWord ? Byte : PartOfWord;
    noteSpan<IsShared, Writes>(T, A, Bytes, Done, Covers);
    IsInWord = Covers == PartOfWord || (Covers == Byte && InWord != 3);
    Done += Covers == Word ? 4 : Covers == Byte;
  }
}

template <bool Writes>
CUDASAN_INLINE inline void note(OwnState &T, const NotedAccess &A,
                                const uint8_t *Bytes) {
  const auto *Pointer = reinterpret_cast<const void *>(A.Address);
  const bool IsShared = __nvvm_isspacep_shared(Pointer);
  T.HasUsedLock |= !A.polls();
  const bool MayBeOfFlag = A.polls()
                               ? !isAtomic(A.Kind)
                               : !IsShared && A.Kind == AccessKind::Volatile;
  if (!Writes && MayBeOfFlag && !state().Threads.IsStrict)
    return;
  if (IsShared && !(A.Use & abi::IsMapped)) {
    if constexpr (Writes) {
      if (A.Kind == AccessKind::Async && T.CopyGroups >= MaxCopyGroup)
        return;
      T.MayKnowWriter = true;
    }
    noteIn<true, Writes>(T, A, Bytes);
  }
  if (IsShared ? A.owner() : __nvvm_isspacep_global(Pointer))
    noteIn<false, Writes>(T, A, Bytes);
}

// One thread would take milliseconds to record a whole tile. It records the
// first word and the ends of equal parts, where wgmma's reads are recorded too.
template <bool Writes>
CUDASAN_INLINE inline void noteOffloaded(OwnState &T, const NotedAccess &A) {
  constexpr uint32_t MostParts = 64;
  if (!isOnChipOrLocal(A.Address) || A.Address % 4 != 0)
    return;
  T.Block->UsesEngines = true;
  const int32_t Step = greatest(A.Size / 4 / MostParts, 1U) * 4;
#pragma nounroll
  for (auto Offset = int32_t(A.Size & -4) - 4; Offset >= 0;
       Offset = Offset && Offset < Step ? 0 : Offset - Step)
    noteSpan<true, Writes>(T, A, nullptr, Offset, Word);
}

} // namespace cudasan::device

#endif // CUDASAN_DEVICE_THREAD_ACCESSES_H
