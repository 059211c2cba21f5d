// Remembers the faults that the host has let pass, so that it is asked once.

#ifndef CUDASAN_DEVICE_SUPPRESSED_H
#define CUDASAN_DEVICE_SUPPRESSED_H

#include "runtime/device/Objects.h"

namespace cudasan::device {

// A rule may name any caller, so the key covers them all. It is never zero.
inline uint64_t keyOfFault(abi::Fault Kind, const abi::Location *Where,
                           uint64_t Context) {
  constexpr uint64_t Odd = 0x9E3779B97F4A7C15;
  uint64_t Key = (uint64_t(Where) * Odd + uint32_t(Kind)) * Odd;
  if (frameOf(Context) && (Context & abi::ContextIsOwnFrame))
    Context = frameOf(Context)->CallerContext;
  for (; const abi::Frame *F = frameOf(Context); Context = F->CallerContext)
    Key = (Key + uint64_t(F->CallInProgress)) * Odd;
  return Key | 1;
}

// The slot that has the key, or else one that can take it.
inline CUDASAN_GLOBAL volatile uint64_t &slotOfFault(uint64_t Key) {
  constexpr uint32_t Probes = 16;
  auto Index = uint32_t(Key >> 40);
#pragma nounroll
  for (const uint32_t Last = Index + Probes;; ++Index) {
    CUDASAN_GLOBAL volatile uint64_t &Slot =
        scratch().SuppressedFaults[Index % abi::Scratch::SuppressedSlots];
    if (const uint64_t Seen = Slot; Seen == 0 || Seen == Key || Index == Last)
      return Slot;
  }
}

} // namespace cudasan::device

#endif // CUDASAN_DEVICE_SUPPRESSED_H
