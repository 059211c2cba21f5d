// The list that track_unused_memory prints at exit. Any thread may call it.

#ifndef CUDASAN_HOST_UNINIT_UNUSEDMEMORY_H
#define CUDASAN_HOST_UNINIT_UNUSEDMEMORY_H

#include "runtime/host/uninit/UninitTracker.h"

#include <set>

namespace cudasan {

class UnusedMemory {
public:
  UnusedMemory(Registry &Known, Contents &Tracked)
      : Known(Known), Tracked(Tracked) {}

  // At the end of A's life, which comes when Stream gets there if that is set.
  void measure(const Allocation &A, const StreamInfo *Stream = nullptr);
  // The same for all that is live on a device.
  void measureAllOf(uint64_t Owner);

  void print();

private:
  struct Place {
    CallRecord Call;
    uint64_t Allocations = 0, Bytes = 0, Unwritten = 0;
  };

  Registry &Known;
  Contents &Tracked;

  std::mutex Mutex;
  std::map<StackTrace, Place> Places;
  // The program's static destructors may free these after they are measured.
  std::set<std::shared_ptr<AllocationMarks>> LiveWhenMeasured;
};

} // namespace cudasan

#endif // CUDASAN_HOST_UNINIT_UNUSEDMEMORY_H
