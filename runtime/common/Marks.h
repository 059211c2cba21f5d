// Judges whether bytes are unwritten, and keeps the marks of allocations (see
// runtime/abi/Contents.h).
//
// This file uses no device operation, so that the host can run it too.

#ifndef CUDASAN_COMMON_MARKS_H
#define CUDASAN_COMMON_MARKS_H

#include "runtime/abi/Contents.h"

namespace cudasan::device {

// Size is 1, 2 or 4 here and below, and Address a multiple of it. The word
// around Address is always readable.
inline bool holdsPoison(uint64_t Address, uint32_t Size) {
  const uint32_t Word =
      *reinterpret_cast<const volatile uint32_t *>(Address & -uint64_t(4));
  return (Word ^ abi::Poison) >> Address % 4 * 8 << (32 - Size * 8) == 0;
}

// A thread of a task takes this many bytes at a time, which one load can read.
constexpr uint64_t ChunkSize = 16;

// A bit for each byte of the word that matches the poison.
constexpr uint32_t matchesIn(uint32_t Word) {
  const uint32_t Differences = Word ^ abi::Poison;
  const uint32_t TopOfZeros =
      ~(((Differences & 0x7F7F7F7F) + 0x7F7F7F7F) | Differences) & 0x80808080;
  return TopOfZeros * 0x00204081 >> 28;
}

// The same for a chunk.
inline uint32_t matchingBytes(uint64_t Chunk) {
  using Words = uint32_t __attribute__((vector_size(ChunkSize), may_alias));
  const Words All = *reinterpret_cast<const volatile Words *>(Chunk);
  return matchesIn(All[0]) | matchesIn(All[1]) << 4 | matchesIn(All[2]) << 8 |
         matchesIn(All[3]) << 12;
}

// Of the bits for a chunk's bytes, the first of each aligned unit that has all
// of its bits set. Unit is 1, 2 or 4.
constexpr uint32_t wholeUnits(uint32_t Bytes, uint32_t Unit) {
  const uint32_t Halves = Bytes & Bytes >> 1 & 0x5555;
  if (Unit < 4)
    return Unit == 1 ? Bytes : Halves;
  return Halves & Halves >> 2 & 0x1111;
}

// One word in four billion matches by chance. So a second must match too: the
// next on either side, or a lone one as in an array of structs. It is sought in
// the granule, as far as that lies in [Begin, End).
inline bool hasWitness(uint64_t Word, uint64_t Begin, uint64_t End) {
  const uint64_t Granule = Word & -abi::GranuleSize;
  Begin = Begin < Granule ? Granule : (Begin + 3) & -uint64_t(4);
  End = End < Granule + abi::GranuleSize ? End : Granule + abi::GranuleSize;
  if (Word + 8 <= End && holdsPoison(Word + 4, 4))
    return true;
  uint32_t Run = 0;
  for (uint64_t At = Begin;; At += 4) {
    if (At == Word || (At + 4 <= End && holdsPoison(At, 4))) {
      ++Run;
      continue;
    }
    if (Word < At && Word >= At - uint64_t(4) * Run ? Run > 1 : Run == 1)
      return true;
    if (At + 4 > End)
      return false;
    Run = 0;
  }
}

// A word may be one written byte and padding, and then one in 256 matches. But
// padding is short, and lies beside data.
inline bool isDeepInRun(uint64_t Word, uint64_t Begin, uint64_t End) {
  constexpr uint64_t LongestPadding = 16;
  if (Word % abi::GranuleSize < LongestPadding || Word - LongestPadding < Begin)
    return false;
  for (uint64_t At = Word - LongestPadding; At <= Word + LongestPadding;) {
    if (!holdsPoison(At, 4))
      return false;
    At += 4;
    if (At >= End || At % abi::GranuleSize == 0)
      break;
  }
  return true;
}

// Whether all of the bytes are one value, and so were written together if at
// all.
enum class Shape : bool { Unknown, Scalar };

// The number of bytes around an access that must be unwritten for it to count.
inline uint32_t evidenceSize(uint32_t Size, abi::StoreWidth G) {
  const uint32_t Least = G == abi::StoreWidth::Unseen ? 4 : uint32_t(G);
  return Size < Least ? Least : Size;
}

// The marks of the 32 bytes around an address. Word is null if it has none.
struct Marks {
  uint32_t *Word = nullptr;
  abi::StoreWidth StoreWidth = abi::StoreWidth::Word;
  // Null unless the marks are an allocation's.
  volatile abi::MarksHeader *Header = nullptr;

  static uint32_t bitsOf(uint64_t Address, uint32_t Size) {
    return ((1U << Size) - 1) << Address % 32;
  }

  bool hasAny(uint64_t Address, uint32_t Size) const {
    return *static_cast<volatile uint32_t *>(Word) & bitsOf(Address, Size);
  }

  // Returns whether this has marked the second of two whole words.
  bool set(uint64_t Address, uint32_t Size) const {
    const uint32_t Bits = bitsOf(Address, Size);
    if ((*static_cast<volatile uint32_t *>(Word) & Bits) == Bits)
      return false;
    const uint32_t All = __atomic_fetch_or(Word, Bits, __ATOMIC_RELAXED) | Bits;
    const uint32_t Whole = All & All >> 1 & All >> 2 & All >> 3 & 0x11111111;
    return Whole & (Whole - 1);
  }

  void clear(uint64_t Address, uint32_t Size) const {
    if (hasAny(Address, Size))
      __atomic_fetch_and(Word, ~bitsOf(Address, Size), __ATOMIC_RELAXED);
    if (Header && Header->State)
      Header->State = 0;
  }
};

// It sees what the host wrote after the kernel started.
struct VolatileReader {
  static const abi::ShadowEntry *
  read(const abi::ShadowEntry *const volatile *Word) {
    return *Word;
  }
  static abi::ShadowEntry read(const abi::ShadowEntry *Entry) {
    using Pair = int64_t __attribute__((vector_size(16)));
    const Pair Both = *reinterpret_cast<const volatile Pair *>(Entry);
    return {Both[0], Both[1]};
  }
};

// It is quicker, and sees what the host wrote before the kernel started.
struct PlainReader {
  template <class T> static T read(const T *Word) { return *Word; }
};

inline volatile abi::ContentsScratch &scratchOf(const abi::ContentsState &S) {
  return *S.Scratch;
}

inline Marks marksIn(abi::ShadowEntry Entry, uint64_t Address,
                     abi::StoreWidth Least) {
  if (Entry.End == 0)
    return {};
  const uint64_t Begin = Entry.End & -abi::GranuleSize;
  return {reinterpret_cast<uint32_t *>(Entry.Begin) + (Address - Begin) / 32,
          abi::wider(abi::StoreWidth(Entry.End - Begin), Least),
          reinterpret_cast<abi::MarksHeader *>(Entry.Begin) - 1};
}

template <class Reader = VolatileReader>
Marks findMarks(const abi::ContentsState &State, uint64_t Address) {
  return marksIn(abi::findEntry<Reader>(State.Marks, Address), Address,
                 abi::StoreWidth(scratchOf(State).LeastStoreWidth));
}

// Begin and End limit the look at the neighbours.
inline bool isUnwritten(uint64_t Address, uint32_t Size, Shape Of, Marks M,
                        bool HasPoisonData, uint64_t Begin = 0,
                        uint64_t End = UINT64_MAX) {
  const bool IsScalarWord = Size == 4 && Of == Shape::Scalar;
  Size = evidenceSize(Size, M.StoreWidth);
  Address &= -uint64_t(Size);
  if (!M.Word || !holdsPoison(Address, Size) || M.hasAny(Address, Size))
    return false;
  if (M.StoreWidth != abi::StoreWidth::Unseen)
    return true;
  return !HasPoisonData && (IsScalarWord ? hasWitness(Address, Begin, End)
                                         : isDeepInRun(Address, Begin, End));
}

} // namespace cudasan::device

#endif // CUDASAN_COMMON_MARKS_H
