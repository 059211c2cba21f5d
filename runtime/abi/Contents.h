// How cuda-uninit tells written memory from unwritten.
//
// Fresh memory is filled with a poison pattern, so a value that differs from it
// has been written. Only a value that matches needs more: a mark says that the
// program itself wrote the pattern there.

#ifndef CUDASAN_ABI_CONTENTS_H
#define CUDASAN_ABI_CONTENTS_H

#include "runtime/abi/Descriptors.h"
#include "runtime/abi/Shadow.h"

namespace cudasan::abi {

// A NaN as a half, bfloat16, float or double. Its halves differ, so that no
// fill with one byte or one half can produce it.
constexpr uint32_t Poison = 0x7FF57FE5;

// The bytes of the pattern from Address to the end of its word.
constexpr uint32_t poisonAt(uint64_t Address) {
  return Poison >> Address % 4 * 8;
}

// A store is marked only if a whole word of it matches, or all of a narrower
// one. So the store width of some memory, the widest store that it may have
// had, is the least that must match there.
enum class StoreWidth : uint8_t {
  Byte = 1,
  Half = 2,
  Word = 4,
  // Some writer leaves no marks, and a word may match by chance.
  Unseen = 8,
  // Nothing there is reported. Only sites have it.
  Ignored = 16,
};

constexpr StoreWidth wider(StoreWidth A, StoreWidth B) { return A < B ? B : A; }

// A second table, shaped like the shadow, leads to each allocation's marks: a
// bit for each byte of its footprint. Begin is a multiple of GranuleSize.
constexpr ShadowEntry marksEntry(uint64_t Marks, uint64_t Begin, StoreWidth G) {
  return {int64_t(Marks), int64_t(Begin | uint64_t(G))};
}

// This lies just before an allocation's marks. A scan that finds no unwritten
// byte sets all the marks, which saturates them. No test of the allocation can
// then find anything, until a mark is cleared.
struct alignas(16) MarksHeader {
  static constexpr uint32_t Saturated = ~0U;

  // Zero, Saturated, or the number of a scan that has found nothing so far.
  uint32_t State;
  // Where the last scan found an unwritten byte. The next looks there first.
  uint64_t UnwrittenOffset;
};

enum class ValueKind : uint8_t {
  // Of a struct, or of an integer that may be a piece of one.
  Load,
  ScalarLoad,
  // Of the word around a bit-field.
  BitField,
  // The memory no longer holds what was read.
  Atomic,
  // The same, for an atomic that only sets or clears bits.
  BitAtomic,
  // Of a local that lives in registers. It has no address.
  Register,
  // A library's store, which is never a use.
  Copy,
  // The user's stores. Each is a use if it takes a value that was computed from
  // an unwritten one off the chip. Only the second makes new data.
  UserCopy,
  UserStore,
};

constexpr bool isAtomic(ValueKind Kind) {
  return Kind == ValueKind::Atomic || Kind == ValueKind::BitAtomic;
}

// One of a run of loads or stores at constant offsets from the same address.
// Each Unit bytes of it are tested on their own.
struct ValueSite {
  Ref<Location> Where;
  // Set if the compiler knows the variable.
  Ref<Object> Variable;
  // Zero for the dynamic shared memory.
  uint32_t VariableSize;
  // From the run's address, or for a register from the variable's start.
  int32_t Offset;
  uint16_t Size;
  uint8_t Unit;
  // The flag of a load's first unit; those of the others follow.
  uint8_t FirstFlag;
  ValueKind Kind;
  // Applies if the address is in shared or local memory.
  StoreWidth OnChipStoreWidth;
  uint16_t IsLast : 1;
  // The function's index in ContentsScratch::HasReadPoisonOnChip.
  uint16_t FunctionSlot : 15;
};
static_assert(sizeof(ValueSite) == 24);

// A value's flags have a bit for each unwritten read that it depends on, and
// may have this one if it has been computed from them.
constexpr unsigned ComputedFlag = 31;

// Goes with the bits for a store's unwritten units if those may differ from the
// poison. The runtime then puts it in their place, so the pass must let no
// later store reach them first.
constexpr uint32_t RestoresPoison = 1U << 31;

// A flag and the thread lead to this record of the read, and so does an address
// where its value was stored.
struct UnwrittenRead {
  // Of the key and the other fields, since threads may overwrite each other.
  uint64_t Checksum;
  // Null if the next read of the stored value is the one to report.
  const ValueSite *Site;
  // The innermost call in the user's code that led to the site, if any.
  const Location *Caller;
  // Of the unwritten unit, which is Offset bytes into the load.
  int64_t Address;
  ListedObject Variable;
  uint32_t Offset;
  uint16_t ThreadInBlock;
  // Set once the value has been computed with and stored on the chip.
  uint16_t IsComputed;
};

// In device memory, and zero at first. The host writes only LeastStoreWidth and
// HasPoisonData.
struct ContentsScratch {
  static constexpr uint32_t OnChipSlots = 1U << 16;
  static constexpr uint32_t ReadSlots = 1U << 14;
  static constexpr uint32_t ByteSlots = 1U << 12;
  static constexpr uint32_t FunctionSlots = 1U << 12;

  // A StoreWidth that applies to every allocation and heap block.
  uint32_t LeastStoreWidth;
  // The program has written the pattern more often than chance would. Unseen
  // writers may have copied that, so their memory is no longer judged.
  uint32_t HasPoisonData;
  // For each word of shared and local memory, the latest launch in which some
  // thread wrote the pattern there.
  uint32_t OnChipMarks[OnChipSlots];
  // Hashes of bytes that matched when they were read, in memory whose store
  // width is Unseen.
  uint32_t MatchedBytes[ByteSlots];
  // By a hash of its name, whether a function has ever read the poison from
  // shared or local memory, even as data or with no use.
  uint8_t HasReadPoisonOnChip[FunctionSlots];
  // The second table is for addresses in shared memory, whose records wait
  // longer.
  UnwrittenRead Reads[2][ReadSlots];
};

// Scratch is null until the host binds a module that has these checks.
struct ContentsState {
  ShadowRoot Marks;
  ContentsScratch *Scratch;
};

// Where the tensor maps are through which a kernel writes global memory. Such a
// write leaves no marks.
enum class MapsForStores : uint8_t { None, InParameters, Anywhere };

struct StoreKinds {
  StoreWidth Widest = StoreWidth::Byte;
  // Some store always leaves the poison, as in a struct's padding. It has no
  // test, so it would clear no saturated mark.
  bool LeavesPoison = false;
};

// The pass defines this for each kernel, under KernelStoresPrefix and the
// kernel's symbol. A StoreKinds for each parameter follows it: that of the
// stores through any pointer in the parameter.
struct KernelStores {
  // Of the stores through other pointers.
  StoreKinds Elsewhere;
  // Whether it may leave an address in memory, for another kernel to follow.
  bool StoresPointers;
  MapsForStores Maps = MapsForStores::None;
};

// Work that the host adds to a stream, on rows of Width bytes.
struct MarkTask {
  enum class Action : uint32_t {
    // After a copy from From, or from written bytes if its address is 0.
    FollowCopy,
    // Whatever the bytes hold, now or later.
    MarkWritten,
    // This fills the bytes with poison.
    MarkUnwritten,
    // The same for whole words, with no change to their marks.
    Poison,
    // The rest work on a whole allocation. Its size is To's RowPitch, and From
    // is its MarksHeader. A scan takes the first three, in a row.
    BeginScan,
    Scan,
    EndScan,
    // Clears the marks of the bytes that do not match the poison.
    Desaturate,
  };
  struct Side {
    uint64_t Address, RowPitch, LayerPitch;
  };

  ContentsState State;
  Action What;
  Side To, From;
  uint64_t Width, Rows, Layers;
  uint32_t ScanNumber = 0;
};

// What <cudasan/cudasan.h> asks of a range.
enum class RangeRequest : uint32_t {
  MarkWritten,
  MarkUnwritten,
  AssertWritten
};

} // namespace cudasan::abi

#endif // CUDASAN_ABI_CONTENTS_H
