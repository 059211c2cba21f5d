// Bounds the wait for a call that may be stuck behind a kernel.

#ifndef CUDASAN_HOST_SUPPORT_TIMEOUT_H
#define CUDASAN_HOST_SUPPORT_TIMEOUT_H

#include <chrono>
#include <functional>
#include <future>
#include <thread>

namespace cudasan {

// Runs Call on a new thread, and returns whether it finished in time. If not,
// the thread runs on, so Call must own whatever it uses.
inline bool finishesWithin(std::chrono::milliseconds Timeout,
                           std::function<void()> Call) {
  std::packaged_task<void()> Task(std::move(Call));
  const std::future<void> Done = Task.get_future();
  std::thread(std::move(Task)).detach();
  return Done.wait_for(Timeout) == std::future_status::ready;
}

} // namespace cudasan

#endif // CUDASAN_HOST_SUPPORT_TIMEOUT_H
