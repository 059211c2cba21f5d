#include "runtime/host/RegionMap.h"

#include <algorithm>

using namespace cudasan;
using abi::RegionSpan;
using abi::ShadowEntry;

uint64_t RegionMap::addHeap(PoolHeap Heap) {
  if (const PoolRegion *Outer = find(Heap.Begin))
    Regions.erase(Outer->Begin);
  Heaps.emplace(++LastSerial, std::move(Heap));
  return LastSerial;
}

const PoolHeap *RegionMap::findHeap(uint64_t Handle) const {
  const auto Found = Heaps.find(Handle);
  return Found == Heaps.end() ? nullptr : &Found->second;
}

void RegionMap::removeHeap(uint64_t Handle) {
  const PoolHeap *Heap = findHeap(Handle);
  if (!Heap)
    return;
  const PoolRegion Whole = {Heap->Begin, Heap->End, 0, Heap->Name};
  Regions.erase(Regions.lower_bound(Whole.Begin),
                Regions.lower_bound(Whole.End));
  Heaps.erase(Handle);
  // It is a region of the outer heap again.
  if (heapAt(Whole.Begin))
    add(Whole);
}

bool RegionMap::add(PoolRegion R) {
  const PoolRegion *First = find(R.Begin);
  bool WasFree = true;
  for (auto Next = Regions.lower_bound(First ? First->Begin : R.Begin);
       Next != Regions.end() && Next->first < R.End; Next = Regions.erase(Next))
    WasFree &= Next->second.isFreed();
  if (!R.Serial)
    R.Serial = ++LastSerial;
  Regions.emplace(R.Begin, std::move(R));
  return WasFree;
}

const PoolRegion *RegionMap::find(uint64_t Address) const {
  const auto After = Regions.upper_bound(Address);
  if (After == Regions.begin() || std::prev(After)->second.End <= Address)
    return nullptr;
  return &std::prev(After)->second;
}

PoolRegion *RegionMap::edit(uint64_t Begin) {
  const auto Found = Regions.find(Begin);
  return Found == Regions.end() ? nullptr : &Found->second;
}

std::vector<uint64_t> RegionMap::liveIn(uint64_t Begin, uint64_t End) const {
  std::vector<uint64_t> Begins;
  for (auto Next = Regions.lower_bound(Begin);
       Next != Regions.end() && Next->first < End; ++Next)
    if (!Next->second.isFreed())
      Begins.push_back(Next->first);
  return Begins;
}

void RegionMap::forget(uint64_t Begin, uint64_t End) {
  Regions.erase(Regions.lower_bound(Begin), Regions.lower_bound(End));
  for (auto Next = Heaps.begin(); Next != Heaps.end();)
    Next = Next->second.Begin - Begin < End - Begin ? Heaps.erase(Next)
                                                    : std::next(Next);
}

const PoolHeap *RegionMap::heapAt(uint64_t Address) const {
  const PoolHeap *Smallest = nullptr;
  for (const auto &[Handle, H] : Heaps)
    if (H.Begin <= Address && Address < H.End &&
        (!Smallest || H.End - H.Begin <= Smallest->End - Smallest->Begin))
      Smallest = &H;
  return Smallest;
}

const PoolRegion *RegionMap::findNearest(uint64_t Address) const {
  const PoolHeap *Heap = heapAt(Address);
  if (const PoolRegion *Holder = find(Address); Holder || !Heap)
    return Holder;
  const auto After = Regions.upper_bound(Address);
  const PoolRegion *Next = After != Regions.end() && After->first < Heap->End
                               ? &After->second
                               : nullptr;
  const PoolRegion *Last =
      After != Regions.begin() && std::prev(After)->first >= Heap->Begin
          ? &std::prev(After)->second
          : nullptr;
  return Last && (!Next || Address - Last->End < Next->Begin - Address) ? Last
                                                                        : Next;
}

std::vector<RegionSpan> RegionMap::spans(
    const std::function<uint32_t(const PoolRegion &)> &Forbids) const {
  // Where the number of heaps that cover an address changes, and by how much.
  std::map<uint64_t, int> Edges;
  for (const auto &[Handle, Heap] : Heaps) {
    ++Edges[Heap.Begin];
    --Edges[Heap.End];
  }
  auto Edge = Edges.begin();
  int Depth = 0;
  std::vector<RegionSpan> Spans;
  const auto AddGap = [&](uint64_t From, uint64_t To) {
    while (From < To) {
      for (; Edge != Edges.end() && Edge->first <= From; ++Edge)
        Depth += Edge->second;
      // It holds nothing, and starts at no address that leads to it.
      const auto Before = int64_t(From - 1);
      Spans.push_back({int64_t(From), 0,
                       Depth ? ShadowEntry{Before, Before} : ShadowEntry{}});
      From = Edge == Edges.end() ? To : Edge->first;
    }
  };
  uint64_t Done = 0;
  for (const auto &[Key, R] : Regions) {
    AddGap(Done, R.Begin);
    const auto Begin = int64_t(R.Begin), End = int64_t(R.End);
    Spans.push_back(
        R.isFreed()
            ? RegionSpan{Begin, 0, ShadowEntry::freed(Begin, End)}
            : RegionSpan{Begin, Forbids(R), ShadowEntry::live(Begin, End)});
    Done = R.End;
  }
  AddGap(Done, UINT64_MAX);
  return Spans;
}
