// Remembers the device pointers that host code has moved down, as in
// `Array - Offset`. The result may equal the start of another allocation by
// chance, and must not be held to that allocation's bounds.

#ifndef CUDASAN_HOST_MEMORY_SHIFTEDPOINTERS_H
#define CUDASAN_HOST_MEMORY_SHIFTEDPOINTERS_H

#include "runtime/abi/Shadow.h"

#include <array>
#include <atomic>
#include <cstddef>

namespace cudasan {

// The program's own allocator may shift pointers, so this class takes no lock
// and allocates nothing. Any thread may call it.
class ShiftedPointers {
public:
  void noteAllocation(uint64_t Begin, uint64_t Size);
  // One of the program's pools has handed out a block at Begin. Earlier shifts
  // were not of pointers to the block, though the pool's allocator may have
  // found the block by one.
  void noteBlock(uint64_t Begin);
  // A quick test, which is false for most words that are no such address.
  bool mayBeInAllocation(uint64_t Address) {
    return pageOf(Address).load(std::memory_order_relaxed);
  }
  // Host code has moved From down to To.
  void noteShift(uint64_t From, uint64_t To);
  // Whether Pointer was made from a pointer between Begin and End.
  bool isShiftedFrom(uint64_t Pointer, uint64_t Begin, uint64_t End) const;

private:
  struct Shift {
    std::atomic<uint64_t> From, To, BlocksBefore;
  };
  struct Block {
    std::atomic<uint64_t> Begin, Number;
  };
  static constexpr unsigned PageBits = 20, ShiftBits = 16;

  static size_t slotOf(uint64_t First, uint64_t Second = 0) {
    constexpr uint64_t Odd = 0x9E3779B97F4A7C15;
    return (First * Odd + Second) * Odd >> (64 - ShiftBits);
  }
  std::atomic<bool> &pageOf(uint64_t Address) {
    return UsedPages[(Address >> abi::PageShift) % UsedPages.size()];
  }

  // The pages that have held an allocation. Shifts of other pointers are
  // dropped, so that they cannot push these out of the table.
  std::array<std::atomic<bool>, size_t(1) << PageBits> UsedPages;
  std::array<Shift, size_t(1) << ShiftBits> Shifts;
  std::array<Block, size_t(1) << ShiftBits> Blocks;
  std::atomic<uint64_t> BlockCount;
};

// The process's one instance. Its pages take memory only once they are used.
ShiftedPointers &shiftedPointers();

} // namespace cudasan

#endif // CUDASAN_HOST_MEMORY_SHIFTEDPOINTERS_H
