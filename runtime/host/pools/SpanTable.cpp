#include "runtime/host/pools/SpanTable.h"

#include <cmath>

using namespace cudasan;
using abi::RegionSpan;

constexpr size_t SmallestWindow = 16;

// Leaves out the spare slots.
void SpanTable::appendSpans(Spans &To, size_t First, size_t Last) const {
  for (size_t I = First; I < Last; ++I)
    if (I + 1 == Slots.size() || Slots[I + 1].From != Slots[I].From)
      To.push_back(Slots[I]);
}

// The larger a window, the narrower its limits of density. So once it has been
// spread, its parts take many changes before they pass their own limits.
bool SpanTable::canHold(size_t Count, size_t WindowSize) const {
  const double Level = std::log2(WindowSize) / std::log2(Slots.size());
  const double Density = double(Count) / double(WindowSize);
  return Density <= 1 - Level / 2 && Density >= (1 + Level) / 16;
}

void SpanTable::spread(const Spans &Kept, size_t First, size_t Last) {
  for (size_t I = First; I < Last; ++I)
    Slots[I] = Kept[(I - First) * Kept.size() / (Last - First)];
  Changes.add(First, Last);
}

void SpanTable::replace(const Spans &New) {
  const auto IsBefore = [](const RegionSpan &A, const RegionSpan &B) {
    return A.From < B.From;
  };
  const size_t First =
      std::lower_bound(Slots.begin(), Slots.end(), New.front(), IsBefore) -
      Slots.begin();
  const size_t Last =
      std::upper_bound(Slots.begin(), Slots.end(), New.back(), IsBefore) -
      Slots.begin();
  Spans Kept;
  for (size_t Margin = SmallestWindow / 2;; Margin *= 2) {
    const size_t Low = First - std::min(First, Margin);
    const size_t High = std::min(Last + Margin, Slots.size());
    Kept.clear();
    appendSpans(Kept, Low, First);
    Kept.insert(Kept.end(), New.begin(), New.end());
    appendSpans(Kept, Last, High);
    if (!Slots.empty() && canHold(Kept.size(), High - Low))
      return spread(Kept, Low, High);
    if (High - Low == Slots.size())
      break;
  }
  Slots.resize(4 * Kept.size());
  Changes = {};
  spread(Kept, 0, Slots.size());
}
