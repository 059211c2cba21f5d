// How UserPools follows a framework's caching allocator. A model makes these
// calls thousands of times in a step.

#include "runtime/host/memory/ShiftedPointers.h"
#include "runtime/host/pools/UserPools.h"
#include "runtime/host/support/Visibility.h"

using namespace cudasan;

Framework UserPools::addFramework(const char *Name) {
  HasFramework = true;
  return {Name, Registry.addedCount()};
}

void UserPools::followTensors(const Framework &By, const Allocation &A) {
  // The segment may hold tensors from before the runtime's start.
  if (A.Number <= By.Since ||
      (!SeesWholeProcess &&
       (A.Kind == MemoryKind::Foreign || A.Kind == MemoryKind::Mapped)))
    return setState(A.extent(), UserPoolState::Abandoned);
  startFollowing(A);
  Regions.addHeap(
      {A.extent().Begin, A.extent().End, RegionRole::Heap, By.Name});
}

void UserPools::handOut(const Framework &By, Span Range, uint64_t BlockSize,
                        StackTrace Where) {
  const uint64_t Begin = Range.address();
  const auto StateOfSegment = [&] {
    const AllocationRegistry::Locked All = Registry.lock();
    const Allocation *A = All->find(Begin);
    return A && !A->isFreed() ? A->UserPool : UserPoolState::Abandoned;
  };
  const std::lock_guard Lock(Mutex);
  UserPoolState State = StateOfSegment();
  if (State == UserPoolState::None) {
    if (const std::optional<Allocation> A = Registry.find(Begin))
      followTensors(By, *A);
    State = StateOfSegment();
  }
  if (State != UserPoolState::Followed || Range.Size == 0)
    return;
  if (const PoolRegion *Whole =
          Capture ? Regions.findInnermost(Begin, RegionRole::Allocation)
                  : nullptr;
      Whole && !Whole->BelongsToGraphs) {
    PoolRegion Changed = *Whole;
    Changed.BelongsToGraphs = true;
    Regions.replace(*Whole, std::move(Changed));
  }
  PoolRegion R = {
      Begin, Begin + BlockSize, RegionRole::Block, {}, {By.Name, Where}};
  R.IsTensor = true;
  R.Slack = BlockSize - Range.Size;
  R.Capture = Capture;
  shiftedPointers().noteBlock(Begin);
  Regions.add(std::move(R));
}

void UserPools::takeBack(const Framework &By, uint64_t Begin) {
  const CallRecord Freed = {By.Name, captureUserStack()};
  const std::lock_guard Lock(Mutex);
  if (PoolRegion *Block = Regions.changeBlock(Begin);
      Block && Block->IsTensor) {
    Sets.forget(Block->Serial);
    Block->Freed = Freed;
    return;
  }
  // The program has a pool of its own in the tensor.
  for (const auto &R : RegionLayers::Stack(Regions.layers().at(Begin)))
    if (R->IsTensor && R->Begin == Begin)
      return releaseContainer(*R, Freed);
}
