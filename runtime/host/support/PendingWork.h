// Tells without a lock whether all that was posted has been done. Each launch
// asks, and the answer is nearly always yes.

#ifndef CUDASAN_HOST_SUPPORT_PENDINGWORK_H
#define CUDASAN_HOST_SUPPORT_PENDINGWORK_H

#include <atomic>
#include <cstdint>

namespace cudasan {

class PendingWork {
public:
  bool isDone() const { return Done == Posted; }

  // Call post and take under the lock that guards the list of work.
  void post() { ++Posted; }
  uint64_t take() const { return Posted; }
  // Taken is what take returned. Threads must finish in the order in which they
  // took.
  void finish(uint64_t Taken) { Done = Taken; }

private:
  std::atomic<uint64_t> Posted = 0, Done = 0;
};

} // namespace cudasan

#endif // CUDASAN_HOST_SUPPORT_PENDINGWORK_H
