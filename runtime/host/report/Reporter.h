// Prints reports, and decides whether the program goes on. Any thread may call
// it.
//
// A report from a kernel that recovered waits here until its threads have been
// counted, which takes a call to CUDA at a moment when the kernel is done.

#ifndef CUDASAN_HOST_REPORT_REPORTER_H
#define CUDASAN_HOST_REPORT_REPORTER_H

#include "runtime/host/report/ReportFilter.h"

#include <chrono>
#include <mutex>
#include <set>

namespace cudasan {

class Device;

class Reporter {
public:
  // Some of the program was built with -fsanitize-recover.
  void allowRecovery();

  ReportFilter &filter() { return Filter; }

  // Returns only if the filter hides them all, or under continue_on_error. A
  // thread of Failed awaits this.
  void dieUnlessHidden(std::vector<Report> Reports, Device *Failed = nullptr);
  // Returns true if the program recovers, by skipping what it was to do, and
  // false if that may go ahead. A place is reported once.
  bool report(const Report &R);
  // For a fault that the program may have meant. It leaves the exit status be.
  void reportTrap(const Report &R);

  // For site number Site of the device with that serial.
  void addRecovered(uint64_t Device, uint32_t Site, Report R);
  bool hasRecovered(uint64_t Device);
  // Threads has the device's count for each site.
  void printRecovered(uint64_t Device, const std::vector<uint64_t> &Threads);
  // So that a program that hangs or is killed still shows its reports.
  void printOverdue();

  // If there was any report, ends the process with the exit code. At 0, the
  // program keeps its own, so that a report cannot make a failed test pass.
  void finish();

private:
  using Clock = std::chrono::steady_clock;
  struct RecoveredSite {
    uint64_t Device;
    uint32_t Site;
    Report What;
    Clock::time_point Since;
    bool IsPrinted = false;
    uint64_t Threads = 0;
  };

  [[noreturn]] void die(const std::vector<Report> &Reports,
                        Device *Failed = nullptr);
  void show(const Report &R);
  void showOnce(const Report &R);
  void printOlderThan(Clock::time_point Limit);

  ReportFilter Filter;
  std::mutex Mutex;
  bool Recovers = false;
  uint64_t Shown = 0;
  std::vector<RecoveredSite> Sites;
  std::set<std::string> ReportedPlaces;
};

} // namespace cudasan

#endif // CUDASAN_HOST_REPORT_REPORTER_H
