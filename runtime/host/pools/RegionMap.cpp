#include "runtime/host/pools/RegionMap.h"

using namespace cudasan;
using abi::RegionSpan;
using abi::ShadowEntry;

// Heaps that start at one address get handles that lie this far apart.
constexpr uint64_t HandleStep = uint64_t(1) << 57;

RegionMap::BlockMap::const_iterator
RegionMap::firstBlockEndingAfter(uint64_t Address) const {
  const auto After = Blocks.upper_bound(Address);
  return After != Blocks.begin() && std::prev(After)->second.End > Address
             ? std::prev(After)
             : After;
}

void RegionMap::eraseBlocks(uint64_t Begin, uint64_t End) {
  for (auto Next = firstBlockEndingAfter(Begin);
       Next != Blocks.end() && Next->first < End; Next = Blocks.erase(Next))
    touch(Next->first, Next->second.End);
}

uint64_t RegionMap::add(PoolRegion R) {
  if (!R.Serial)
    R.Serial = ++LastSerial;
  touch(R.Begin, R.End);
  if (R.Role == RegionRole::Block) {
    eraseBlocks(R.Begin, R.End);
    return Blocks.emplace(R.Begin, std::move(R)).first->second.Serial;
  }
  if (R.Role == RegionRole::Allocation)
    for (const auto &Old : Layers.overlapping(R.Begin, R.End))
      if (Old->Role == RegionRole::Allocation)
        forget(Old->Begin, Old->End);
  Layers.add(R);
  return R.Serial;
}

void RegionMap::remove(const PoolRegion &R) {
  touch(R.Begin, R.End);
  if (R.Role == RegionRole::Block)
    eraseBlocks(R.Begin, R.End);
  else
    Layers.remove(R);
}

PoolRegion *RegionMap::changeBlock(uint64_t Begin) {
  const auto Found = Blocks.find(Begin);
  if (Found == Blocks.end())
    return nullptr;
  touch(Begin, Found->second.End);
  return &Found->second;
}

void RegionMap::replace(const PoolRegion &Old, PoolRegion New) {
  remove(Old);
  add(std::move(New));
}

void RegionMap::forget(uint64_t Begin, uint64_t End) {
  eraseBlocks(Begin, End);
  for (const auto &Each : Layers.overlapping(Begin, End))
    remove(*Each);
}

void RegionMap::guard(const PoolRegion &Annotation) {
  const PoolRegion *Around = findBlock(Annotation.Begin);
  if (!Around || !Around->contains(Annotation))
    Around = findInnermost(Annotation.Begin, RegionRole::Allocation);
  const PoolRegion *Guard = findInnermost(Annotation.Begin, RegionRole::Guard);
  if (Around && !Annotation.contains(*Around) &&
      !(Guard && Guard->contains(*Around)))
    add({Around->Begin, Around->End, RegionRole::Guard});
}

uint64_t RegionMap::addHeap(PoolRegion Heap) {
  const PoolRegion *Outer = findBlock(Heap.Begin);
  if (Heap.Role == RegionRole::Heap && isUnallotted(Heap.Begin)) {
    add({Heap.Begin, Heap.End, RegionRole::Container, Heap.Name});
  } else if (Heap.Role == RegionRole::Heap && Outer && Outer->contains(Heap)) {
    PoolRegion Container = *Outer;
    Container.Role = RegionRole::Container;
    replace(*Outer, std::move(Container));
  }
  // The memory has a new use, so its freed blocks no longer count.
  for (auto Next = firstBlockEndingAfter(Heap.Begin);
       Next != Blocks.end() && Next->first < Heap.End;)
    if (const PoolRegion &Block = Next++->second; Block.isFreed())
      remove(Block);
  for (Heap.Handle = Heap.Begin; findHeap(Heap.Handle);)
    Heap.Handle += HandleStep;
  add(Heap);
  return Heap.Handle;
}

void RegionMap::clearHeap(const PoolRegion &Heap) {
  for (const auto &R : Layers.overlapping(Heap.Begin, Heap.End)) {
    const bool IsNested = Heap.Role == RegionRole::Heap && Heap.contains(*R) &&
                          R->Serial > Heap.Serial;
    if (R->Role == RegionRole::Annotation
            ? R->Handle == Heap.Handle
            : IsNested && (R->Role == RegionRole::Heap ||
                           R->Role == RegionRole::Container))
      remove(*R);
  }
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the original goes.
void RegionMap::removeHeap(PoolRegion Heap) {
  clearHeap(Heap);
  remove(Heap);
  if (Heap.Role != RegionRole::Heap)
    return;
  eraseBlocks(Heap.Begin, Heap.End);
  const PoolRegion *Container = findEnclosure(Heap.Begin);
  if (!Container || Container->Role != RegionRole::Container)
    return;
  for (const auto &R : Layers.overlapping(Container->Begin, Container->End))
    if (R->Role == RegionRole::Heap && R->isInnerTo(*Container))
      return;
  PoolRegion Block = *Container;
  Block.Role = RegionRole::Block;
  replace(*Container, std::move(Block));
}

const PoolRegion *RegionMap::findHeap(uint64_t Handle) const {
  for (const auto &R : Layers.at(Handle % HandleStep))
    if (R->isHeap() && R->Handle == Handle)
      return R.get();
  return nullptr;
}

const PoolRegion *RegionMap::findBlock(uint64_t Address) const {
  const auto Found = firstBlockEndingAfter(Address);
  return Found != Blocks.end() && Found->first <= Address ? &Found->second
                                                          : nullptr;
}

const PoolRegion *RegionMap::findNearestBlock(uint64_t Address) const {
  const PoolRegion *Heap = findInnermost(Address, RegionRole::Heap);
  if (const PoolRegion *Holder = findBlock(Address); Holder || !Heap)
    return Holder;
  const auto After = Blocks.upper_bound(Address);
  const PoolRegion *Next = After != Blocks.end() && After->first < Heap->End
                               ? &After->second
                               : nullptr;
  const PoolRegion *Last =
      After != Blocks.begin() && std::prev(After)->first >= Heap->Begin
          ? &std::prev(After)->second
          : nullptr;
  return Last && (!Next || Address - Last->usableEnd() < Next->Begin - Address)
             ? Last
             : Next;
}

const PoolRegion *RegionMap::findStartingAt(uint64_t Begin) const {
  const PoolRegion *Latest = findBlock(Begin);
  if (Latest && (Latest->Begin != Begin || Latest->isFreed()))
    Latest = nullptr;
  for (const auto &R : Layers.at(Begin))
    if (R->takesPermissions() && R->Begin == Begin &&
        (!Latest || R->Serial > Latest->Serial))
      Latest = R.get();
  return Latest;
}

const PoolRegion *RegionMap::findInnermost(uint64_t Address,
                                           RegionRole Role) const {
  for (const auto &R : Layers.at(Address))
    if (R->Role == Role)
      return R.get();
  return nullptr;
}

// What gives bounds to an address that is in no block. A layout heap does so
// only where it makes part of a sub-allocator's heap usable.
const PoolRegion *RegionMap::findEnclosure(uint64_t Address) const {
  const PoolRegion *Layout = nullptr;
  for (const auto &R : Layers.at(Address)) {
    if (R->Role == RegionRole::Layout)
      Layout = R.get();
    else if (R->Role == RegionRole::Heap)
      return Layout ? Layout : R.get();
    else if (R->Role == RegionRole::Container ||
             R->Role == RegionRole::Allocation)
      return R.get();
  }
  return nullptr;
}

bool RegionMap::isUnallotted(uint64_t Address) const {
  if (const PoolRegion *Block = findBlock(Address))
    return Block->isFreed();
  const PoolRegion *Enclosure = findEnclosure(Address);
  return Enclosure && Enclosure->Role == RegionRole::Heap;
}

std::vector<PoolRegion> RegionMap::liveBlocksIn(uint64_t Begin,
                                                uint64_t End) const {
  std::vector<PoolRegion> Live;
  for (auto Next = firstBlockEndingAfter(Begin);
       Next != Blocks.end() && Next->first < End; ++Next)
    if (!Next->second.isFreed())
      Live.push_back(Next->second);
  return Live;
}

RegionSpan RegionMap::spanAt(uint64_t Address, const Forbids &Forbidden) const {
  const auto From = int64_t(Address);
  const PoolRegion *Block = findBlock(Address);
  const PoolRegion *Bounds = Block ? Block : findEnclosure(Address);
  if (!Bounds)
    return {From, 0, {}};
  // Memory in a heap but in no block gets empty bounds, which start outside the
  // span so that no pointer in it equals their start.
  if (Bounds->Role == RegionRole::Heap)
    return {From, 0, {From - 1, From - 1}};
  const auto Begin = int64_t(Bounds->Begin), End = int64_t(Bounds->usableEnd());
  if (Bounds->isFreed())
    return {From, 0, ShadowEntry::freed(Begin, End)};

  std::vector<const PoolRegion *> Around;
  for (const auto &R : Layers.at(Address))
    Around.push_back(R.get());
  const auto IsOuter = [Block](const auto *R) { return Block->isInnerTo(*R); };
  if (Block)
    Around.insert(std::find_if(Around.begin(), Around.end(), IsOuter), Block);
  const uint32_t Bits =
      Forbidden(Around) |
      (findInnermost(Address, RegionRole::Guard) ? abi::SpanIsGuarded : 0);
  if (!Bits && Bounds->Role == RegionRole::Allocation)
    return {From, 0, {}};
  return {From, Bits, ShadowEntry::live(Begin, End)};
}

std::vector<DescribedSpan> RegionMap::spans(uint64_t Begin, uint64_t End,
                                            const Forbids &Forbidden) const {
  std::vector<DescribedSpan> Spans;
  for (uint64_t At = Begin;;) {
    const auto Block = firstBlockEndingAfter(At);
    const bool IsInBlock = Block != Blocks.end() && Block->first <= At;
    Spans.push_back(
        {spanAt(At, Forbidden),
         std::make_shared<SpanContents>(SpanContents{
             IsInBlock ? std::optional(Block->second) : std::nullopt,
             Layers.at(At)})});
    if (At == End)
      return Spans;
    At = std::min(End, Layers.nextEdge(At));
    if (Block != Blocks.end())
      At = std::min(At, IsInBlock ? Block->second.End : Block->first);
  }
}
