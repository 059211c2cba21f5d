// Saturates the marks of an allocation that is wholly written, and undoes that
// (see abi::MarksHeader).
//
// Kernels and other scans may run meanwhile. Whatever clears a mark also takes
// the scan's number out of the header, so that scan cannot succeed.
//
// This file uses no device operation, so that the host can run it too.

#ifndef CUDASAN_COMMON_MARKSCAN_H
#define CUDASAN_COMMON_MARKSCAN_H

#include "runtime/common/Marks.h"

namespace cudasan::device {

struct MarkedAllocation {
  using ChunkMarks = uint16_t __attribute__((may_alias));
  static_assert(sizeof(ChunkMarks) * 8 == ChunkSize);

  uint64_t Begin, Size;
  // Those of the first bytes.
  Marks First;

  volatile ChunkMarks &marksOfChunk(uint64_t Offset) const {
    return reinterpret_cast<ChunkMarks *>(First.Word)[Offset / ChunkSize];
  }

  bool isUnwritten(uint64_t Offset) const {
    return Offset < Size &&
           device::isUnwritten(Begin + Offset, 1, Shape::Unknown,
                               {First.Word + Offset / 32, First.StoreWidth},
                               /*HasPoisonData=*/false);
  }

  void replaceState(uint32_t Old, uint32_t New) const {
    __atomic_compare_exchange_n(&First.Header->State, &Old, New, false,
                                __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  }
};

// Most allocations that are not wholly written fail here, at no cost.
inline void beginScan(const MarkedAllocation &A, uint32_t Number) {
  if (!A.isUnwritten(A.First.Header->UnwrittenOffset) &&
      !A.isUnwritten(A.Size - 1))
    A.replaceState(0, Number);
}

// Returns false if the chunk has an unwritten byte.
inline bool scanChunk(const MarkedAllocation &A, uint64_t Offset) {
  const uint32_t Marked = A.marksOfChunk(Offset);
  uint32_t Unwritten = wholeUnits(matchingBytes(A.Begin + Offset) & ~Marked,
                                  evidenceSize(1, A.First.StoreWidth));
  if (A.Size - Offset < ChunkSize)
    Unwritten &= (1U << (A.Size - Offset)) - 1;
  if (!Unwritten) {
    A.marksOfChunk(Offset) = UINT16_MAX;
  } else if (A.First.Header->State) {
    A.First.Header->State = 0;
    A.First.Header->UnwrittenOffset = Offset + __builtin_ctz(Unwritten);
  }
  return !Unwritten;
}

inline void runOnAllocation(const abi::MarkTask &Task, uint64_t ThreadIndex,
                            uint64_t ThreadCount) {
  using Action = abi::MarkTask::Action;
  const MarkedAllocation A = {
      Task.To.Address, Task.To.RowPitch,
      findMarks<PlainReader>(Task.State, Task.To.Address)};
  // The allocation may have been freed, or have got an unseen writer.
  if (uint64_t(A.First.Header) != Task.From.Address ||
      (A.First.StoreWidth == abi::StoreWidth::Unseen &&
       Task.What != Action::Desaturate))
    return;
  uint64_t Offset = ThreadIndex * ChunkSize;
  if (Task.What == Action::Desaturate) {
    for (; Offset < A.Size; Offset += ThreadCount * ChunkSize)
      A.marksOfChunk(Offset) =
          A.marksOfChunk(Offset) & matchingBytes(A.Begin + Offset);
  } else if (Task.What == Action::Scan) {
    if (A.First.Header->State == Task.ScanNumber)
      while (Offset < A.Size && scanChunk(A, Offset))
        Offset += ThreadCount * ChunkSize;
  } else if (ThreadIndex == 0 && Task.What == Action::BeginScan) {
    beginScan(A, Task.ScanNumber);
  } else if (ThreadIndex == 0) {
    A.replaceState(Task.ScanNumber, abi::MarksHeader::Saturated);
  }
}

} // namespace cudasan::device

#endif // CUDASAN_COMMON_MARKSCAN_H
