#include "runtime/host/pools/RegionLayers.h"

#include <algorithm>

using namespace cudasan;

const RegionLayers::Stack &RegionLayers::at(uint64_t Address) const {
  return std::prev(Stacks.upper_bound(Address))->second;
}

uint64_t RegionLayers::nextEdge(uint64_t Address) const {
  const auto Next = Stacks.upper_bound(Address);
  return Next == Stacks.end() ? UINT64_MAX : Next->first;
}

RegionLayers::Position RegionLayers::split(uint64_t Address) {
  return Stacks.try_emplace(Address, at(Address)).first;
}

void RegionLayers::mergeWithPrevious(Position Edge) {
  if (Edge != Stacks.begin() && std::prev(Edge)->second == Edge->second)
    Stacks.erase(Edge);
}

void RegionLayers::add(const PoolRegion &R) {
  const auto Shared = std::make_shared<const PoolRegion>(R);
  const auto IsOuter = [&R](const auto &Other) { return R.isInnerTo(*Other); };
  for (auto Next = split(R.Begin), Last = split(R.End); Next != Last; ++Next) {
    Stack &S = Next->second;
    S.insert(std::find_if(S.begin(), S.end(), IsOuter), Shared);
  }
}

void RegionLayers::remove(const PoolRegion &R) {
  // R may be the very object that is removed, so the lambda copies its serial.
  const auto IsRemoved = [Serial = R.Serial](const auto &Each) {
    return Each->Serial == Serial;
  };
  const auto First = split(R.Begin), Last = split(R.End);
  for (auto Next = First; Next != Last; ++Next) {
    Stack &S = Next->second;
    S.erase(std::remove_if(S.begin(), S.end(), IsRemoved), S.end());
  }
  mergeWithPrevious(Last);
  mergeWithPrevious(First);
}

RegionLayers::Stack RegionLayers::overlapping(uint64_t Begin,
                                              uint64_t End) const {
  Stack Found = at(Begin);
  for (auto Next = Stacks.upper_bound(Begin);
       Next != Stacks.end() && Next->first < End; ++Next)
    for (const auto &Each : Next->second)
      if (Each->Begin == Next->first)
        Found.push_back(Each);
  return Found;
}
