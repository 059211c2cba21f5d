#include "runtime/host/core/MappingTracker.h"

#include <algorithm>

using namespace cudasan;

void MappingTracker::reserve(AddressRange Range, bool IsPlaced) {
  Parts.Pools.reserve(Range);
  const std::lock_guard Lock(Mutex);
  Reservations[Range.Begin] = {Range.End, IsPlaced};
}

// The addresses may next be the host's.
void MappingTracker::unreserve(AddressRange Range) {
  Parts.Pools.unreserve(Range);
  {
    const std::lock_guard Lock(Mutex);
    Reservations.erase(Range.Begin);
    const AllocationRegistry::Locked All = Parts.Registry.lock();
    for (const Allocation &A : All->startingIn(Range))
      if (A.Kind == MemoryKind::Mapped && A.isFreed())
        All->remove(A.Begin, A.Freed);
  }
  Parts.Registry.flushShadow();
}

void MappingTracker::create(uint64_t Handle, int Ordinal) {
  const std::lock_guard Lock(Mutex);
  Private[Handle] = {Ordinal};
}

void MappingTracker::release(uint64_t Handle) {
  const std::lock_guard Lock(Mutex);
  Private.erase(Handle);
}

void MappingTracker::share(uint64_t Handle) {
  std::unique_lock Lock(Mutex);
  const auto Shared = Private.extract(Handle);
  if (!Shared || !Shared.mapped().Mapping)
    return;
  Fresh.erase(Shared.mapped().Mapping);
  Lock.unlock();
  Parts.Uninit.share(Shared.mapped().Mapping);
}

void MappingTracker::map(AddressRange Range, uint64_t Handle,
                         const CallRecord &Call) {
  Allocation A;
  A.Begin = Range.Begin;
  A.Size = A.Footprint = Range.End - Range.Begin;
  A.Kind = MemoryKind::Mapped;
  A.Allocated = Call;

  std::unique_lock Lock(Mutex);
  const auto Memory = Private.find(Handle);
  const bool IsAlias = Memory != Private.end() && Memory->second.Mapping;
  if (Memory != Private.end() && !IsAlias) {
    Memory->second.Mapping = A.Begin;
    Fresh[A.Begin] = Memory->second.Ordinal;
  }
  // After a late start, an unknown reservation may have unknown mappings.
  const auto After = Reservations.upper_bound(A.Begin);
  if (After != Reservations.begin() && A.Begin < std::prev(After)->second.End) {
    const auto &[Begin, Around] = *std::prev(After);
    A.Reservation = {Begin, Around.End};
    A.IsPlaced = Around.IsPlaced;
  }
  Lock.unlock();
  if (IsAlias)
    share(Handle);
  if (!A.Reservation.End)
    return;

  A.UserPool = Parts.Pools.stateAt(A.Begin);
  Parts.Registry.add(A);
  Parts.Observers.notify(&Observer::onAllocate, A);
}

void MappingTracker::allowWrites(AddressRange Range,
                                 const std::vector<int> &Ordinals) {
  const std::shared_ptr<Device> Current = Parts.Registry.currentDevice();
  std::vector<uint64_t> Poisoned;
  {
    const std::lock_guard Lock(Mutex);
    const auto First = Fresh.lower_bound(Range.Begin),
               Last = Fresh.lower_bound(Range.End);
    for (auto Each = First; Each != Last; ++Each)
      if (Current && Each->second == Current->ordinal() &&
          std::count(Ordinals.begin(), Ordinals.end(), Each->second))
        Poisoned.push_back(Each->first);
    Fresh.erase(First, Last);
  }
  for (const uint64_t Begin : Poisoned)
    if (const std::optional<Allocation> A = Parts.Registry.find(Begin);
        A && A->Owner == Current->id().Serial)
      Parts.Uninit.trackMapping(*A);
}

void MappingTracker::unmap(AddressRange Range, const CallRecord &Call) {
  {
    const std::lock_guard Lock(Mutex);
    Fresh.erase(Fresh.lower_bound(Range.Begin), Fresh.lower_bound(Range.End));
  }
  const std::vector<Allocation> Ended =
      Parts.Registry.lock()->startingIn(Range);
  for (const Allocation &A : Ended)
    if (A.Kind == MemoryKind::Mapped && !A.isFreed()) {
      Parts.Registry.lock()->unmap(A.Begin, Call);
      Parts.Observers.notify(&Observer::onFree, A, Call);
    }
  // This gives back the marks.
  Parts.Registry.flushShadow();
}
