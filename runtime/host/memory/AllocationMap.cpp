#include "runtime/host/memory/AllocationMap.h"

#include "runtime/abi/Device.h"
#include "runtime/host/support/Addresses.h"

#include <algorithm>
#include <utility>

using namespace cudasan;
using abi::GranuleShift;
using abi::GranuleSize;
using abi::ShadowEntry;

constexpr size_t RememberedReleases = 4096;

std::optional<uint64_t> cudasan::footprintFor(uint64_t Size,
                                              uint64_t MinRedzone) {
  // A large array is overrun by whole rows.
  constexpr uint64_t LargestAutomaticRedzone = uint64_t(64) << 10;
  const uint64_t Redzone =
      std::max(MinRedzone, std::min(Size / 16, LargestAutomaticRedzone));
  if (Size > UINT64_MAX - Redzone - GranuleSize)
    return std::nullopt;
  return dumpableSize((Size + Redzone + GranuleSize - 1) / GranuleSize *
                      GranuleSize);
}

MemoryKind Allocation::freedAs() const {
  return Kind == MemoryKind::Managed || Kind == MemoryKind::Pool ||
                 Kind == MemoryKind::Foreign
             ? MemoryKind::Device
             : Kind;
}

bool Allocation::canLeak() const {
  // A prebuilt library may keep its memory for as long as it likes.
  return !isFreed() && !Graph && Kind != MemoryKind::Registered &&
         Kind != MemoryKind::Foreign && Kind != MemoryKind::Imported &&
         Kind != MemoryKind::Mapped &&
         (!Allocated.Where || Allocated.Where->Caller.IsProgram);
}

bool Allocation::outlivesContext() const {
  return (Kind == MemoryKind::Pool || Kind == MemoryKind::Mapped) && !Graph &&
         !isFreed();
}

static bool holds(const Allocation &A, uint64_t Address) {
  return Address - A.Begin < A.Footprint;
}

// Host registrations that touch may be parts of one array, and registrations
// that share a granule must share its entry. So a run of such registrations
// gets a single entry.
static bool areInOneRun(const Allocation &A, const Allocation &Next) {
  return A.Kind == MemoryKind::Registered &&
         Next.Kind == MemoryKind::Registered &&
         (A.end() == Next.Begin ||
          (A.end() - 1) >> GranuleShift == Next.Begin >> GranuleShift);
}

AllocationMap::Iterator AllocationMap::endOfRun(Iterator Position) const {
  auto Next = std::next(Position);
  while (Next != ByBegin.end() && areInOneRun(Position->second, Next->second))
    Position = Next++;
  return Next;
}

ShadowUpdate AllocationMap::updateFor(Iterator Position) const {
  const Allocation &Last = std::prev(endOfRun(Position))->second;
  while (Position != ByBegin.begin() &&
         areInOneRun(std::prev(Position)->second, Position->second))
    --Position;
  const auto Begin = int64_t(Position->second.bounds().Begin),
             End = int64_t(Last.bounds().End);
  ShadowEntry Entry = ShadowEntry::live(Begin, End);
  if (Last.PendingOverlaps)
    Entry = ShadowEntry::live(abi::NullPageSize, ShadowEntry::LowestWatched);
  else if (Last.isFreed() && !Last.IsFreePending)
    Entry = ShadowEntry::freed(Begin, End);
  else if (Last.UserPool == UserPoolState::Followed)
    Entry.Begin |= ShadowEntry::DividedMark;
  return {Position->first, Last.Begin + Last.Footprint, Entry,
          Last.Kind == MemoryKind::Device ? Last.Owner : 0};
}

// CUDA promises less alignment than a granule's, so one entry may have to serve
// several allocations, and memory that we do not know. The entry must admit
// every legal access to any of that memory.
ShadowUpdate AllocationMap::updateForShared(uint64_t Granule) const {
  const uint64_t Limit = Granule + GranuleSize;
  const Allocation *Spanning = find(Granule);
  const auto First = ByBegin.lower_bound(Spanning ? Spanning->Begin : Granule);
  const auto End = ByBegin.lower_bound(Limit);
  if (First == End)
    return {Granule, Limit, {}};

  ShadowUpdate Update = updateFor(First);
  uint64_t KnownBytes = 0;
  bool IsPacked = false;
  int64_t Low = INT64_MAX, High = 0;
  unsigned Users = 0;
  for (auto Position = First; Position != End; ++Position) {
    const Allocation &A = Position->second;
    KnownBytes +=
        std::min(A.Begin + A.Footprint, Limit) - std::max(A.Begin, Granule);
    IsPacked |= A.Begin % GranuleSize != 0;
    if (A.end() <= Granule)
      continue;
    const ShadowEntry Entry = updateFor(Position).Entry;
    if (++Users == 1)
      Update.Entry = Entry;
    if (Entry.isLive()) {
      Low = std::min(Low, Entry.unwatched().Begin);
      High = std::max(High, Entry.End);
    }
  }
  if (IsPacked && KnownBytes < GranuleSize) {
    // These bounds start before the granule, since a pointer that equals their
    // start would be held to them.
    const Allocation &Last = std::prev(End)->second;
    Low = std::min(Low, int64_t(Granule) - 1);
    High = std::max(High, int64_t(holds(Last, Limit - 1) ? Last.Begin : Limit));
    Update.Entry = ShadowEntry::live(Low, High);
  } else if (Users > 1 && High != 0) {
    Update.Entry = ShadowEntry::live(Low, High);
  }
  return {Granule, Limit, Update.Entry, Update.PrivateTo};
}

void AllocationMap::publishEdges(const Allocation &A,
                                 std::vector<ShadowUpdate> &Into) const {
  if (A.Kind != MemoryKind::Registered)
    for (const uint64_t Edge : {A.Begin, A.Begin + A.Footprint})
      if (Edge % GranuleSize != 0)
        Into.push_back(updateForShared(Edge - Edge % GranuleSize));
}

void AllocationMap::publish(Iterator Position,
                            std::vector<ShadowUpdate> &Into) const {
  Into.push_back(updateFor(Position));
  publishEdges(Position->second, Into);
}

void AllocationMap::publishMarks(const Allocation &A) {
  if (!A.Marks)
    return;
  const ShadowEntry Entry =
      abi::marksEntry(A.Marks->bits(), A.Begin, A.Marks->StoreWidth);
  MarkUpdates.push_back(
      {{A.Begin, A.Begin + A.Footprint, Entry, A.Owner}, A.Marks});
}

void AllocationMap::retireMarks(Allocation &A) {
  if (A.Marks)
    MarkUpdates.push_back({{A.Begin, A.Begin + A.Footprint, {}, A.Owner},
                           std::exchange(A.Marks, nullptr)});
}

void AllocationMap::setUserPoolState(AddressRange Range, UserPoolState State) {
  for (auto Each = ByBegin.lower_bound(Range.Begin);
       Each != ByBegin.end() && Each->first < Range.End; ++Each) {
    Each->second.UserPool = State;
    publish(Each, Updates);
  }
}

std::vector<Allocation> AllocationMap::startingIn(AddressRange Range) const {
  std::vector<Allocation> Found;
  for (auto Each = ByBegin.lower_bound(Range.Begin);
       Each != ByBegin.end() && Each->first < Range.End; ++Each)
    Found.push_back(Each->second);
  return Found;
}

static bool areJoined(const Allocation &A, const Allocation &Next) {
  return A.Kind == MemoryKind::Mapped && Next.Kind == MemoryKind::Mapped &&
         !A.isFreed() && !Next.isFreed() && A.end() == Next.Begin &&
         (A.Reservation.Begin == Next.Reservation.Begin || A.IsPlaced ||
          Next.IsPlaced);
}

// Gives the run of live mappings around Address its bounds.
void AllocationMap::joinMappings(uint64_t Address) {
  const Allocation *A = find(Address);
  if (!A || A->Kind != MemoryKind::Mapped || A->isFreed())
    return;
  auto First = ByBegin.find(A->Begin), End = std::next(First);
  while (First != ByBegin.begin() &&
         areJoined(std::prev(First)->second, First->second))
    --First;
  while (End != ByBegin.end() && areJoined(std::prev(End)->second, End->second))
    ++End;
  const AddressRange Run = {First->first, std::prev(End)->second.end()};
  abi::StoreWidth Widest = abi::StoreWidth::Byte;
  for (auto Each = First; Each != End; ++Each) {
    Each->second.Run = Run;
    Widest = abi::wider(Widest, std::exchange(Each->second.RunStoreWidth,
                                              abi::StoreWidth::Byte));
    if (Each != First &&
        Each->second.UserPool == std::prev(Each)->second.UserPool)
      Updates.back().End = Each->second.end();
    else
      Updates.push_back(updateFor(Each));
  }
  raiseStoreWidth(First->second, Widest);
}

void AllocationMap::unmap(uint64_t Begin, CallRecord Freed) {
  const auto Position = ByBegin.find(Begin);
  if (Position == ByBegin.end())
    return;
  Allocation &A = Position->second;
  A.Freed = Freed;
  A.IsReleased = true;
  A.Run = {};
  retireMarks(A);
  publish(Position, Updates);
  joinMappings(A.Begin - 1);
  joinMappings(A.end());
}

void AllocationMap::giveMarks(uint64_t Begin,
                              std::shared_ptr<AllocationMarks> Marks) {
  const auto Position = ByBegin.find(Begin);
  if (Position == ByBegin.end())
    return;
  Allocation &A = Position->second;
  A.Marks = std::move(Marks);
  A.Marks->StoreWidth = abi::wider(A.Marks->StoreWidth, A.RunStoreWidth);
  publishMarks(A);
}

void AllocationMap::rename(uint64_t Begin, const std::string &Name) {
  if (const auto Position = ByBegin.find(Begin); Position != ByBegin.end())
    Position->second.Name = Name;
}

void AllocationMap::raiseStoreWidth(uint64_t Address, abi::StoreWidth G) {
  if (const Allocation *A = find(Address))
    raiseStoreWidth(*A, G);
}

// One pointer can write all of a run of mappings.
void AllocationMap::raiseStoreWidth(const Allocation &A, abi::StoreWidth G) {
  if (!A.Run.End)
    return raiseOne(A, G);
  if (G <= A.RunStoreWidth)
    return;
  for (auto Each = ByBegin.find(A.Run.Begin);
       Each != ByBegin.end() && Each->first < A.Run.End; ++Each) {
    Each->second.RunStoreWidth = G;
    raiseOne(Each->second, G);
  }
}

void AllocationMap::raiseOne(const Allocation &A, abi::StoreWidth G) {
  if (!A.Marks || G <= A.Marks->StoreWidth)
    return;
  A.Marks->StoreWidth = G;
  publishMarks(A);
}

std::vector<std::shared_ptr<AllocationMarks>>
AllocationMap::dropMarks(uint64_t Owner) {
  std::vector<std::shared_ptr<AllocationMarks>> Dropped;
  for (auto &[Begin, A] : ByBegin)
    if (A.Owner == Owner && A.Marks) {
      Dropped.push_back(A.Marks);
      retireMarks(A);
    }
  return Dropped;
}

void AllocationMap::erase(Iterator Position) {
  Allocation A = Position->second;
  retireMarks(A);
  if (A.isQuarantined()) {
    Quarantine &Q = Quarantines[{A.Owner, A.Order}];
    Q.Begins.erase(std::find(Q.Begins.begin(), Q.Begins.end(), A.Begin));
    Q.Bytes -= A.Footprint;
  }
  const auto Next = ByBegin.erase(Position);
  Updates.push_back({A.Begin, A.Begin + A.Footprint, {}});
  publishEdges(A, Updates);
  if (Next != ByBegin.begin() && areInOneRun(std::prev(Next)->second, A))
    Updates.push_back(updateFor(std::prev(Next)));
  if (Next != ByBegin.end() && areInOneRun(A, Next->second))
    Updates.push_back(updateFor(Next));
  if (A.Run.End) {
    joinMappings(A.Begin - 1);
    joinMappings(A.end());
  }
}

void AllocationMap::add(const Allocation &A) {
  if (const Allocation *Stale = find(A.Begin))
    remove(Stale->Begin);
  for (auto Next = ByBegin.lower_bound(A.Begin);
       Next != ByBegin.end() && holds(A, Next->first);)
    erase(Next++);
  publish(ByBegin.emplace(A.Begin, A).first, Updates);
  publishMarks(A);
  joinMappings(A.Begin);
}

const Allocation *AllocationMap::find(uint64_t Address) const {
  const auto After = ByBegin.upper_bound(Address);
  if (After == ByBegin.begin() || !holds(std::prev(After)->second, Address))
    return nullptr;
  return &std::prev(After)->second;
}

const Allocation *AllocationMap::findReleased(uint64_t Address) const {
  const auto Found = std::find_if(
      Released.rbegin(), Released.rend(),
      [Address](const Allocation &A) { return holds(A, Address); });
  return Found == Released.rend() ? nullptr : &*Found;
}

void AllocationMap::enterQuarantine(const Allocation &A) {
  Quarantine &Q = Quarantines[{A.Owner, A.Order}];
  Q.Begins.push_back(A.Begin);
  Q.Bytes += A.Footprint;
}

bool AllocationMap::quarantine(uint64_t Begin, CallRecord Freed) {
  const auto Position = ByBegin.find(Begin);
  if (Position == ByBegin.end() || Position->second.isFreed())
    return false;
  Position->second.Freed = Freed;
  retireMarks(Position->second);
  enterQuarantine(Position->second);
  publish(Position, Updates);
  return true;
}

Allocation *AllocationMap::findSame(const Allocation &A) {
  const auto Position = ByBegin.find(A.Begin);
  return Position != ByBegin.end() && Position->second.History == A.History &&
                 (A.History || Position->second.Identity == A.Identity)
             ? &Position->second
             : nullptr;
}

Allocation AllocationMap::beginFree(Allocation A, CallRecord Freed,
                                    bool IsReleased) {
  Allocation *Current = findSame(A);
  Allocation &Changed = Current && !Current->isFreed() ? *Current : A;
  Changed.Freed = Freed;
  Changed.Order = FreeOrder::Stream;
  Changed.IsFreePending = true;
  Changed.IsReleased = IsReleased;
  return Changed;
}

void AllocationMap::finishFree(const Allocation &A) {
  Allocation *Current = findSame(A);
  if (!Current || !std::exchange(Current->IsFreePending, false))
    return;
  retireMarks(*Current);
  if (Current->isQuarantined())
    enterQuarantine(*Current);
  publish(ByBegin.find(A.Begin), Updates);
}

void AllocationMap::settleOverlap(const Allocation &A) {
  if (Allocation *Current = findSame(A);
      Current && --Current->PendingOverlaps == 0)
    publish(ByBegin.find(A.Begin), Updates);
}

void AllocationMap::revive(uint64_t Begin) {
  const auto Position = ByBegin.find(Begin);
  if (Position == ByBegin.end() || !Position->second.Graph)
    return;
  Position->second.Freed = {};
  Position->second.IsFreePending = Position->second.IsReleased = false;
}

std::vector<Allocation>
AllocationMap::trimQuarantine(uint64_t Owner, uint64_t Limit, FreeOrder Order) {
  std::vector<Allocation> Evicted;
  const Quarantine &Q = Quarantines[{Owner, Order}];
  const auto Evict = [&](uint64_t Begin) {
    Evicted.push_back(ByBegin.at(Begin));
    remove(Begin, Evicted.back().Freed);
  };
  // One allocation that could never fit must not push out all the others.
  if (Q.Bytes > Limit && ByBegin.at(Q.Begins.back()).Footprint > Limit)
    Evict(Q.Begins.back());
  // Going well under the limit spreads one shadow write over many frees.
  if (Q.Bytes > Limit)
    while (Q.Bytes > Limit - Limit / 8 &&
           (Q.Begins.size() > 1 || Q.Bytes > Limit))
      Evict(Q.Begins.front());
  return Evicted;
}

void AllocationMap::remove(uint64_t Begin, CallRecord Freed) {
  const auto Position = ByBegin.find(Begin);
  if (Position == ByBegin.end())
    return;
  if (Freed.Name) {
    if (Released.size() == RememberedReleases)
      Released.pop_front();
    Released.emplace_back(Position->second).Freed = Freed;
    Released.back().Marks = nullptr;
  }
  erase(Position);
}

void AllocationMap::removeAllOf(uint64_t Owner) {
  // Oldest first, which keeps erasing from the quarantine linear.
  for (const FreeOrder Order : {FreeOrder::Host, FreeOrder::Stream}) {
    trimQuarantine(Owner, 0, Order);
    Quarantines.erase({Owner, Order});
  }
  for (auto Next = ByBegin.begin(); Next != ByBegin.end();) {
    const auto Current = Next++;
    Allocation &A = Current->second;
    if (A.Owner == Owner && A.outlivesContext())
      retireMarks(A);
    else if (A.Owner == Owner)
      erase(Current);
  }
}

void AllocationMap::transfer(uint64_t Owner, uint64_t NewOwner) {
  for (auto &[Begin, A] : ByBegin)
    if (A.Owner == Owner)
      A.Owner = NewOwner;
}

uint64_t AllocationMap::quarantinedDeviceBytes(uint64_t Owner) const {
  const auto Q = Quarantines.find({Owner, FreeOrder::Host});
  if (Q == Quarantines.end())
    return 0;
  uint64_t Bytes = 0;
  for (const uint64_t Begin : Q->second.Begins)
    // CUDA gives a large allocation whole pages.
    if (const Allocation &A = ByBegin.at(Begin); A.Kind == MemoryKind::Device)
      Bytes += A.Footprint > abi::PageSize / 2
                   ? (A.Footprint + abi::PageSize - 1) & -abi::PageSize
                   : A.Footprint;
  return Bytes;
}

std::vector<ShadowUpdate> AllocationMap::takeUpdates() {
  return std::exchange(Updates, {});
}

std::vector<MarkUpdate> AllocationMap::takeMarkUpdates() {
  return std::exchange(MarkUpdates, {});
}

std::vector<ShadowUpdate> AllocationMap::snapshot() const {
  std::vector<ShadowUpdate> Result;
  for (auto Run = ByBegin.begin(); Run != ByBegin.end(); Run = endOfRun(Run))
    publish(Run, Result);
  return Result;
}

const Allocation *AllocationMap::findJustAfter(uint64_t Address) const {
  const uint64_t Start = (Address / GranuleSize + 1) * GranuleSize;
  const Allocation *Next = find(Start), *Before = find(Address);
  if (!Next || Next->Begin != Start || Next->isFreed() ||
      Next->Kind == MemoryKind::Registered || Next->Kind == MemoryKind::Mapped)
    return nullptr;
  return !Before || Before->end() + (Start - Address) < Address ? Next
                                                                : nullptr;
}
