// The marks of every kind of memory that a thread can reach (see
// runtime/abi/Contents.h).

#ifndef CUDASAN_DEVICE_ALLMARKS_H
#define CUDASAN_DEVICE_ALLMARKS_H

#include "runtime/common/Marks.h"
#include "runtime/device/Heap.h"

namespace cudasan::device {

inline const abi::ContentsState &contents() { return state().Contents; }

inline CUDASAN_GLOBAL volatile abi::ContentsScratch &contentsScratch() {
  return *asGlobal<volatile abi::ContentsScratch>(contents().Scratch);
}

inline bool isFollowed(uint64_t Address) {
  return Address >= abi::NullPageSize && contents().Scratch;
}

// One word for each of the table's entries, which they follow.
inline uint64_t *heapMarkWords() {
  return reinterpret_cast<uint64_t *>(scratch().Heap.Entries +
                                      scratch().Heap.EntryCount);
}

inline Marks findHeapMarks(int64_t Address) {
  if (!findHeapBlock(Address))
    return {};
  uint64_t *Both = heapMarkWords() +
                   abi::HeapTable::indexOf(Address, scratch().Heap.EntryCount);
  return {reinterpret_cast<uint32_t *>(Both) + uint64_t(Address) / 32 % 2,
          abi::wider(abi::StoreWidth::Word,
                     abi::StoreWidth(contentsScratch().LeastStoreWidth))};
}

CUDASAN_COLD inline Marks findGlobalMarks(int64_t Address) {
  const Marks Found = findMarks<FreshReader>(contents(), Address);
  return Found.Word ? Found : findHeapMarks(Address);
}

// Shared and local memory are marked by word, for all threads of a launch at
// once. A slot keeps the latest launch, so it never needs clearing, and one
// that two launches or words share can only hide a bug.
inline CUDASAN_GLOBAL volatile uint32_t &onChipSlot(uint64_t Address) {
  return contentsScratch()
      .OnChipMarks[Address / 4 % abi::ContentsScratch::OnChipSlots];
}

inline uint32_t launchNumber() { return __nvvm_read_ptx_sreg_gridid() + 1; }

inline bool isMarkedOnChip(uint64_t Address) {
  return onChipSlot(Address) >= launchNumber();
}

// Whether one of the bytes matches the poison and has no mark. For a load, the
// evidence must also be wide enough. One byte in 256 comes here, so this calls
// nothing, and reads through the cache. It has no volatile access either, at
// which ptxas would let the warp's other lanes run ahead.
template <bool IsLoad>
CUDASAN_INLINE bool hasUnmarkedByte(uint64_t Address, uint32_t Size,
                                    abi::StoreWidth OnChipStoreWidth) {
  if (!isFollowed(Address))
    return false;
  const CUDASAN_GLOBAL abi::ContentsScratch &Scratch =
      *asGlobal(contents().Scratch);
#pragma nounroll
  for (; Size; --Size, ++Address) {
    const uint32_t Differences =
        *reinterpret_cast<const uint32_t *>(Address & -uint64_t(4)) ^
        abi::Poison;
    if (uint8_t(Differences >> Address % 4 * 8))
      continue;
    Marks M = {nullptr, OnChipStoreWidth};
    bool IsMarked = false;
    if (isOnChipOrLocal(Address)) {
      IsMarked = loadPastCache(onChipSlot(Address)) >= launchNumber();
    } else {
      M = marksIn(abi::findEntry<CachedReader>(contents().Marks, Address),
                  Address, abi::StoreWidth(Scratch.LeastStoreWidth));
      IsMarked = M.Word && (*asGlobal(M.Word) & Marks::bitsOf(Address, 1));
    }
    if (!IsMarked &&
        (!IsLoad || M.StoreWidth < abi::StoreWidth::Word || !Differences))
      return true;
  }
  return false;
}

// It can be judged, and reading around it cannot fault.
inline bool hasMarks(int64_t Address) {
  return isOnChipOrLocal(Address) || findGlobalMarks(Address).Word;
}

// Returns whether the program has now written more poison than chance would.
CUDASAN_COLD inline bool mark(int64_t Address, uint32_t Size) {
  bool IsDeliberate = false;
  if (isOnChipOrLocal(Address)) {
    if (isMarkedOnChip(Address))
      return false;
    __atomic_fetch_max(asGeneric<uint32_t>(&onChipSlot(Address)),
                       launchNumber(), __ATOMIC_RELAXED);
    IsDeliberate = Size == 4 && onChipSlot(Address ^ 4) == launchNumber();
  } else if (const Marks M = findGlobalMarks(Address); M.Word) {
    IsDeliberate = M.set(Address, Size);
  }
  // A barrier orders only the block's own view of memory.
  __nvvm_membar_gl();
  return IsDeliberate;
}

inline abi::StoreWidth storeWidthAt(int64_t Address,
                                    abi::StoreWidth OnChipStoreWidth) {
  return isOnChipOrLocal(Address) ? OnChipStoreWidth
                                  : findGlobalMarks(Address).StoreWidth;
}

// For poison that a copy to [Begin, End) has brought. The rest of a unit that
// it only partly covers may match by chance, so that part counts as written.
CUDASAN_COLD inline void keepUnwritten(int64_t Address, uint32_t Size,
                                       int64_t Begin, int64_t End,
                                       abi::StoreWidth OnChipStoreWidth) {
  const abi::StoreWidth G = storeWidthAt(Address, OnChipStoreWidth);
  const int64_t Unit =
      G == abi::StoreWidth::Ignored ? Size : evidenceSize(Size, G);
  const int64_t First = Address & -Unit;
  if (First < Begin || End < First + Unit)
    mark(Address, Size);
  else if (const Marks M = findGlobalMarks(Address); M.Word)
    M.clear(Address, Size);
}

// Whether nothing but the memory's present value says that it is written.
CUDASAN_COLD inline bool lacksMark(int64_t Address, uint32_t Size,
                                   abi::StoreWidth OnChipStoreWidth) {
  if (isOnChipOrLocal(Address))
    return OnChipStoreWidth != abi::StoreWidth::Ignored &&
           !isMarkedOnChip(Address);
  const Marks M = findGlobalMarks(Address);
  return M.Word && !M.hasAny(Address, Size) &&
         (M.StoreWidth != abi::StoreWidth::Unseen ||
          !contentsScratch().HasPoisonData);
}

CUDASAN_COLD inline bool isUnwrittenAt(int64_t Address, uint32_t Size, Shape Of,
                                       abi::StoreWidth OnChipStoreWidth) {
  uint32_t NoMarks = 0;
  Marks M = {&NoMarks, OnChipStoreWidth};
  // The look at the neighbours must not leave a block's shared memory, which
  // comes in larger units than this.
  uint64_t Reach = 64;
  if (!isOnChipOrLocal(Address)) {
    M = findGlobalMarks(Address);
    Reach = abi::GranuleSize;
  } else if (!lacksMark(Address, Size, OnChipStoreWidth)) {
    return false;
  }
  const uint64_t Begin = Address & -Reach;
  return isUnwritten(Address, Size, Of, M,
                     M.StoreWidth == abi::StoreWidth::Unseen &&
                         contentsScratch().HasPoisonData,
                     Begin, Begin + Reach);
}

// Calls Visit(Address, Size) with each aligned word of the range that has
// marks, and each byte at its edges.
template <class Visitor>
CUDASAN_INLINE inline void forEachMarked(int64_t At, uint64_t Left,
                                         Visitor Visit) {
  bool HasMarks = Left && hasMarks(At);
#pragma nounroll
  while (Left) {
    const uint32_t Size = At % 4 == 0 && Left >= 4 ? 4 : 1;
    if (HasMarks)
      Visit(At, Size);
    At += Size;
    Left -= Size;
    if (At % abi::GranuleSize == 0)
      HasMarks = hasMarks(At);
  }
}

inline void fillWithPoison(int64_t Address, uint32_t Size) {
  if (Size == 4) {
    *reinterpret_cast<volatile uint32_t *>(Address) = abi::Poison;
    return;
  }
#pragma nounroll
  for (; Size; --Size, ++Address)
    *reinterpret_cast<volatile uint8_t *>(Address) = abi::poisonAt(Address);
}

inline void markWritten(int64_t Begin, uint64_t Size) {
  forEachMarked(Begin, Size, mark);
}

// Returns how many bytes it has made unwritten: none unless the range is a
// whole block of the heap, and else all but the last few.
inline uint64_t poisonHeapBlock(int64_t Begin, uint64_t Size) {
  using Chunk = uint32_t __attribute__((vector_size(ChunkSize)));
  const abi::ShadowEntry Block = findHeapEntry(Begin);
  if (Begin % ChunkSize != 0 || Block.Begin != Begin ||
      Block.End != Begin + int64_t(Size))
    return 0;
  auto *Words = asGlobal<volatile uint64_t>(heapMarkWords());
  forEachHeapGranule(Begin, Block.End,
                     [Words](uint32_t Index) { Words[Index] = 0; });
  Size &= -ChunkSize;
#pragma nounroll
  for (uint64_t Done = 0; Done < Size; Done += ChunkSize)
    *reinterpret_cast<Chunk *>(Begin + Done) = Chunk{} + abi::Poison;
  return Size;
}

inline void markUnwritten(int64_t Begin, uint64_t Size) {
  const uint64_t Done = poisonHeapBlock(Begin, Size);
  Begin += int64_t(Done);
  Size -= Done;
  Marks M = {};
  forEachMarked(Begin, Size, [&](int64_t At, uint32_t Bytes) {
    fillWithPoison(At, Bytes);
    if ((At == Begin || At % 32 == 0) && !isOnChipOrLocal(At))
      M = findGlobalMarks(At);
    if (Bytes == 1)
      keepUnwritten(At, 1, Begin, Begin + int64_t(Size), abi::StoreWidth::Word);
    else if (M.Word)
      M.clear(At, Bytes);
  });
}

inline void followCopy(int64_t To, int64_t From, uint64_t Size,
                       abi::StoreWidth ToWidth, abi::StoreWidth FromWidth) {
  forEachMarked(To, Size, [&](int64_t At, uint32_t Bytes) {
#pragma nounroll
    for (; Bytes; --Bytes, ++At) {
      // A half that is passed by value often changes its place in the word.
      const bool MayBeShifted =
          From && (From - To) % 4 != 0 && isLocal(To) &&
          (From + int64_t(Size) <= To || To + int64_t(Size) <= From);
      if (!MayBeShifted && !holdsPoison(At, 1))
        continue;
      if (From &&
          isUnwrittenAt(From + (At - To), 1, Shape::Unknown, FromWidth)) {
        fillWithPoison(At, 1);
        keepUnwritten(At, 1, To, To + int64_t(Size), ToWidth);
      } else if (holdsPoison(At, 1)) {
        mark(At, 1);
      }
    }
  });
}

} // namespace cudasan::device

#endif // CUDASAN_DEVICE_ALLMARKS_H
