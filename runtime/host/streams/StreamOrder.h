// Finds uses of stream-ordered memory that are not ordered after its allocation
// or before its free. Any thread may call it.
//
// The host sees the order, but not whether a kernel touches what it was given.
// So it watches the memory for the length of the launch, and the first thread
// to touch it posts a record. That is a report if the launch is out of order,
// or if a later free turns out to be.

#ifndef CUDASAN_HOST_STREAMS_STREAMORDER_H
#define CUDASAN_HOST_STREAMS_STREAMORDER_H

#include "runtime/host/device/Device.h"
#include "runtime/host/events/StreamClocks.h"
#include "runtime/host/memory/AllocationMap.h"
#include "runtime/host/report/Reporter.h"

#include <atomic>
#include <functional>

namespace cudasan {

// A launch or a copy that was given the memory.
struct PoolUse {
  StreamPoint At;
  // The launch, or the copy.
  CallRecord By;
  uint32_t LaunchDigest = 0;
  uint64_t Begin = 0;
  // Set once the memory is known to have been touched.
  std::optional<Report> Access;

  // Set once touching it is known to be wrong.
  std::optional<Allocation> Misused;
  ErrorKind Kind = ErrorKind::StreamOrderViolation;
  const char *Explanation = "";
  bool FollowsFreeCall = false;
};

// Guarded by StreamOrder.
struct PoolHistory {
  StreamPoint Allocated;
  StreamPoint Freed;
  StreamPoint LastWatched;
  // The latest in each stream.
  std::map<uint64_t, std::shared_ptr<PoolUse>> Uses;
};

class StreamOrder {
public:
  explicit StreamOrder(Reporter &Reports) : Reports(Reports) {}

  // Nothing is followed until the first stream-ordered allocation.
  bool isActive() const { return IsActive; }
  void update(const std::function<void(StreamClocks &)> &Change);

  std::shared_ptr<PoolHistory> allocate(const StreamInfo &S);
  // With no stream, the free is the host's.
  void release(const Allocation &A, CallRecord Call, const StreamInfo *S);
  // Returns false if the copy must be skipped.
  bool copy(const Allocation &A, const StreamInfo &S, CallRecord Call,
            uint64_t Address, BadAccess Access);

  // Starts the watches for a launch, and returns the memory that they cover.
  std::vector<Allocation> watch(Device &On, const StreamInfo &S,
                                const std::vector<Allocation> &Given,
                                CallRecord Launch, uint32_t Digest);
  void witness(const abi::FaultRecord &Record);
  // A use after free may have been a race with the free.
  void refine(const abi::FaultRecord &Record, Report &R);

private:
  std::shared_ptr<PoolUse> addUse(const Allocation &A, const StreamInfo &S,
                                  CallRecord By);
  bool isTrusted();
  bool reportIfProven(PoolUse &Use);

  Reporter &Reports;
  std::atomic<bool> IsActive = false;

  // Never held across a call to CUDA.
  std::mutex Mutex;
  StreamClocks Clocks;
  std::set<std::tuple<StackTrace, StackTrace, bool>> WatchedPlaces;
  std::shared_ptr<PoolUse> Watches[abi::WatchCount];
  uint32_t LastWatch = 0;
  bool HasWarned = false;
};

// Whether the host has freed it, as far as work in S can tell.
bool isFreedFor(const Allocation &A, const StreamInfo *S);

} // namespace cudasan

#endif // CUDASAN_HOST_STREAMS_STREAMORDER_H
