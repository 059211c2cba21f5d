// Tracks the blocks of the device heap (see runtime/abi/Heap.h).

#ifndef CUDASAN_DEVICE_HEAP_H
#define CUDASAN_DEVICE_HEAP_H

#include "runtime/device/Objects.h"

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.
extern "C" {
void *malloc(__SIZE_TYPE__ Size);
void *__nv_aligned_device_malloc(__SIZE_TYPE__ Size, __SIZE_TYPE__ Alignment);
void free(void *Pointer);
}
// NOLINTEND(readability-identifier-naming)

namespace cudasan::device {

using HeapSlot = CUDASAN_GLOBAL volatile abi::HeapEntry;

inline bool hasHeapTable() {
  return state().DeviceScratch && scratch().Heap.EntryCount != 0;
}

inline HeapSlot &heapSlot(int64_t Address) {
  return asGlobal<volatile abi::HeapEntry>(
      scratch().Heap.Entries)[abi::HeapTable::indexOf(
      Address, scratch().Heap.EntryCount)];
}

inline int64_t magnitude(int64_t End) { return End < 0 ? -End : End; }

// The first entry of the block that shares a granule with Address, if any.
CUDASAN_COLD inline HeapSlot *findHeapBlock(int64_t Address) {
  if (!hasHeapTable())
    return nullptr;
  const int64_t Begin = heapSlot(Address).Bounds.Begin;
  HeapSlot &First = heapSlot(Begin);
  const int64_t Granule = Address >> abi::HeapGranuleShift;
  const int64_t End = magnitude(First.Bounds.End);
  if (End == 0 || First.Bounds.Begin != Begin ||
      Granule < Begin >> abi::HeapGranuleShift ||
      Granule > End >> abi::HeapGranuleShift)
    return nullptr;
  return &First;
}

inline abi::ShadowEntry findHeapEntry(int64_t Address) {
  HeapSlot *Block = findHeapBlock(Address);
  if (!Block)
    return {};
  return {Block->Bounds.Begin, Block->Bounds.End};
}

// Visits the index of each entry from Begin's to Last's. One thread does a
// whole block, so the loop waits for no load.
template <class Visitor>
CUDASAN_INLINE void forEachHeapGranule(int64_t Begin, int64_t Last,
                                       Visitor Visit) {
  const uint32_t Count = scratch().Heap.EntryCount;
  uint32_t Index = abi::HeapTable::indexOf(Begin, Count);
#pragma nounroll
  for (uint32_t Left = (Last >> abi::HeapGranuleShift) -
                       (Begin >> abi::HeapGranuleShift) + 1;
       Left; --Left, Begin += abi::HeapGranuleSize) {
    Visit(Index);
    // indexOf keeps 32 bits of a granule's number.
    const bool Wraps = uint32_t(Begin >> abi::HeapGranuleShift) == UINT32_MAX;
    Index = Wraps || Index + 1 == Count ? 0 : Index + 1;
  }
}

inline void addHeapBlock(int64_t Begin, uint64_t Size,
                         const abi::Location *Where) {
  const int64_t End = Begin + int64_t(Size);
  HeapSlot &First = heapSlot(Begin);
  First.Allocated = Where;
  First.Bounds.End = End;
  auto *Entries = asGlobal<volatile abi::HeapEntry>(scratch().Heap.Entries);
  forEachHeapGranule(
      Begin, End, [&](uint32_t Index) { Entries[Index].Bounds.Begin = Begin; });
}

// Of two threads that free a block at once, only one succeeds.
inline bool markFreed(HeapSlot &Block) {
  const int64_t End = Block.Bounds.End;
  return End > 0 &&
         __nvvm_atom_cas_gen_ll(asGeneric<long long>(&Block.Bounds.End), End,
                                -End) == End;
}

inline void chargeQuarantine(HeapSlot &Block, int Sign) {
  const int64_t Footprint =
      -Block.Bounds.End - Block.Bounds.Begin + int64_t(abi::HeapGranuleSize);
  __nvvm_atom_add_gen_ll(asGeneric<long long>(&scratch().Quarantine.Bytes),
                         Sign * Footprint);
}

// Puts Begin, which may be null, in the ring, and frees what was in its place.
CUDASAN_COLD inline void replaceQuarantined(uint32_t Position, int64_t Begin) {
  const int64_t Evicted = __nvvm_atom_xchg_gen_ll(
      asGeneric<long long>(
          &scratch().Quarantine.Blocks[Position % abi::HeapQuarantine::Slots]),
      Begin);
  if (!Evicted)
    return;
  HeapSlot &Block = heapSlot(Evicted);
  chargeQuarantine(Block, -1);
  Block.Bounds.End = 0;
  // The block's next owner must not have its entry overwritten by this.
  __nvvm_membar_gl();
  free(reinterpret_cast<void *>(Evicted));
}

// Frees the oldest blocks until at most Limit bytes are held.
inline void trimQuarantine(int64_t Limit) {
  constexpr uint32_t Slots = abi::HeapQuarantine::Slots;
  auto &Ring = scratch().Quarantine;
#pragma nounroll
  for (uint32_t Tries = 0; Tries < Slots && Ring.Bytes > Limit; ++Tries) {
    const uint32_t Pushed = Ring.Pushed;
    uint32_t Oldest = __nvvm_atom_add_gen_i(asGeneric<int>(&Ring.Popped), 1);
    // Pushes that went round the ring have done the popping so far.
    if (int32_t(Pushed - Oldest) > int32_t(Slots)) {
      Oldest = Pushed - Slots;
      Ring.Popped = int32_t(Oldest + 1);
    }
    replaceQuarantined(Oldest, 0);
  }
}

inline void quarantine(HeapSlot &Block) {
  chargeQuarantine(Block, 1);
  __nvvm_membar_gl();
  replaceQuarantined(
      __nvvm_atom_add_gen_i(asGeneric<int>(&scratch().Quarantine.Pushed), 1),
      Block.Bounds.Begin);
  trimQuarantine(int64_t(scratch().Heap.QuarantineLimit));
}

// Allocate(Size) is CUDA's allocator.
template <class Allocator>
void *allocateFromHeap(uint64_t Size, const abi::Location *Where,
                       Allocator Allocate) {
  if (Size == 0 || int64_t(Size) < 0 || !hasHeapTable())
    return Allocate(Size);
  void *Block = Allocate(Size + abi::HeapGranuleSize);
  if (!Block) {
    trimQuarantine(0);
    Block = Allocate(Size + abi::HeapGranuleSize);
  }
  if (Block)
    addHeapBlock(reinterpret_cast<int64_t>(Block), Size, Where);
  return Block;
}

} // namespace cudasan::device

#endif // CUDASAN_DEVICE_HEAP_H
