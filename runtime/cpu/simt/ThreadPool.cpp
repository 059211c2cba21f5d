// A pool of threads that grows on demand and lives as long as the process.

#include "runtime/cpu/simt/ThreadPool.h"

#include "runtime/cpu/simt/Messages.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <pthread.h>
#include <sched.h>
#include <system_error>
#include <thread>

namespace cudasan::cpu::simt {

unsigned usableCores() {
  static const unsigned Count = [] {
    cpu_set_t Cores;
    if (sched_getaffinity(0, sizeof(Cores), &Cores) == 0)
      return unsigned(CPU_COUNT(&Cores));
    return std::max(1U, std::thread::hardware_concurrency());
  }();
  return Count;
}

namespace {
struct Pool {
  std::mutex Lock;
  std::condition_variable JobAdded;
  std::deque<std::function<void()>> Jobs;
  size_t IdleThreads = 0;
};
} // namespace

[[noreturn]] static void serve(Pool *P) {
  pthread_setname_np(pthread_self(), "cudasan-blocks");
  std::unique_lock Guard(P->Lock);
  while (true) {
    P->JobAdded.wait(Guard, [&] { return !P->Jobs.empty(); });
    std::function<void()> Job = std::move(P->Jobs.front());
    P->Jobs.pop_front();
    --P->IdleThreads;
    Guard.unlock();
    Job();
    Job = nullptr;
    Guard.lock();
    ++P->IdleThreads;
  }
}

void runOnAnotherThread(std::function<void()> Job) {
  static auto *const P = new Pool;
  const std::lock_guard Guard(P->Lock);
  P->Jobs.push_back(std::move(Job));
  if (P->Jobs.size() <= P->IdleThreads)
    return P->JobAdded.notify_one();
  try {
    std::thread(serve, P).detach();
    ++P->IdleThreads;
  } catch (const std::system_error &Error) {
    fatal(std::string("the CPU device cannot start a thread: ") + Error.what());
  }
}

} // namespace cudasan::cpu::simt
