#include "runtime/host/ProgramPools.h"

#include "runtime/host/Diagnosis.h"
#include "runtime/host/Output.h"

using namespace cudasan;

namespace {
struct Binding {
  uint64_t Number;
  PermissionSet Permissions;
};
} // namespace

// A pointer, since static destructors still call CUDA after the thread's own.
static thread_local const Binding *Bound;

void ProgramPools::warnOnce(const std::string &Message) {
  if (Warnings.insert(Message).second)
    warn(Message);
}

// Returns the allocation that holds the range, if its regions are followed.
std::optional<Allocation> ProgramPools::divide(uint64_t Begin, uint64_t Size) {
  std::optional<Allocation> A = Known.find(Begin);
  if (!A || A->isFreed() || A->Kind == MemoryKind::Registered) {
    if (Known.backend().locate(Begin) == Residence::Device)
      warnOnce("a pool's memory has no known bounds, so its regions go "
               "unchecked");
    return std::nullopt;
  }
  if (Begin > A->end() || Size > A->end() - Begin) {
    abandon(Begin, "a heap or region reaches past the end of its allocation");
    return std::nullopt;
  }
  if (A->Divided == Division::Abandoned)
    return std::nullopt;
  if (A->Divided == Division::None) {
    Regions.forget(A->Begin, A->end());
    Known.lock()->setDivision(A->Begin, Division::Followed);
    Divided[A->Begin] = A->end();
  }
  ++Version;
  return A;
}

void ProgramPools::abandon(uint64_t Address, const char *Reason) {
  warnOnce(std::string(Reason) + ", so that pool's regions go unchecked");
  if (const std::optional<Allocation> A = Known.find(Address))
    Known.lock()->setDivision(A->Begin, Division::Abandoned);
  ++Version;
}

uint64_t ProgramPools::addHeap(PoolHeap Heap) {
  Foreign.resolve({Heap.Begin});
  const std::lock_guard Lock(Mutex);
  return divide(Heap.Begin, Heap.End - Heap.Begin)
             ? Regions.addHeap(std::move(Heap))
             : 0;
}

void ProgramPools::removeHeap(uint64_t Handle) {
  const std::lock_guard Lock(Mutex);
  Regions.removeHeap(Handle);
  ++Version;
}

void ProgramPools::markFreed(PoolRegion &R, const CallRecord &Call) {
  if (R.IsCaptured)
    abandon(R.Begin, "a graph uses a region that has been released");
  R.Freed = Call;
  ++Version;
}

void ProgramPools::resetHeap(uint64_t Handle, const char *Call) {
  const CallRecord Freed = {Call, captureStack()};
  const std::lock_guard Lock(Mutex);
  const PoolHeap *Heap = Regions.findHeap(Handle);
  if (!Heap)
    return;
  for (const uint64_t Begin : Regions.liveIn(Heap->Begin, Heap->End))
    markFreed(*Regions.edit(Begin), Freed);
  EmptyRegions.erase(EmptyRegions.lower_bound(Heap->Begin),
                     EmptyRegions.lower_bound(Heap->End));
}

void ProgramPools::allocate(Span Range, const std::string &Name,
                            const char *Call, bool ImpliesHeap) {
  const CallRecord Allocated = {Call, captureStack()};
  const uint64_t Begin = Range.address();
  if (!Known.find(Begin))
    Foreign.resolve({Begin});
  const std::lock_guard Lock(Mutex);
  const std::optional<Allocation> A = divide(Begin, Range.Size);
  if (!A)
    return;
  if (ImpliesHeap && A->Divided == Division::None)
    Regions.addHeap({A->Begin, A->end(), A->Name});
  if (Range.Size == 0)
    EmptyRegions.insert(Begin);
  else if (!Regions.add({Begin, Begin + Range.Size, 0, Name, Allocated}))
    abandon(Begin, "a new region overlaps a live one");
}

void ProgramPools::ignore(uint64_t Begin) {
  const std::lock_guard Lock(Mutex);
  EmptyRegions.insert(Begin);
}

// Stale regions stay until the next launch, but their allocation has no mark.
PoolRegion *ProgramPools::findLive(uint64_t Begin) {
  const std::optional<Allocation> A = Known.find(Begin);
  PoolRegion *R =
      A && A->Divided == Division::Followed ? Regions.edit(Begin) : nullptr;
  return R && !R->isFreed() ? R : nullptr;
}

void ProgramPools::resize(Span Range) {
  const std::lock_guard Lock(Mutex);
  const uint64_t Begin = Range.address();
  const PoolRegion *Old = findLive(Begin);
  const auto Empty = EmptyRegions.find(Begin);
  if ((!Old && Empty == EmptyRegions.end()) || !divide(Begin, Range.Size))
    return;
  PoolRegion R = Old ? *Old : PoolRegion{Begin};
  R.End = Begin + Range.Size;
  if (Old)
    Regions.remove(Begin);
  else
    EmptyRegions.erase(Empty);
  if (Range.Size == 0)
    EmptyRegions.insert(Begin);
  else if (!Regions.add(std::move(R)))
    abandon(Begin, "a region has grown over a live one");
}

static Region describeRegion(const RegionMap &Regions, const PoolRegion &R) {
  Region Result = {R.Begin, R.End, abi::ObjectKind::None, R.Name, {}, {}};
  if (R.Allocated.Name)
    Result.Allocated = {R.Allocated.Name, symbolize(R.Allocated.Where)};
  if (R.isFreed())
    Result.Freed = {R.Freed.Name, symbolize(R.Freed.Where)};
  if (const PoolHeap *Heap = Regions.heapAt(R.Begin))
    Result.PoolName = Heap->Name;
  return Result;
}

void ProgramPools::release(uint64_t Begin, const char *Call) {
  const CallRecord Freed = {Call, captureStack()};
  const std::lock_guard Lock(Mutex);
  if (const auto Empty = EmptyRegions.find(Begin);
      Empty != EmptyRegions.end()) {
    EmptyRegions.erase(Empty);
    return;
  }
  if (PoolRegion *Live = findLive(Begin))
    return markFreed(*Live, Freed);
  const std::optional<Allocation> A = Known.find(Begin);
  if (!A || A->Divided != Division::Followed || A->isFreed())
    return;
  const PoolRegion *Near = Regions.findNearest(Begin);
  Report R = diagnoseCall(Near && Near->Begin == Begin ? ErrorKind::DoubleFree
                                                       : ErrorKind::InvalidFree,
                          Freed, Begin, nullptr);
  if (Near)
    R.Nearest = describeRegion(Regions, *Near);
  Reports.report(R);
}

void ProgramPools::rename(uint64_t Begin, const std::string &Name) {
  const std::lock_guard Lock(Mutex);
  if (PoolRegion *R = findLive(Begin)) {
    R->Name = Name;
    ++Version;
  } else {
    Known.lock()->rename(Begin, Name);
  }
}

void ProgramPools::permit(PermissionSet *Set, uint64_t Begin,
                          std::optional<uint32_t> Permissions) {
  const std::lock_guard Lock(Mutex);
  if (const std::optional<Allocation> A = Known.find(Begin);
      A && A->Divided == Division::None && A->Size && divide(A->Begin, A->Size))
    Regions.add({A->Begin, A->end(), 0, A->Name, A->Allocated});
  PoolRegion *R = findLive(Begin);
  if (!R)
    return;
  if (!Set)
    R->Permissions = Permissions.value_or(abi::MayDoAnything);
  else if (Permissions)
    Set->BySerial[R->Serial] = *Permissions;
  else
    Set->BySerial.erase(R->Serial);
  ++Version;
}

void ProgramPools::resetPermissions(PermissionSet *Set) {
  const std::lock_guard Lock(Mutex);
  if (Set)
    return Set->BySerial.clear();
  for (const uint64_t Begin : Regions.liveIn(0, UINT64_MAX)) {
    Regions.edit(Begin)->Permissions = abi::MayDoAnything;
    ++Version;
  }
}

void ProgramPools::bind(const PermissionSet *Set, uint32_t AlsoExcluded) {
  const std::lock_guard Lock(Mutex);
  delete Bound;
  Bound = Set ? new Binding{++LastBinding,
                            {Set->Excluded | AlsoExcluded, Set->BySerial}}
              : nullptr;
}

static uint32_t forbiddenIn(const PoolRegion &R) {
  uint32_t Allowed = R.Permissions;
  if (Bound) {
    const PermissionSet &Set = Bound->Permissions;
    const auto Listed = Set.BySerial.find(R.Serial);
    Allowed =
        Listed == Set.BySerial.end() ? Allowed & ~Set.Excluded : Listed->second;
  }
  return abi::MayDoAnything & ~Allowed;
}

void ProgramPools::forgetFreedAllocations() {
  for (auto Next = Divided.begin(); Next != Divided.end();)
    if (const std::optional<Allocation> A = Known.find(Next->first);
        A && A->Begin == Next->first && A->Divided == Division::Followed) {
      ++Next;
    } else {
      if (!A || A->Divided != Division::Followed)
        Regions.forget(Next->first,
                       std::min(Next->second, std::next(Next) == Divided.end()
                                                  ? UINT64_MAX
                                                  : std::next(Next)->first));
      Next = Divided.erase(Next);
    }
}

std::unique_lock<std::mutex>
ProgramPools::prepareLaunch(Device &D,
                            const std::function<bool()> &WaitUntilIdle) {
  if (!isActive())
    return {};
  std::unique_lock Launching(LaunchMutex);
  std::unique_lock Lock(Mutex);
  const uint64_t BindingNumber = Bound ? Bound->Number : 0;
  Published &Last = ByDevice[D.id().Serial];
  if (Last.Version == Version && Last.Binding == BindingNumber)
    return Launching;

  Lock.unlock();
  const bool IsIdle = WaitUntilIdle();
  Lock.lock();
  if (!IsIdle)
    for (const auto &[Begin, End] : Divided)
      abandon(Begin, "the device stayed busy while a pool's regions changed");
  forgetFreedAllocations();
  Last = {Version, BindingNumber, Regions};
  Lock.unlock();
  if (IsIdle)
    D.writeRegions(Last.Regions.spans(forbiddenIn));
  return Launching;
}

void ProgramPools::noteCaptured(const std::vector<uint64_t> &Pointers) {
  const std::lock_guard Lock(Mutex);
  for (const uint64_t Pointer : Pointers)
    if (const PoolRegion *R = Regions.find(Pointer); R && !R->isFreed())
      Regions.edit(R->Begin)->IsCaptured = true;
}

void ProgramPools::refine(const Device &D, const abi::FaultRecord &Record,
                          Report &R) {
  const std::optional<Allocation> A =
      R.Nearest && R.Nearest->Kind == abi::ObjectKind::None
          ? Known.find(R.Nearest->Begin)
          : std::nullopt;
  // The whole allocation may have been freed.
  if (!A || A->Divided == Division::None || R.Kind == ErrorKind::UseAfterFree)
    return;
  const std::lock_guard Lock(Mutex);
  const RegionMap &Then = ByDevice[D.id().Serial].Regions;
  const bool Overflows = Record.Kind == abi::Fault::AllocationOverflow;
  const PoolRegion *Near = Overflows ? Then.find(Record.Origin) : nullptr;
  if (!Near || Near->isFreed())
    Near = Then.findNearest(Record.Address);
  if (Near)
    R.Nearest = describeRegion(Then, *Near);
  else if (Overflows && Then.heapAt(Record.Address))
    R.Explanation = "no region of the pool has been handed out";

  if (Record.Kind == abi::Fault::UseAfterFree) {
    R.Kind = ErrorKind::UseAfterFree;
  } else if (Record.Kind == abi::Fault::Forbidden) {
    R.Kind = ErrorKind::PermissionViolation;
    R.Explanation = "the region's NVTX permissions forbid this kind of access";
  }
}

std::optional<Region> ProgramPools::findRegion(uint64_t Address) {
  const std::lock_guard Lock(Mutex);
  const PoolRegion *Holder = Regions.find(Address);
  return Holder ? std::optional(describeRegion(Regions, *Holder))
                : std::nullopt;
}

bool ProgramPools::checkRange(const Allocation &A, uint64_t Address,
                              BadAccess Access, const char *Call) {
  if (A.Divided != Division::Followed)
    return true;
  const std::lock_guard Lock(Mutex);
  const PoolRegion *Holder = Regions.find(Address);
  if (!Holder || (!Holder->isFreed() && Access.Size <= Holder->End - Address))
    return true;
  // A pool may clear or save its heap from the start, or several whole regions.
  const uint64_t End = Address + Access.Size;
  const PoolHeap *Heap = Regions.heapAt(Address);
  const PoolRegion *Last = Regions.find(End - 1);
  if ((Heap && Address == Heap->Begin &&
       (End >= Heap->End || (Holder->isFreed() && End > Holder->End))) ||
      (Last && Last != Holder && Address == Holder->Begin && End == Last->End))
    return true;
  Report R = diagnoseCall(Holder->isFreed() ? ErrorKind::UseAfterFree
                                            : ErrorKind::ApiOutOfBounds,
                          {Call, captureStack()}, Address, nullptr);
  R.Access = Access;
  R.Nearest = describeRegion(Regions, *Holder);
  return !Reports.report(R);
}
