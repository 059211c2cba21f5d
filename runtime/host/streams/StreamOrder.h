// Finds uses of stream-ordered memory that are not ordered after its allocation
// or before its free. Any thread may call it.
//
// The host sees the order, but not whether a kernel touches what it was given.
// So it watches the memory for the length of the launch, and the first thread
// to touch it posts a record. The record becomes a report if the launch is out
// of order, or if a later free turns out to be. A watch slows its launch, and a
// missing wait usually shows the first time, so a place is watched again only
// after a free has overtaken a launch from there.

#ifndef CUDASAN_HOST_STREAMS_STREAMORDER_H
#define CUDASAN_HOST_STREAMS_STREAMORDER_H

#include "runtime/host/events/Observer.h"

#include <atomic>
#include <functional>

namespace cudasan {

// The launch's place, the allocation's, and whether the use is out of order.
using WatchedPlace = std::tuple<StackTrace, StackTrace, bool>;

// A launch or a copy that was given the memory.
struct StreamOrderedUse {
  StreamPoint At;
  // The launch, or the copy.
  CallRecord By;
  uint32_t LaunchDigest = 0;
  uint64_t Begin = 0;
  // Set once the memory is known to have been touched.
  std::optional<Report> Access;

  // Set, to the allocation, once touching the memory is known to be wrong.
  std::optional<Allocation> Misused;
  ErrorKind Kind = ErrorKind::StreamOrderViolation;
  const char *Explanation = "";
  bool FollowsFreeCall = false;
};

// What is known of one stream-ordered allocation. Guarded by
// StreamOrder::Mutex.
struct StreamOrderHistory {
  StreamPoint Allocated;
  StreamPoint Freed;
  StreamPoint LastWatched;
  // The latest use in each stream.
  std::map<uint64_t, std::shared_ptr<StreamOrderedUse>> Uses;
  // The latest launch in each stream, from each place, that had no watch.
  std::map<std::pair<uint64_t, WatchedPlace>, StreamPoint> Unwatched;
};

class StreamOrder final : public Observer {
public:
  explicit StreamOrder(Reporter &Reports) : Reports(Reports) {}

  // The history for memory that S is allocating.
  std::shared_ptr<StreamOrderHistory> allocate(const StreamInfo &S);
  // Checks one side of a copy or a fill. Returns false if it must be skipped.
  bool checkCopy(const Allocation &A, const StreamInfo &S, CallRecord Call,
                 uint64_t Address, BadAccess Access);

  // Starts the watches for a launch in S, and returns the memory that they
  // cover. Pass that to endWatches after the launch.
  std::vector<Allocation> startWatches(const LaunchEvent &L,
                                       const StreamInfo &S, uint32_t Digest);
  static void endWatches(Device &On, const StreamInfo &S,
                         const std::vector<Allocation> &Watched);
  // A thread has touched watched memory, and posted this record.
  void confirmUse(const abi::FaultRecord &Record);

  // Nothing is followed until the first stream-ordered allocation.
  bool followsStreams() const override { return IsActive; }
  void onOrder(const OrderEvent &E) override;
  void onUnknownOrder() override;
  void onDeviceIdle(uint64_t) override { onUnknownOrder(); }
  // The graph's nodes may record and wait for any event.
  void beforeGraphLaunch(const GraphLaunchEvent &) override {
    onUnknownOrder();
  }
  void onLifetimeEnd(const Allocation &A, const CallRecord &Call,
                     const StreamInfo *S) override;
  void beforeLaunch(const LaunchEvent &L) override;
  void afterLaunch(const LaunchEvent &L, cudaError_t) override;
  void onFault(Device &, const abi::FaultRecord &Record, Report &R) override;

private:
  std::shared_ptr<StreamOrderedUse> addUse(const Allocation &A,
                                           const StreamInfo &S, CallRecord By);
  bool isTrusted();
  bool reportIfProven(StreamOrderedUse &Use);

  Reporter &Reports;
  std::atomic<bool> IsActive = false;

  // Never held across a call to CUDA.
  std::mutex Mutex;
  StreamClocks Clocks;
  std::set<WatchedPlace> WatchedPlaces;
  std::shared_ptr<StreamOrderedUse> Watches[abi::WatchCount];
  uint32_t LastWatch = 0;
  bool HasWarned = false;
};

} // namespace cudasan

#endif // CUDASAN_HOST_STREAMS_STREAMORDER_H
