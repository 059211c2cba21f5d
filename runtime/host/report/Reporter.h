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

// The events of reporting. Both come with Reporter::Mutex possibly held, so
// neither may report anything itself.
class ReportObserver {
public:
  virtual ~ReportObserver() = default;

  // The report has passed the filter, and is about to be printed.
  virtual void onReport(const Report &) {}
  // The last event of the process. Cause is the report that cuts the program
  // short, or null if the program ran to its end. If Failed is not null, a
  // thread on that device is waiting for the process to end.
  virtual void onTerminate(const Report * /*Cause*/, Device * /*Failed*/) {}
};

class Reporter {
public:
  explicit Reporter(ReportObserver &Observers) : Observers(Observers) {}

  // Some of the program was built with -fsanitize-recover.
  void allowRecovery();

  ReportFilter &filter() { return Filter; }

  // Prints the reports and ends the process. Returns only if the filter hides
  // them all, or under continue_on_error. If Failed is set, a thread on that
  // device is waiting for the outcome.
  void dieUnlessHidden(std::vector<Report> Reports, Device *Failed = nullptr);
  // For a bug in a call from the host. If the process goes on, returns true
  // when the call must be skipped, and false when it may go ahead. Each place
  // is reported once.
  bool report(const Report &R);
  // For a bug that needs no call to be skipped, and whose check has its own
  // setting for recovery.
  void report(const Report &R, bool CheckRecovers);
  // For a fault that the program may have meant. The exit status is not
  // changed.
  void reportTrap(const Report &R);

  // Holds the report of a check that recovered. Device is a ContextId::Serial,
  // and Site the check's number on that device.
  void addRecovered(uint64_t Device, uint32_t Site, Report R);
  bool hasRecovered(uint64_t Device);
  // Threads has the device's count for each site.
  void printRecovered(uint64_t Device, const std::vector<uint64_t> &Threads);
  // Prints the reports that have been held for some seconds, so that a program
  // that hangs or is killed still shows them.
  void printOverdue();

  // If there was any report, ends the process with the exit code. With
  // exitcode=0 the program keeps its own status, so that a report cannot make a
  // failed test pass.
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
  bool followsFromOverflow(const Report &R) const;
  void showOnce(const Report &R);
  void printOlderThan(Clock::time_point Limit);

  ReportObserver &Observers;
  ReportFilter Filter;
  std::mutex Mutex;
  bool Recovers = false;
  uint64_t Shown = 0;
  std::vector<RecoveredSite> Sites;
  std::set<std::string> ReportedPlaces;
};

} // namespace cudasan

#endif // CUDASAN_HOST_REPORT_REPORTER_H
