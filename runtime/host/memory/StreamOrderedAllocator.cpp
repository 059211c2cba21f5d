#include "runtime/host/memory/StreamOrderedAllocator.h"

#include "runtime/host/support/Output.h"

#include <utility>

using namespace cudasan;

static uint64_t quarantineLimit() {
  return uint64_t(options().QuarantineSizeMb) << 20;
}

static bool overlap(const Allocation &A, const Allocation &B) {
  return A.Begin < B.Begin + B.Footprint && B.Begin < A.Begin + A.Footprint;
}

static bool conflict(const Allocation &A, const Allocation &B) {
  return overlap(A, B) && (A.Begin != B.Begin || A.Size != B.Size);
}

// Returns how many earlier allocations may still need these addresses.
unsigned StreamOrderedAllocator::countPendingOverlaps(const Allocation &A) {
  unsigned Count = 0;
  for (auto Entry = FreedInGraphs.begin(); Entry != FreedInGraphs.end();) {
    const Allocation &Earlier = Entry->second;
    Count += Earlier.Graph == A.Graph && conflict(Earlier, A);
    // Two graphs never share addresses, so an overlap means that the earlier
    // graph has been destroyed.
    Entry = Earlier.Graph != A.Graph && overlap(Earlier, A)
                ? FreedInGraphs.erase(Entry)
                : std::next(Entry);
  }
  if (ReleasedCount != 0)
    for (auto &[Stream, Frees] : Pending)
      for (PendingFree &F : Frees)
        if (F.Freed.IsReleased && conflict(F.Freed, A)) {
          F.Successors.push_back(A);
          ++Count;
        }
  return Count;
}

const Allocation *
StreamOrderedAllocator::findEarlier(const Allocation &A) const {
  if (const auto Freed = FreedInGraphs.find({A.Begin, A.Size});
      Freed != FreedInGraphs.end())
    return &Freed->second;
  if (ReleasedCount != 0)
    for (const auto &[Stream, Frees] : Pending)
      for (const PendingFree &F : Frees)
        if (F.Freed.IsReleased && overlap(F.Freed, A))
          return &F.Freed;
  return nullptr;
}

void StreamOrderedAllocator::add(
    Allocation A,
    const std::function<void(Allocation &, const Allocation *)> &Track) {
  const std::lock_guard Lock(Mutex);
  collect(false);
  A.PendingOverlaps = countPendingOverlaps(A);
  static std::atomic_flag Warned;
  if (A.PendingOverlaps && !Warned.test_and_set())
    warn("stream-ordered memory was reused while earlier kernels may still "
         "need its old bounds; overflows in it go unseen until they are done" +
         std::string(A.Graph ? ", which in a graph is never"
                             : "; a larger quarantine_size_mb avoids this"));
  if (Track)
    Track(A, findEarlier(A));
  Registry.add(A);
}

cudaError_t StreamOrderedAllocator::release(const Allocation &A,
                                            CallRecord Call,
                                            const StreamInfo &S,
                                            RealCall Real) {
  if (A.Graph)
    return releaseAtOnce(A, Call, Real);
  const std::shared_ptr<Device> Owner = Registry.findDevice(A.Owner);
  // Only a stream of the owner's context can write the owner's table.
  if (!Owner || Owner->id().Handle != S.Context) {
    Registry.lock()->remove(A.Begin, Call);
    Registry.flushShadow();
    return Real();
  }
  const std::lock_guard Lock(Mutex);
  collect(false);
  const bool IsHeld =
      !A.PendingOverlaps && HeldBytes + A.Footprint <= quarantineLimit();
  PendingFree F = {Registry.lock()->beginFree(A, Call, !IsHeld), Owner, {}, {}};
  // Where the stream cannot mark the free, the host does so a little later.
  if (IsHeld && !Owner->pollers().mayFillDevice(&S))
    Owner->shadow().markFreed(A.Begin, A.Footprint, S);
  // The event comes before the real free, and so before any reuse.
  F.Done = Owner->context().recordEvent(S.Handle);
  HeldBytes += IsHeld ? A.Footprint : 0;
  ReleasedCount += !IsHeld;
  Pending[S.Id].push_back(std::move(F));
  HasPending = true;
  if (!IsHeld)
    return Real();
  trim(*Owner, quarantineLimit() - HeldBytes);
  return cudaSuccess;
}

cudaError_t StreamOrderedAllocator::releaseAtOnce(const Allocation &A,
                                                  CallRecord Call,
                                                  RealCall Real) {
  const std::shared_ptr<Device> Owner = Registry.findDevice(A.Owner);
  const std::lock_guard Lock(Mutex);
  const Allocation Freed = Registry.lock()->beginFree(A, Call, A.Graph != 0);
  if (A.Graph) {
    FreedOutsideGraphs.push_back(A.Begin);
    return Real();
  }
  Registry.lock()->finishFree(Freed);
  if (Owner)
    trim(*Owner, quarantineLimit() - HeldBytes);
  return cudaSuccess;
}

void StreamOrderedAllocator::releaseInGraph(const Allocation &A,
                                            CallRecord Call) {
  const std::lock_guard Lock(Mutex);
  FreedInGraphs[{A.Begin, A.Size}] = A;
  if (Call.Name)
    Registry.lock()->beginFree(A, Call, true);
}

std::optional<uint64_t>
StreamOrderedAllocator::sizeInGraph(uint64_t Begin, uint64_t Footprint) {
  const auto IsIt = [&](const Allocation &A) {
    return A.Graph && A.Begin == Begin && A.Footprint == Footprint;
  };
  if (const std::optional<Allocation> A = Registry.find(Begin); A && IsIt(*A))
    return A->Size;
  // A later node's allocation may have taken the addresses.
  const std::lock_guard Lock(Mutex);
  for (const auto &[Range, Freed] : FreedInGraphs)
    if (IsIt(Freed))
      return Freed.Size;
  return std::nullopt;
}

void StreamOrderedAllocator::reviveGraphMemory() {
  const std::lock_guard Lock(Mutex);
  for (const uint64_t Begin : std::exchange(FreedOutsideGraphs, {}))
    Registry.lock()->revive(Begin);
}

void StreamOrderedAllocator::finish(PendingFree &F) {
  HeldBytes -= F.Freed.IsReleased ? 0 : F.Freed.Footprint;
  ReleasedCount -= F.Freed.IsReleased;
  const AllocationRegistry::Locked All = Registry.lock();
  All->finishFree(F.Freed);
  for (const Allocation &Successor : F.Successors)
    All->settleOverlap(Successor);
}

void StreamOrderedAllocator::collect(bool Waits) {
  for (auto Entry = Pending.begin(); Entry != Pending.end();) {
    std::deque<PendingFree> &Frees = Entry->second;
    for (; !Frees.empty(); Frees.pop_front()) {
      PendingFree &F = Frees.front();
      // If the device has been reset, the event is gone and the free is over.
      if (Registry.findDevice(F.On->id().Serial) && !F.Done->isReached(Waits))
        break;
      finish(F);
    }
    Entry = Frees.empty() ? Pending.erase(Entry) : std::next(Entry);
  }
  HasPending = !Pending.empty();
}

void StreamOrderedAllocator::catchUp() {
  if (!HasPending)
    return;
  const std::lock_guard Lock(Mutex);
  collect(false);
}

bool StreamOrderedAllocator::trim(Device &Owner, uint64_t Limit) {
  const std::vector<Allocation> Evicted = Registry.lock()->trimQuarantine(
      Owner.id().Serial, Limit, FreeOrder::Stream);
  if (Evicted.empty())
    return false;
  Registry.flushShadow();
  for (const Allocation &A : Evicted)
    Owner.context().releaseWithoutWaiting(A.Begin);
  Owner.context().finishWrites();
  return true;
}

bool StreamOrderedAllocator::drain(bool Waits) {
  const std::lock_guard Lock(Mutex);
  collect(Waits && HeldBytes != 0);
  bool HasReleased = false;
  for (const std::shared_ptr<Device> &D : Registry.allDevices())
    HasReleased |= trim(*D, 0);
  return HasReleased;
}
