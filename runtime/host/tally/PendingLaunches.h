// The launches that the program has not been seen to wait for. A kernel fault
// must come from one of them, and their reports are lost if the process is
// killed. It makes no CUDA call. Any thread may call it.

#ifndef CUDASAN_HOST_TALLY_PENDINGLAUNCHES_H
#define CUDASAN_HOST_TALLY_PENDINGLAUNCHES_H

#include "runtime/host/events/StreamClocks.h"
#include "runtime/host/support/StackTrace.h"
#include "runtime/host/tally/LaunchTally.h"

#include <atomic>
#include <functional>

namespace cudasan {

struct PendingLaunch {
  const KernelRecord *Kernel;
  StackTrace Where;
};

// Each Context is a ContextId::Serial.
class PendingLaunches {
public:
  [[nodiscard]] bool isEmpty() const { return IsEmpty; }

  // Call it before the launch call, which the process may not outlive.
  void expectLaunch();
  // Call it after the launch call. Launched is empty if that failed.
  void add(const KernelCounts &Launched, StackTrace Where, uint64_t Context,
           const StreamInfo &S);

  bool isFinishedThrough(uint64_t Number);
  // Whether a checked launch up to that number may run beside the next work in
  // S.
  bool mayOverlap(uint64_t Number, const StreamInfo &S);

  // Drops the launches that the event shows to have finished.
  void follow(const OrderEvent &Event);
  // Launches are numbered from 1.
  uint64_t count();
  // The context has been idle since launch Number was made.
  void finish(uint64_t Context, uint64_t Number);

  // Removes and returns the launches of a context that has faulted, or all
  // launches if Context is empty. The likeliest culprits come first: kernels
  // without checks, then the newest.
  std::vector<PendingLaunch> takeSuspects(std::optional<uint64_t> Context);

private:
  struct Entry {
    uint64_t Context;
    uint64_t Number;
    StreamPoint Point;
  };

  template <class Predicate> void removeIf(Predicate IsOver);
  void publish();

  std::mutex Mutex;
  StreamClocks Clocks;
  uint64_t Count = 0;
  // Only the latest launch of each kernel from each place in each stream.
  std::map<std::tuple<const KernelRecord *, StackTrace, uint64_t>, Entry>
      Entries;
  std::atomic<bool> IsEmpty = true;
  // The entries that are not of a prebuilt library, which has no reports to
  // lose.
  size_t OwnEntries = 0;
  std::atomic<bool> IsSavedPending = false;
};

} // namespace cudasan

#endif // CUDASAN_HOST_TALLY_PENDINGLAUNCHES_H
