// Tells a far overflow from a legal way to reach one allocation from the start
// of another. There are two: host code shifted a pointer until it happened to
// equal that start, or it passed the kernel the distance between the two.

#ifndef CUDASAN_HOST_DIAGNOSIS_CROSSINGS_H
#define CUDASAN_HOST_DIAGNOSIS_CROSSINGS_H

#include "runtime/abi/Device.h"
#include "runtime/host/device/LaunchLog.h"

#include <array>
#include <atomic>

namespace cudasan {

// The program's own allocator may shift pointers, so this takes no lock and
// allocates nothing. Any thread may call it.
class ShiftedPointers {
public:
  void noteAllocation(uint64_t Begin, uint64_t Size);
  // A pool of the program has handed out a block at Begin. Earlier shifts are
  // not of pointers to it, but may be how the pool's allocator found it.
  void noteBlock(uint64_t Begin);
  // Host code has moved From down to To.
  void noteShift(uint64_t From, uint64_t To);

  // Whether Pointer was made from one between Begin and End.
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

  // Keeps the shifts of host pointers from pushing out the rest.
  std::array<std::atomic<bool>, size_t(1) << PageBits> UsedPages;
  std::array<Shift, size_t(1) << ShiftBits> Shifts;
  std::array<Block, size_t(1) << ShiftBits> Blocks;
  std::atomic<uint64_t> BlockCount;
};

// The process's own. Its pages take memory only once they are used.
ShiftedPointers &shiftedPointers();

// Candidates are the launches that the record may be from.
bool isLegalCrossing(const abi::FaultRecord &Record,
                     const std::vector<LaunchArguments> &Candidates);

} // namespace cudasan

#endif // CUDASAN_HOST_DIAGNOSIS_CROSSINGS_H
