// Remembers the faults that the host has let pass, so that it is asked once.

#ifndef CUDASAN_DEVICE_SUPPRESSED_H
#define CUDASAN_DEVICE_SUPPRESSED_H

#include "runtime/device/Objects.h"

namespace cudasan::device {

constexpr uint64_t KeyFactor = 0x9E3779B97F4A7C15;

// A rule may name any caller, so the key covers them all. It is never zero.
inline uint64_t keyOfFault(abi::Fault Kind, const abi::Location *Where,
                           uint64_t Context) {
  uint64_t Key = (uint64_t(Where) * KeyFactor + uint32_t(Kind)) * KeyFactor;
  if (frameOf(Context) && (Context & abi::ContextIsOwnFrame))
    Context = frameOf(Context)->CallerContext;
  for (; const abi::Frame *F = frameOf(Context); Context = F->CallerContext)
    Key = (Key + uint64_t(F->CallInProgress)) * KeyFactor;
  return Key | 1;
}

// The host's consent to a crossing holds for the site and the two allocations.
inline uint64_t keyOfConsent(const abi::AccessSite *Site, uint64_t From,
                             uint64_t To) {
  return ((uint64_t(Site) * KeyFactor + From) * KeyFactor + To) * KeyFactor | 1;
}

// Its refusal holds only for launches with the same arguments.
inline uint64_t keyOfRefusal(uint64_t Consent, uint64_t Context) {
  return (Consent + outermostContext(Context)) * KeyFactor | 1;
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
