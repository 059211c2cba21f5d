// Tells without a lock whether all that was posted has been done. Each launch
// asks, and nearly always it has.

#ifndef CUDASAN_HOST_SUPPORT_PENDINGWORK_H
#define CUDASAN_HOST_SUPPORT_PENDINGWORK_H

#include <atomic>
#include <cstdint>

namespace cudasan {

class PendingWork {
public:
  bool isDone() const { return Done == Posted; }

  // Call these two under the lock of the work's list.
  void post() { ++Posted; }
  uint64_t take() const { return Posted; }
  // Those who take work must finish in turn.
  void finish(uint64_t Taken) { Done = Taken; }

private:
  std::atomic<uint64_t> Posted = 0, Done = 0;
};

} // namespace cudasan

#endif // CUDASAN_HOST_SUPPORT_PENDINGWORK_H
