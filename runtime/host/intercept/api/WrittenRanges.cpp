#include "runtime/host/intercept/api/WrittenRanges.h"

#include "runtime/host/diagnosis/Diagnosis.h"
#include "runtime/host/process/Process.h"
#include "runtime/host/uninit/UnwrittenBytes.h"

using namespace cudasan;

static void assertWritten(Sanitizer &S, Device &Owner, const Allocation &A,
                          Span Range, const char *Name) {
  const std::optional<UnwrittenBytes> Found = findUnwrittenBytes(
      Owner, A, Range.address(), Range.address() + Range.Size);
  if (!Found || Found->Count == 0)
    return;
  Report R = diagnoseCall(ErrorKind::UninitializedRead, {Name, captureStack()},
                          Found->First, &A);
  R.Access = {abi::AccessType::Read, 1};
  R.UnwrittenBytes = countUnwrittenBytes(S.Registry, A.Begin);
  S.Reports.report(R);
}

void cudasan::handleRange(uint32_t Request, const void *Begin, size_t Size) {
  constexpr const char *Names[] = {"cudasan_mark_written",
                                   "cudasan_mark_unwritten",
                                   "cudasan_assert_written"};
  Sanitizer &S = sanitizer();
  const char *Name = Names[Request];
  const auto What = abi::RangeRequest(Request);
  const Span Range = {Begin, Size};
  const bool Asserts = What == abi::RangeRequest::AssertWritten;
  const BadAccess Access = {
      Asserts ? abi::AccessType::Read : abi::AccessType::Write, Size};
  if (!Size ||
      !S.Copies.checkRange(Range.address(), Access, Name, cudaStreamLegacy))
    return;
  const std::optional<Allocation> A = S.Registry.find(Range.address());
  const std::shared_ptr<Device> Owner =
      A && A->Marks ? S.Registry.findDevice(A->Owner) : nullptr;
  if (!Owner)
    return;

  Owner->context().recordEvent(cudaStreamLegacy)->isReached(/*Waits=*/true);
  S.Sync.noteOrder(OrderEvent::StreamDone, cudaStreamLegacy);
  S.Faults.reportAfterWait();
  S.Uninit.review();
  if (Asserts)
    assertWritten(S, *Owner, *A, Range, Name);
  else if (What == abi::RangeRequest::MarkWritten)
    S.Uninit.markWritten(*Owner, *A, Range);
  else
    UninitTracker::markUnwritten(*Owner, Range);
}
