// Which work the program has ordered before which, as vector clocks. It makes
// no CUDA call and is not thread-safe.
//
// Where it cannot follow, it takes work to be ordered, so it may miss a race
// but does not invent one.

#ifndef CUDASAN_HOST_EVENTS_STREAMCLOCKS_H
#define CUDASAN_HOST_EVENTS_STREAMCLOCKS_H

#include "runtime/common/Backend.h"

#include <map>

namespace cudasan {

// One piece of work. The default precedes everything.
struct StreamPoint {
  uint64_t Stream = 0;
  uint64_t Tick = 0;
};

class StreamClocks {
public:
  StreamPoint enqueue(const StreamInfo &S);
  // Whether Earlier precedes the last work that was enqueued in S.
  bool precedes(StreamPoint Earlier, const StreamInfo &S) const;
  // Whether the host has waited for it.
  bool isFinished(StreamPoint Work) const;

  void record(const void *Event, const StreamInfo &S);
  void wait(const StreamInfo &S, const void *Event);
  // Enqueues a kernel that may wait for a flag, which any work could set.
  void poll(const StreamInfo &S);

  // The host has waited for these.
  void finish(const StreamInfo &S);
  void finish(const void *Event);
  void finishAll();

private:
  // The latest tick that is known of each stream.
  using Clock = std::map<uint64_t, uint64_t>;
  struct Stream {
    StreamInfo Info;
    Clock Known;
  };

  void join(Clock &Into, const Clock &From) const;
  void finish(const Clock &Reached);

  uint64_t Now = 0;
  // All work up to this tick is finished.
  uint64_t Floor = 0;
  Clock Host;
  std::map<uint64_t, Stream> Streams;
  std::map<const void *, Clock> Events;
};

} // namespace cudasan

#endif // CUDASAN_HOST_EVENTS_STREAMCLOCKS_H
