// A best-fit allocator of address ranges. It keeps nothing in the memory
// itself, where a stray write could reach it. Its user does the locking.

#ifndef CUDASAN_CPU_API_FREERANGES_H
#define CUDASAN_CPU_API_FREERANGES_H

#include <cstdint>
#include <map>
#include <set>

namespace cudasan::cpu::api {

class FreeRanges {
public:
  // Returns 0 if no range is large enough.
  uint64_t take(uint64_t Size) {
    const auto Best = BySize.lower_bound({Size, 0});
    if (Best == BySize.end())
      return 0;
    const auto [Available, Begin] = *Best;
    erase(ByAddress.find(Begin));
    if (Available > Size)
      insert(Begin + Size, Available - Size);
    return Begin;
  }

  void give(uint64_t Begin, uint64_t Size) {
    if (const auto Next = ByAddress.find(Begin + Size); Next != ByAddress.end())
      Size += erase(Next);
    auto Previous = ByAddress.lower_bound(Begin);
    if (Previous != ByAddress.begin()) {
      --Previous;
      if (Previous->first + Previous->second == Begin) {
        Begin = Previous->first;
        Size += erase(Previous);
      }
    }
    insert(Begin, Size);
  }

private:
  void insert(uint64_t Begin, uint64_t Size) {
    ByAddress.emplace(Begin, Size);
    BySize.emplace(Size, Begin);
  }

  uint64_t erase(std::map<uint64_t, uint64_t>::iterator Range) {
    const uint64_t Size = Range->second;
    BySize.erase({Size, Range->first});
    ByAddress.erase(Range);
    return Size;
  }

  std::map<uint64_t, uint64_t> ByAddress;
  std::set<std::pair<uint64_t, uint64_t>> BySize;
};

} // namespace cudasan::cpu::api

#endif // CUDASAN_CPU_API_FREERANGES_H
