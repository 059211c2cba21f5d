// The Sanitizer's handling of frees, copies and other ranges of memory.

#include "runtime/host/core/Sanitizer.h"
#include "runtime/host/debug/UserTool.h"
#include "runtime/host/diagnosis/Diagnosis.h"
#include "runtime/host/support/Output.h"
#include "runtime/host/uninit/UnwrittenBytes.h"

using namespace cudasan;

bool Sanitizer::trimQuarantine(Device &Owner, uint64_t Limit) {
  const std::vector<Allocation> Evicted =
      Known.lock()->trimQuarantine(Owner.id().Serial, Limit);
  if (Evicted.empty())
    return false;
  // No table may call an address freed once CUDA can hand it out again.
  Known.flushShadow();
  for (const Allocation &A : Evicted)
    Owner.context().release(A.Begin, A.Kind == MemoryKind::Pinned);
  return true;
}

bool Sanitizer::drainQuarantine() {
  const bool HadPooled = Pooled.drain(/*Waits=*/true);
  const std::shared_ptr<Device> Current = Known.currentDevice();
  const bool HadFreed = Current && trimQuarantine(*Current, 0);
  return Tracked.releaseSpares() || HadFreed || HadPooled;
}

// Memory that we do not track is CUDA's to judge.
bool Sanitizer::canFree(const std::optional<Allocation> &A, uint64_t Address,
                        const CallRecord &Call) {
  if (!A || (A->Begin == Address && !A->isFreed()))
    return true;
  Reports.report(diagnoseCall(A->Begin == Address ? ErrorKind::DoubleFree
                                                  : ErrorKind::InvalidFree,
                              Call, Address, &*A));
  return false;
}

cudaError_t Sanitizer::freeForReal(uint64_t Address, MemoryKind Kind,
                                   const CallRecord &Call,
                                   const RealCall &Real) {
  // The record goes first: once CUDA has the address, another thread may get
  // it.
  reportDeviceFaults();
  std::optional<Allocation> A = Known.find(Address);
  if (A) {
    Known.lock()->remove(Address, Call);
    Known.flushShadow();
  }
  const cudaError_t Result = Real();
  // It may have waited for the device.
  finishAllStreams();
  if (A && (Result == cudaErrorStreamCaptureUnsupported ||
            Result == cudaErrorInvalidValue))
    Known.lock()->add(*A);
  if (A && Result == cudaSuccess)
    tools::freed(*A, Call.Name);
  if (Result != cudaErrorInvalidValue || Kind == MemoryKind::Registered)
    return Result;
  if (const Registry::Locked All = Known.lock(); !A)
    if (const Allocation *Earlier = All->findReleased(Address))
      A = *Earlier;
  const bool IsRepeated = A && A->isFreed() && A->Begin == Address;
  Reports.report(
      diagnoseCall(IsRepeated ? ErrorKind::DoubleFree : ErrorKind::InvalidFree,
                   Call, Address, A ? &*A : nullptr));
  return Result;
}

cudaError_t Sanitizer::deallocate(uint64_t Address, MemoryKind Kind,
                                  const char *Name, const RealCall &Real) {
  const CallRecord Call = {Name, captureStack()};
  const std::optional<Allocation> A = Foreign.findCurrent(Address);
  if (!canFree(A, Address, Call))
    return cudaErrorInvalidValue;
  const std::shared_ptr<Device> Owner =
      A && A->freedAs() == Kind ? Known.findDevice(A->Owner) : nullptr;
  if (!A || !Owner)
    return freeForReal(Address, Kind, Call, Real);

  // CUDA does not wait before it frees stream-ordered memory.
  if (A->History) {
    Order.release(*A, Call, nullptr);
    Unused.measure(*A);
    tools::freed(*A, Name);
    return Pooled.releaseAtOnce(*A, Call, Real);
  }
  // Kernels that were launched before the free may still use the memory.
  if (!awaitLaunches(A->Owner,
                     [&] { return Owner->context().synchronizeLikeFree(); }) ||
      Kind == MemoryKind::Registered)
    return freeForReal(Address, Kind, Call, Real);
  Unused.measure(*A);
  if (!Known.lock()->quarantine(Address, Call) &&
      !canFree(Known.find(Address), Address, Call))
    return cudaErrorInvalidValue;
  tools::freed(*A, Name);
  trimQuarantine(*Owner, uint64_t(options().QuarantineSizeMb) << 20);
  return cudaSuccess;
}

void Sanitizer::add(Allocation A) {
  Tracked.track(A);
  Known.add(A);
  Tracked.publish(A);
  tools::allocated(A);
}

void Sanitizer::addInStream(Allocation A, cudaStream_t Stream) {
  const std::optional<StreamInfo> S = Known.backend().describeStream(Stream);
  if (!S)
    return;
  A.Graph = S->Capture;
  A.History = Order.allocate(*S);
  Pooled.add(A, [&](Allocation &Added, const Allocation *Earlier) {
    Tracked.trackInStream(Added, *S, Earlier);
    A.Marks = Added.Marks;
  });
  Tracked.publishInStream(A);
  tools::allocated(A);
}

cudaError_t Sanitizer::deallocateInStream(uint64_t Address, cudaStream_t Stream,
                                          const RealCall &Real) {
  const CallRecord Call = {"cudaFreeAsync", captureStack()};
  const std::optional<StreamInfo> S = Known.backend().describeStream(Stream);
  const std::optional<Allocation> A = Foreign.findCurrent(Address);
  if (!S)
    return Real();
  // The graph's launches come later, and the memory may be live again by then.
  if (S->Capture && !(A && A->Graph == S->Capture))
    return Real();
  if (!canFree(A, Address, Call))
    return cudaErrorInvalidValue;
  if (!A || A->freedAs() != MemoryKind::Device ||
      A->Kind == MemoryKind::Managed)
    return freeForReal(Address, MemoryKind::Device, Call, Real);
  tools::freed(*A, Call.Name);
  if (S->Capture) {
    Pooled.releaseInGraph(*A, Call);
    return Real();
  }
  Order.release(*A, Call, &*S);
  Unused.measure(*A, &*S);
  return Pooled.release(*A, Call, *S, Real);
}

static bool fits(const Allocation &A, uint64_t Address, uint64_t Size) {
  return Address <= A.end() && Size <= A.end() - Address;
}

bool Sanitizer::reportRange(const Allocation &A, uint64_t Address,
                            BadAccess Access, const char *Name) {
  Report R = diagnoseCall(A.isFreed() ? ErrorKind::UseAfterFree
                                      : ErrorKind::ApiOutOfBounds,
                          {Name, captureStack()}, Address, &A);
  R.Access = Access;
  return Reports.report(R);
}

bool Sanitizer::checkRange(uint64_t Address, BadAccess Access, const char *Name,
                           cudaStream_t Stream) {
  const std::optional<Allocation> A =
      Access.Size ? Foreign.findCurrent(Address) : std::nullopt;
  // A registration may cover only part of the host's array.
  if (!A || A->Kind == MemoryKind::Registered)
    return true;
  const bool Fits = fits(*A, Address, Access.Size);
  if (Fits && !A->isFreed() && !Divided.checkRange(*A, Address, Access, Name))
    return false;
  if (A->History && Fits) {
    const std::optional<StreamInfo> S =
        Stream ? Known.backend().describeStream(Stream) : std::nullopt;
    return !S || Order.copy(*A, *S, {Name, captureStack()}, Address, Access);
  }
  return (Fits && !A->isFreed()) || !reportRange(*A, Address, Access, Name);
}

bool Sanitizer::checkExtent(uint64_t Address, uint64_t Size, const char *Name) {
  const std::optional<Allocation> A = Foreign.findCurrent(Address);
  // The free of stream-ordered memory may be yet to come.
  if (!A || A->Kind == MemoryKind::Registered ||
      (fits(*A, Address, Size) && (!A->isFreed() || A->History)))
    return true;
  return !reportRange(*A, Address, {abi::AccessType::Read, Size}, Name);
}

void Sanitizer::assertWritten(Device &Owner, const Allocation &A, Span Range,
                              const char *Name) {
  const std::optional<UnwrittenBytes> Found = findUnwrittenBytes(
      Owner, A, Range.address(), Range.address() + Range.Size);
  if (!Found || Found->Count == 0)
    return;
  Report R = diagnoseCall(ErrorKind::UninitializedRead, {Name, captureStack()},
                          Found->First, &A);
  R.Access = {abi::AccessType::Read, 1};
  R.UnwrittenBytes = countUnwritten(A.Begin);
  Reports.report(R);
}

void Sanitizer::handleRange(abi::RangeRequest Request, Span Range) {
  constexpr const char *Names[] = {"cudasan_mark_written",
                                   "cudasan_mark_unwritten",
                                   "cudasan_assert_written"};
  const char *Name = Names[size_t(Request)];
  const bool Asserts = Request == abi::RangeRequest::AssertWritten;
  const BadAccess Access = {
      Asserts ? abi::AccessType::Read : abi::AccessType::Write, Range.Size};
  if (!Range.Size ||
      !checkRange(Range.address(), Access, Name, cudaStreamLegacy))
    return;
  const std::optional<Allocation> A = Known.find(Range.address());
  const std::shared_ptr<Device> Owner =
      A && A->Marks ? Known.findDevice(A->Owner) : nullptr;
  if (!Owner)
    return;
  Owner->context().recordMilestone(cudaStreamLegacy)->isReached(/*Waits=*/true);
  followStream(cudaStreamLegacy, [](StreamClocks &Clocks, const StreamInfo &S) {
    Clocks.finish(S);
  });
  reportAfterWait();
  Tracked.review();
  if (Asserts)
    assertWritten(*Owner, *A, Range, Name);
  else if (Request == abi::RangeRequest::MarkWritten)
    Tracked.markWritten(*Owner, *A, Range);
  else
    Tracked.markUnwritten(*Owner, Range);
}
