#include "runtime/host/uninit/UnusedMemory.h"

#include "runtime/host/support/Output.h"
#include "runtime/host/uninit/UnwrittenBytes.h"

#include <algorithm>

using namespace cudasan;

void UnusedMemory::measure(const Allocation &A, const StreamInfo *Stream) {
  // A graph's memory may not be there to read.
  if (!options().TrackUnusedMemory || !A.Marks || A.Graph)
    return;
  const std::shared_ptr<Device> Owner = Registry.findDevice(A.Owner);
  if (!Owner || (Stream && Stream->Context != Owner->id().Handle))
    return;
  if (Stream)
    Owner->context().recordEvent(Stream->Handle)->isReached(/*Waits=*/true);
  Uninit.review();
  const std::optional<UnwrittenBytes> Found =
      findUnwrittenBytes(*Owner, A, A.Begin, A.end());
  const std::lock_guard Lock(Mutex);
  if (!Found || Found->Count == 0 || LiveWhenMeasured.count(A.Marks))
    return;
  Place &P = Places[A.Allocated.Where];
  P.Call = A.Allocated;
  ++P.Allocations;
  P.Bytes += A.Size;
  P.Unwritten += Found->Count;
}

void UnusedMemory::onDeviceEnd(Device &D, DeviceEnd) {
  if (!options().TrackUnusedMemory)
    return;
  const std::map<uint64_t, Allocation> Copy = Registry.lock()->all();
  for (const auto &[Begin, A] : Copy)
    if (A.Owner == D.id().Serial && A.Marks && !A.isFreed()) {
      measure(A);
      const std::lock_guard Lock(Mutex);
      LiveWhenMeasured.insert(A.Marks);
    }
}

void UnusedMemory::print() {
  if (options().TrackUnusedMemory && !Uninit.isEnabled())
    warn("track_unused_memory needs code built with -fsanitize=cuda-uninit");
  const std::lock_guard Lock(Mutex);
  // Unrolling gives one line several addresses.
  std::map<std::string, Place> ByLine;
  for (const auto &[Where, P] : Places) {
    Place &Sum = ByLine[formatStack(symbolize(Where), "")];
    Sum.Call = P.Call;
    Sum.Allocations += P.Allocations;
    Sum.Bytes += P.Bytes;
    Sum.Unwritten += P.Unwritten;
  }
  std::vector<Place> Sorted;
  Sorted.reserve(ByLine.size());
  for (const auto &[Line, P] : ByLine)
    Sorted.push_back(P);
  std::stable_sort(Sorted.begin(), Sorted.end(),
                   [](auto &A, auto &B) { return A.Unwritten > B.Unwritten; });
  for (const Place &P : Sorted)
    note("unused memory: " + std::to_string(P.Unwritten) + " of " +
         std::to_string(P.Bytes) + " bytes (" +
         std::to_string(P.Unwritten * 100 / P.Bytes) + "%) never written in " +
         std::to_string(P.Allocations) +
         (P.Allocations == 1 ? " allocation" : " allocations") +
         ", allocated by " + P.Call.Name + " here:\n" +
         formatStack(symbolize(P.Call.Where), workingDirectory()));
}
