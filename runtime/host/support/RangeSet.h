// A set of numbers, kept as ranges that neither overlap nor touch.

#ifndef CUDASAN_HOST_SUPPORT_RANGESET_H
#define CUDASAN_HOST_SUPPORT_RANGESET_H

#include <algorithm>
#include <cstdint>
#include <map>

namespace cudasan {

class RangeSet {
public:
  void add(uint64_t Begin, uint64_t End) {
    auto Next = Ends.upper_bound(Begin);
    if (Next != Ends.begin() && std::prev(Next)->second >= Begin)
      Begin = (--Next)->first;
    for (; Next != Ends.end() && Next->first <= End; Next = Ends.erase(Next))
      End = std::max(End, Next->second);
    Ends.emplace(Begin, End);
  }

  // Each element is a range's start and end.
  auto begin() const { return Ends.begin(); }
  auto end() const { return Ends.end(); }

private:
  std::map<uint64_t, uint64_t> Ends;
};

} // namespace cudasan

#endif // CUDASAN_HOST_SUPPORT_RANGESET_H
