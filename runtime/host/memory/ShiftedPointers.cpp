#include "runtime/host/memory/ShiftedPointers.h"

#include <algorithm>

using namespace cudasan;

ShiftedPointers &cudasan::shiftedPointers() {
  static ShiftedPointers All;
  return All;
}

void ShiftedPointers::noteAllocation(uint64_t Begin, uint64_t Size) {
  for (uint64_t Offset = 0; Offset < Size; Offset += abi::PageSize)
    pageOf(Begin + Offset).store(true, std::memory_order_relaxed);
  pageOf(Begin + Size).store(true, std::memory_order_relaxed);
}

void ShiftedPointers::noteBlock(uint64_t Begin) {
  Block &Slot = Blocks[slotOf(Begin)];
  Slot.Begin = Begin;
  Slot.Number = ++BlockCount;
}

void ShiftedPointers::noteShift(uint64_t From, uint64_t To) {
  if (!pageOf(From).load(std::memory_order_relaxed))
    return;
  Shift &Slot = Shifts[slotOf(From, To)];
  Slot.From = From;
  Slot.To = To;
  Slot.BlocksBefore = BlockCount.load();
}

bool ShiftedPointers::isShiftedFrom(uint64_t Pointer, uint64_t Begin,
                                    uint64_t End) const {
  const Block &Target = Blocks[slotOf(Begin)];
  const uint64_t Since = Target.Begin == Begin ? Target.Number.load() : 0;
  return std::any_of(Shifts.begin(), Shifts.end(), [&](const Shift &S) {
    return S.To == Pointer && Begin <= S.From && S.From <= End &&
           S.BlocksBefore >= Since;
  });
}
