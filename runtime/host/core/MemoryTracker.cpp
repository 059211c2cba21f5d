#include "runtime/host/core/MemoryTracker.h"

#include "runtime/host/diagnosis/Diagnosis.h"
#include "runtime/host/support/Addresses.h"
#include "runtime/host/support/Output.h"

using namespace cudasan;

bool MemoryTracker::trimQuarantine(Device &Owner, uint64_t Limit) {
  const std::vector<Allocation> Evicted =
      Parts.Registry.lock()->trimQuarantine(Owner.id().Serial, Limit);
  if (Evicted.empty())
    return false;
  // No table may call an address freed once CUDA can hand it out again.
  Parts.Registry.flushShadow();
  for (const Allocation &A : Evicted)
    Owner.context().release(A.Begin, A.Kind == MemoryKind::Pinned);
  return true;
}

bool MemoryTracker::drainQuarantine() {
  const bool HadStreamOrdered = Parts.StreamOrdered.drain(/*Waits=*/true);
  const std::shared_ptr<Device> Current = Parts.Registry.currentDevice();
  const bool HadFreed = Current && trimQuarantine(*Current, 0);
  return Parts.Uninit.releaseSpares() || HadFreed || HadStreamOrdered;
}

uint64_t MemoryTracker::heldBackBytes() {
  const std::optional<ContextId> Id = Parts.Registry.backend().currentContext();
  const std::shared_ptr<Device> Current =
      Id ? Parts.Registry.findDevice(Id->Serial) : nullptr;
  if (!Current)
    return 0;
  // The table holds on to the marks of freed memory until it is flushed.
  Current->shadow().flush();
  MarkStore *Store = MarkStore::of(*Current);
  const uint64_t SpareMarks = Store ? Store->spareBytes() : 0;
  return SpareMarks +
         Parts.Registry.lock()->quarantinedDeviceBytes(Current->id().Serial);
}

cudaError_t MemoryTracker::allocateOrDrain(
    uint64_t &Amount, uint64_t Wanted, uint64_t UnitSize,
    FunctionRef<cudaError_t(size_t, bool)> Allocate) {
  const auto Retry = [&] { return Allocate(Amount, /*IsRetry=*/true); };
  cudaError_t Result = Allocate(Amount, /*IsRetry=*/false);
  if (Result == cudaErrorMemoryAllocation && drainQuarantine())
    Result = Retry();
  if (Result != cudaErrorMemoryAllocation)
    return Result;

  Amount = Wanted;
  Result = Retry();
  if (Result == cudaErrorMemoryAllocation &&
      Parts.Uninit.releaseAll(multiplyAdd(Wanted, UnitSize, 0)))
    Result = Retry();
  if (const std::shared_ptr<Device> Current =
          Result == cudaErrorMemoryAllocation ? Parts.Registry.currentDevice()
                                              : nullptr)
    Current->limits().lendStack([&] { Result = Retry(); });

  static std::atomic_flag Warned;
  if (Result == cudaSuccess && !Warned.test_and_set())
    warn("memory is short, so some allocations have no redzone; an overflow "
         "from the middle of one into the next goes unseen");
  return Result;
}

void MemoryTracker::add(Allocation A) {
  // The poison must be on its way before the registry publishes the marks.
  Parts.Uninit.track(A);
  Parts.Registry.add(A);
  Parts.Observers.notify(&Observer::onAllocate, A);
}

void MemoryTracker::addInStream(Allocation A, cudaStream_t Stream) {
  const std::optional<StreamInfo> S =
      Parts.Registry.backend().describeStream(Stream);
  if (!S)
    return;
  A.Graph = S->Capture;
  A.History = Parts.Order.allocate(*S);
  Parts.StreamOrdered.add(A, [&](Allocation &Added, const Allocation *Earlier) {
    Parts.Uninit.trackInStream(Added, *S, Earlier);
    A.Marks = Added.Marks;
  });
  Parts.Observers.notify(&Observer::onAllocate, A);
}

void MemoryTracker::addInGraph(Allocation A, cudaGraph_t Graph) {
  A.Graph = addressOf(Graph);
  A.History = std::make_shared<StreamOrderHistory>();
  Parts.StreamOrdered.add(std::move(A));
}

// Reports a free of A that does not start at A, or is its second. Memory that
// we do not track is CUDA's to judge.
bool MemoryTracker::canFree(const std::optional<Allocation> &A,
                            uint64_t Address, const CallRecord &Call) {
  if (!A || (A->Begin == Address && !A->isFreed()))
    return true;
  Parts.Reports.report(diagnoseCall(
      A->Begin == Address ? ErrorKind::DoubleFree : ErrorKind::InvalidFree,
      Call, Address, &*A));
  return false;
}

cudaError_t MemoryTracker::freeForReal(uint64_t Address, MemoryKind Kind,
                                       const CallRecord &Call, RealCall Real) {
  AllocationRegistry &Registry = Parts.Registry;
  // The record is removed first: once CUDA has the address back, another thread
  // may get it. Any waiting report still needs the record.
  Faults.reportDeviceFaults();
  std::optional<Allocation> A = Registry.find(Address);
  if (A) {
    Registry.lock()->remove(Address, Call);
    Registry.flushShadow();
  }
  const cudaError_t Result = Real();
  // The free may have waited for the device.
  Sync.noteUnknownOrder();
  if (A && (Result == cudaErrorStreamCaptureUnsupported ||
            Result == cudaErrorInvalidValue))
    Registry.lock()->add(*A);
  if (A && Result == cudaSuccess)
    Parts.Observers.notify(&Observer::onFree, *A, Call);
  if (Result != cudaErrorInvalidValue || Kind == MemoryKind::Registered)
    return Result;

  if (const AllocationRegistry::Locked All = Registry.lock(); !A)
    if (const Allocation *Earlier = All->findReleased(Address))
      A = *Earlier;
  const bool IsRepeated = A && A->isFreed() && A->Begin == Address;
  Parts.Reports.report(
      diagnoseCall(IsRepeated ? ErrorKind::DoubleFree : ErrorKind::InvalidFree,
                   Call, Address, A ? &*A : nullptr));
  return Result;
}

cudaError_t MemoryTracker::quarantineOrFree(uint64_t Address, MemoryKind Kind,
                                            const CallRecord &Call,
                                            RealCall Real) {
  const std::optional<Allocation> A = Parts.Foreign.findCurrent(Address);
  if (!canFree(A, Address, Call))
    return cudaErrorInvalidValue;
  const std::shared_ptr<Device> Owner =
      A && A->freedAs() == Kind ? Parts.Registry.findDevice(A->Owner) : nullptr;
  if (!A || !Owner)
    return freeForReal(Address, Kind, Call, Real);

  // CUDA does not wait before it frees stream-ordered memory.
  if (A->History) {
    Parts.Observers.notify(&Observer::onLifetimeEnd, *A, Call, nullptr);
    Parts.Observers.notify(&Observer::onFree, *A, Call);
    return Parts.StreamOrdered.releaseAtOnce(*A, Call, Real);
  }

  // Kernels that were launched before the free may still use the memory.
  if (!Sync.awaitContext(
          A->Owner, [&] { return Owner->context().synchronizeLikeFree(); }) ||
      Kind == MemoryKind::Registered)
    return freeForReal(Address, Kind, Call, Real);
  // A framework empties its cache because it wants the memory for other things.
  if (A->UserPool != UserPoolState::None && Parts.Pools.hasFramework() &&
      !Call.Where->Caller.IsProgram)
    return freeForReal(Address, Kind, Call, Real);
  Parts.Observers.notify(&Observer::onLifetimeEnd, *A, Call, nullptr);
  // Another thread may have freed the memory during the wait.
  if (!Parts.Registry.lock()->quarantine(Address, Call) &&
      !canFree(Parts.Registry.find(Address), Address, Call))
    return cudaErrorInvalidValue;
  Parts.Observers.notify(&Observer::onFree, *A, Call);
  trimQuarantine(*Owner, uint64_t(options().QuarantineSizeMb) << 20);
  return cudaSuccess;
}

cudaError_t MemoryTracker::deallocate(uint64_t Address, MemoryKind Kind,
                                      const char *Name, RealCall Real) {
  const cudaError_t Result =
      quarantineOrFree(Address, Kind, {Name, captureStack()}, Real);
  // Only now are all copies of the allocation gone, with their hold on its
  // marks.
  if (Result == cudaSuccess)
    Parts.Uninit.collect();
  return Result;
}

cudaError_t MemoryTracker::deallocateInStream(uint64_t Address,
                                              cudaStream_t Stream,
                                              const char *Name, RealCall Real) {
  const CallRecord Call = {Name, captureStack()};
  const std::optional<StreamInfo> S =
      Parts.Registry.backend().describeStream(Stream);
  const std::optional<Allocation> A = Parts.Foreign.findCurrent(Address);
  if (!S)
    return Real();
  // A captured free of memory from outside the graph takes effect only when the
  // graph runs, and the memory may be live again by then.
  if (S->Capture && !(A && A->Graph == S->Capture))
    return Real();
  if (!canFree(A, Address, Call))
    return cudaErrorInvalidValue;
  if (!A || A->freedAs() != MemoryKind::Device ||
      A->Kind == MemoryKind::Managed)
    return freeForReal(Address, MemoryKind::Device, Call, Real);

  Parts.Observers.notify(&Observer::onFree, *A, Call);
  if (S->Capture) {
    Parts.StreamOrdered.releaseInGraph(*A, Call);
    return Real();
  }
  Parts.Observers.notify(&Observer::onLifetimeEnd, *A, Call, &*S);
  return Parts.StreamOrdered.release(*A, Call, *S, Real);
}

void MemoryTracker::deallocateInGraph(uint64_t Address) {
  if (const std::optional<Allocation> A = Parts.Registry.find(Address))
    Parts.StreamOrdered.releaseInGraph(*A, {});
}
