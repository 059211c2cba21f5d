#include "runtime/host/pools/UserPools.h"

#include "runtime/host/diagnosis/Diagnosis.h"
#include "runtime/host/memory/ShiftedPointers.h"
#include "runtime/host/pools/PoolReports.h"
#include "runtime/host/support/Output.h"

using namespace cudasan;

void UserPools::warnOnce(const std::string &Message) {
  if (Warnings.insert(Message).second)
    warn(Message);
}

void UserPools::reserve(AddressRange Range) {
  const std::lock_guard Lock(Mutex);
  Allocation &A = Reservations[Range.Begin] = {};
  A.Begin = Range.Begin;
  A.Size = A.Footprint = Range.End - Range.Begin;
  A.Kind = MemoryKind::Mapped;
}

void UserPools::unreserve(AddressRange Range) {
  const std::lock_guard Lock(Mutex);
  Reservations.erase(Range.Begin);
  Regions.forget(Range.Begin, Range.End);
}

UserPoolState UserPools::stateAt(uint64_t Address) {
  const std::lock_guard Lock(Mutex);
  const std::optional<Allocation> A = findHome(Address);
  return A ? A->UserPool : UserPoolState::None;
}

std::optional<Allocation> UserPools::findHome(uint64_t Address) {
  std::optional<Allocation> A = Registry.find(Address);
  if (const auto After = Reservations.upper_bound(Address);
      (!A || A->isFreed()) && After != Reservations.begin() &&
      Address < std::prev(After)->second.end())
    return std::prev(After)->second;
  return A;
}

void UserPools::setState(AddressRange Extent, UserPoolState State) {
  Registry.lock()->setUserPoolState(Extent, State);
  if (const auto Found = Reservations.find(Extent.Begin);
      Found != Reservations.end())
    Found->second.UserPool = State;
}

// A freed allocation's regions stay for a while, but count for nothing.
bool UserPools::isFollowed(uint64_t Address) {
  const std::optional<Allocation> A = findHome(Address);
  return A && A->UserPool == UserPoolState::Followed;
}

void UserPools::forgetFreedAllocations() {
  for (auto Next = Followed.begin(); Next != Followed.end();) {
    const PoolRegion *A = Regions.findInnermost(*Next, RegionRole::Allocation);
    const bool IsCurrent = A && A->Begin == *Next;
    const bool IsLive = IsCurrent && isFollowed(*Next);
    if (IsCurrent && !IsLive)
      Regions.forget(A->Begin, A->End);
    Next = IsLive ? std::next(Next) : Followed.erase(Next);
  }
  FollowedAtLastSweep = Followed.size();
}

void UserPools::startFollowing(const Allocation &A) {
  // Sweeping only when the set has doubled keeps the cost for each allocation
  // constant.
  if (Followed.size() > 2 * FollowedAtLastSweep)
    forgetFreedAllocations();
  const auto [Begin, End] = A.extent();
  PoolRegion Whole = {Begin, End, RegionRole::Allocation};
  if (const std::shared_ptr<Device> Owner = Registry.findDevice(A.Owner);
      Owner && A.Kind != MemoryKind::Managed && A.Kind != MemoryKind::Pinned)
    Whole.DeviceOrdinal = Owner->context().ordinal();
  Regions.add(std::move(Whole));
  EmptyRegions.erase(EmptyRegions.lower_bound(Begin),
                     EmptyRegions.lower_bound(End));
  setState(A.extent(), UserPoolState::Followed);
  Followed.insert(Begin);
  IsActive = true;
}

// Returns the allocation that holds the range, if its regions are followed.
std::optional<Allocation> UserPools::followRange(uint64_t Begin,
                                                 uint64_t Size) {
  std::optional<Allocation> A = findHome(Begin);
  if (!A || A->isFreed() || A->Kind == MemoryKind::Registered) {
    if (Registry.backend().locate(Begin) == Residence::Device)
      warnOnce("a pool's memory has no known bounds, so its regions go "
               "unchecked");
    return std::nullopt;
  }
  if (const uint64_t End = A->extent().End; Begin > End || Size > End - Begin) {
    abandon(Begin, "a heap or region reaches past the end of its allocation");
    return std::nullopt;
  }
  if (A->UserPool == UserPoolState::Abandoned || A->Size == 0)
    return std::nullopt;
  if (A->UserPool == UserPoolState::None)
    startFollowing(*A);
  return A;
}

void UserPools::abandon(uint64_t Address, const char *Reason) {
  warnOnce(std::string(Reason) + ", so that pool's regions go unchecked");
  if (const std::optional<Allocation> A = findHome(Address))
    setState(A->extent(), UserPoolState::Abandoned);
}

uint64_t UserPools::addHeap(PoolRegion Heap) {
  Foreign.resolve({Heap.Begin});
  const std::lock_guard Lock(Mutex);
  // An empty heap's address may be another heap's handle.
  if (Heap.Begin == Heap.End)
    return UINT64_MAX;
  return followRange(Heap.Begin, Heap.End - Heap.Begin)
             ? Regions.addHeap(std::move(Heap))
             : Heap.Begin;
}

const PoolRegion *UserPools::findHeap(uint64_t Handle) {
  const PoolRegion *Heap = Regions.findHeap(Handle);
  return Heap && isFollowed(Heap->Begin) ? Heap : nullptr;
}

void UserPools::removeHeap(uint64_t Handle) {
  const std::lock_guard Lock(Mutex);
  if (const PoolRegion *Heap = findHeap(Handle))
    Regions.removeHeap(*Heap);
}

void UserPools::markFreed(PoolRegion Block, const CallRecord &Call) {
  if (Block.IsInNode)
    abandon(
        Block.Begin,
        "a node that was set up by hand uses a region that has been released");
  Sets.forget(Block.Serial);
  Block.Freed = Call;
  Regions.add(std::move(Block));
}

void UserPools::resetHeap(uint64_t Handle, const char *Call) {
  const CallRecord Freed = {Call, captureStack()};
  const std::lock_guard Lock(Mutex);
  const PoolRegion *Found = findHeap(Handle);
  if (!Found && Handle != ProcessWideHeap)
    return;
  const PoolRegion Heap =
      Found ? *Found
            : PoolRegion{0, RegionMap::AddressLimit, RegionRole::Layout};
  Regions.clearHeap(Heap);
  if (Heap.Role != RegionRole::Heap)
    return;
  for (PoolRegion &Block : Regions.liveBlocksIn(Heap.Begin, Heap.End))
    markFreed(std::move(Block), Freed);
  EmptyRegions.erase(EmptyRegions.lower_bound(Heap.Begin),
                     EmptyRegions.lower_bound(Heap.End));
}

void UserPools::insert(PoolRegion R, const char *IfOverlapping) {
  if (R.Begin == R.End)
    EmptyRegions.insert(R.Begin);
  else if (R.Role == RegionRole::Block &&
           !Regions.liveBlocksIn(R.Begin, R.End).empty())
    abandon(R.Begin, IfOverlapping);
  else
    Regions.add(std::move(R));
}

// For a region whose heap says nothing of its use.
static RegionRole roleByPlace(const RegionMap &Regions, uint64_t Begin) {
  return Regions.isUnallotted(Begin) ? RegionRole::Block
                                     : RegionRole::Annotation;
}

void UserPools::allocate(Span Range, std::optional<uint64_t> Heap,
                         const std::string &Name, const char *Call) {
  const uint64_t Begin = Range.address();
  PoolRegion R = {Begin,
                  Begin + Range.Size,
                  RegionRole::Block,
                  Name,
                  {Call, captureStack()}};
  if (!Registry.find(Begin))
    Foreign.resolve({Begin});
  const std::lock_guard Lock(Mutex);
  const std::optional<Allocation> A = followRange(Begin, Range.Size);
  if (!A)
    return;
  if (!Heap) {
    const auto [First, End] = A->extent();
    if (const PoolRegion *Outer = Regions.findBlock(Begin);
        Outer && Outer->IsTensor && !Outer->isFreed())
      Regions.addHeap({Outer->Begin, Outer->usableEnd(), RegionRole::Heap});
    else if (!Regions.findInnermost(std::min(Begin, End - 1), RegionRole::Heap))
      Regions.addHeap({First, End, RegionRole::Heap, A->Name});
  } else if (const PoolRegion *Named = findHeap(*Heap); !Named) {
    R.Role = roleByPlace(Regions, Begin);
  } else if (Named->Role == RegionRole::Layout) {
    R.Role = RegionRole::Annotation;
    R.Handle = *Heap;
  }
  shiftedPointers().noteBlock(Begin);
  R.Capture = Capture;
  insert(std::move(R), "a new region overlaps a live one");
}

const PoolRegion *UserPools::findLive(uint64_t Begin) {
  return isFollowed(Begin) ? Regions.findStartingAt(Begin) : nullptr;
}

void UserPools::resize(Span Range) {
  const std::lock_guard Lock(Mutex);
  const uint64_t Begin = Range.address();
  const auto Empty = EmptyRegions.find(Begin);
  if (!isFollowed(Begin) || (!findLive(Begin) && Empty == EmptyRegions.end()) ||
      !followRange(Begin, Range.Size))
    return;
  PoolRegion R = {Begin, Begin, roleByPlace(Regions, Begin)};
  if (const PoolRegion *Old = findLive(Begin)) {
    R = *Old;
    Regions.remove(R);
  } else {
    EmptyRegions.erase(Empty);
  }
  R.End = Begin + Range.Size;
  insert(std::move(R), "a region has grown over a live one");
}

// The heaps in the container go too, whether or not the program unregisters
// them.
void UserPools::releaseContainer(PoolRegion Container, const CallRecord &Call) {
  for (const auto &R :
       Regions.layers().overlapping(Container.Begin, Container.End))
    if ((R->Role == RegionRole::Heap || R->Role == RegionRole::Container) &&
        !Container.isInnerTo(*R))
      Regions.remove(*R);
  Container.Role = RegionRole::Block;
  markFreed(std::move(Container), Call);
}

void UserPools::release(uint64_t Begin, const char *Call) {
  const CallRecord Freed = {Call, captureStack()};
  std::unique_lock Lock(Mutex);
  if (const auto Empty = EmptyRegions.find(Begin);
      Empty != EmptyRegions.end()) {
    EmptyRegions.erase(Empty);
    return;
  }
  if (const PoolRegion *Live = findLive(Begin)) {
    if (Live->Role == RegionRole::Block)
      return markFreed(*Live, Freed);
    if (Live->Role == RegionRole::Container)
      return releaseContainer(*Live, Freed);
    Sets.forget(Live->Serial);
    return Regions.remove(*Live);
  }
  const std::optional<Allocation> A = Registry.find(Begin);
  if (!A || A->UserPool != UserPoolState::Followed || A->isFreed() ||
      !Regions.findInnermost(std::min(Begin, A->extent().End - 1),
                             RegionRole::Heap))
    return;
  const PoolRegion *Near = Regions.findNearestBlock(Begin);
  Report R = diagnoseCall(Near && Near->Begin == Begin ? ErrorKind::DoubleFree
                                                       : ErrorKind::InvalidFree,
                          Freed, Begin, nullptr);
  if (Near)
    R.Nearest = describeRegion(Regions, *Near);
  // A debugger may stop in the report, and ask about a region.
  Lock.unlock();
  Reports.report(R);
}

void UserPools::rename(uint64_t Begin, const std::string &Name) {
  const std::lock_guard Lock(Mutex);
  const PoolRegion *Old = findLive(Begin);
  const PoolRegion *Whole =
      Regions.findInnermost(Begin, RegionRole::Allocation);
  // An annotation has no bounds, so an overflow's report names the allocation.
  if (!Old || (Old->Role == RegionRole::Annotation && Old->contains(*Whole)))
    Registry.lock()->rename(Begin, Name);
  if (!Old)
    return;
  PoolRegion New = *Old;
  New.Name = Name;
  Regions.replace(*Old, std::move(New));
}

void UserPools::permit(uint64_t Set, uint64_t Begin,
                       std::optional<uint32_t> Allowed) {
  const std::lock_guard Lock(Mutex);
  if (const std::optional<Allocation> A = Registry.find(Begin);
      A && A->Begin == Begin && !findLive(Begin) &&
      followRange(Begin, A->Size) && !Regions.isUnallotted(Begin))
    Regions.add(
        {Begin, A->end(), RegionRole::Annotation, A->Name, A->Allocated});
  const PoolRegion *R = findLive(Begin);
  if (!R)
    return;
  Sets.assign(Set, R->Serial, Allowed);
  Regions.touch(R->Begin, R->End);
  if (R->Role == RegionRole::Annotation)
    Regions.guard(*R);
}

void UserPools::permitPeer(uint64_t Set, int Peer,
                           std::optional<uint32_t> Allowed) {
  const std::lock_guard Lock(Mutex);
  Sets.assignPeer(Set, Peer, Allowed);
  IsActive = true;
  Regions.touch(0, RegionMap::AddressLimit);
}

uint64_t UserPools::createPermissions(uint32_t Excluded) {
  const std::lock_guard Lock(Mutex);
  return Sets.create(Excluded);
}

void UserPools::destroyPermissions(uint64_t Set) {
  const std::lock_guard Lock(Mutex);
  Sets.destroy(Set);
}

void UserPools::resetPermissions(uint64_t Set) {
  const std::lock_guard Lock(Mutex);
  Sets.reset(Set);
  Regions.touch(0, RegionMap::AddressLimit);
}

void UserPools::bind(uint64_t Set, uint32_t AlsoExcluded) {
  const std::lock_guard Lock(Mutex);
  Sets.bind(Set, AlsoExcluded);
}
