// Runs tasks once those that they follow have finished. Tasks that do not
// follow one another get a thread each, so one may wait for another.

#ifndef CUDASAN_CPU_API_SCHEDULER_H
#define CUDASAN_CPU_API_SCHEDULER_H

#include <chrono>
#include <functional>
#include <memory>
#include <vector>

namespace cudasan::cpu::api {

struct Device;
struct Task;
using TaskRef = std::shared_ptr<Task>;
// It may hold nulls, which stand for nothing to wait for.
using TaskList = std::vector<TaskRef>;

struct Task {
  Device *Owner = nullptr;
  uint64_t Serial = 0;
  // Called with the mutex held; it lets go for anything slow, and never throws.
  std::function<void()> Work;
  bool RunsOnCaller = false;
  size_t Awaited = 0;
  TaskList Followers;
  bool IsDone = false;
  std::chrono::steady_clock::time_point FinishTime;
};

// With no Work, the task only marks a point in time.
TaskRef addTask(Device &Owner, const TaskList &After,
                std::function<void()> Work = nullptr);
// The task starts only when it is passed to runOnCaller, which waits.
TaskRef addCallerTask(Device &Owner, const TaskList &After,
                      std::function<void()> Work);
void runOnCaller(const TaskRef &T);

bool areDone(const TaskList &Tasks);

// The condition is tested again each time a task finishes.
void waitUntil(const std::function<bool()> &Holds);
// Waits for the tasks that the device has now, and not for later ones.
void waitForDevice(Device &D);
void waitForDevice(Device &D, std::chrono::seconds AtMost);

} // namespace cudasan::cpu::api

#endif // CUDASAN_CPU_API_SCHEDULER_H
