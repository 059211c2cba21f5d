// Enters, leaves and searches the views of a program's pools (see
// runtime/abi/Regions.h).
//
// This file uses no device operation, so that the host can run it too.

#ifndef CUDASAN_COMMON_REGIONVIEWS_H
#define CUDASAN_COMMON_REGIONVIEWS_H

#include "runtime/abi/Regions.h"

namespace cudasan::device {

// ptxas takes a name that starts with __cuda for one of its own.
constexpr char ViewKernelName[] = "cudasan_switch_view";

template <class T> bool replaceIf(T &Word, T Expected, T New) {
  return __atomic_compare_exchange_n(&Word, &Expected, New, /*weak=*/false,
                                     __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

inline void enterView(abi::RegionViews &Views, uint64_t Root) {
  for (uint32_t Slot = 0; Slot < abi::RegionViews::Slots; ++Slot)
    if (replaceIf<uint64_t>(Views.Roots[Slot], 0, Root)) {
      for (uint32_t Used = 0;
           Used <= Slot && !replaceIf(Views.UsedSlots, Used, Slot + 1);)
        Used = __atomic_load_n(&Views.UsedSlots, __ATOMIC_RELAXED);
      return;
    }
  __atomic_fetch_add(&Views.Overflow, 1, __ATOMIC_RELAXED);
}

// Launches with one view take each other's slots, so a search can miss them
// all.
inline void leaveView(abi::RegionViews &Views, uint64_t Root) {
  constexpr unsigned MostSearches = 1000;
  for (unsigned Search = 0; Search < MostSearches; ++Search) {
    for (uint64_t &Slot : Views.Roots)
      if (replaceIf<uint64_t>(Slot, Root, 0))
        return;
    if (const uint32_t Count =
            __atomic_load_n(&Views.Overflow, __ATOMIC_RELAXED);
        Count && replaceIf(Views.Overflow, Count, Count - 1))
      return;
  }
}

inline void runTask(const abi::ViewTask &Task) {
  if (Task.What == abi::ViewTask::Action::Enter)
    enterView(*Task.Views, Task.Root);
  else
    leaveView(*Task.Views, Task.Root);
}

// Another launch's view may be recycled during the search, and then be no tree.
// The result can only add to what the kernel's own view allows.
inline const abi::RegionSpan *findSpan(const abi::RegionNode *Node,
                                       int64_t Address) {
  constexpr unsigned MostLevels = 256;
  const abi::RegionSpan *Found = nullptr;
#ifdef __clang__
#pragma unroll 1
#endif
  for (unsigned Level = 0; Node && Level < MostLevels; ++Level) {
    const bool IsBehind = Node->Span.From <= Address;
    Found = IsBehind ? &Node->Span : Found;
    Node = IsBehind ? Node->Above : Node->Below;
  }
  return Found;
}

// What the views allow at an address, in two words so that it stays in
// registers. End is zero if the allocation's own bounds apply.
struct Allowance {
  static constexpr unsigned ForbiddenShift = 56;

  int64_t BeginAndForbidden = 0;
  int64_t End = 0;

  static Allowance of(abi::ShadowEntry Entry, uint64_t Forbidden) {
    return {Entry.Begin | int64_t(Forbidden << ForbiddenShift), Entry.End};
  }
  uint32_t forbidden() const { return BeginAndForbidden >> ForbiddenShift; }
  abi::ShadowEntry entry() const {
    return {BeginAndForbidden & ((int64_t(1) << ForbiddenShift) - 1), End};
  }
};

inline Allowance widen(Allowance Found, const abi::RegionSpan &Span) {
  const abi::ShadowEntry Old = Found.entry(), New = Span.Entry;
  // Freed and unallotted memory both have bounds that hold nothing.
  if (New.End <= New.Begin)
    return Old.End ? Found : Allowance::of(New, 0);
  if (Old.End <= Old.Begin)
    return Allowance::of(New, Span.Forbidden);
  return Allowance::of({Old.Begin < New.Begin ? Old.Begin : New.Begin,
                        Old.End > New.End ? Old.End : New.End},
                       Found.forbidden() & Span.Forbidden);
}

// Views is a pointer to a volatile abi::RegionViews, in any address space.
template <class Pointer>
Allowance findAllowance(Pointer Views, int64_t Address) {
  Allowance Found;
#ifdef __clang__
#pragma unroll 1
#endif
  for (uint32_t Slot = Views->UsedSlots; Slot--;) {
    const abi::RegionSpan *Span = findSpan(
        reinterpret_cast<const abi::RegionNode *>(Views->Roots[Slot]), Address);
    if (!Span || (Span->Forbidden & abi::SpanAbstains))
      continue;
    if (Span->Entry.End == 0)
      return {};
    Found = widen(Found, *Span);
  }
  return Views->Overflow ? Allowance() : Found;
}

} // namespace cudasan::device

#endif // CUDASAN_COMMON_REGIONVIEWS_H
