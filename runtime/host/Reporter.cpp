#include "runtime/host/Reporter.h"

#include "runtime/abi/Device.h"
#include "runtime/host/Output.h"

#include <algorithm>
#include <cstdio>

using namespace cudasan;

static void showReport(const Report &R) {
  printReport(formatReport(R, processPrefix(), workingDirectory()));
}

void Reporter::allowRecovery() {
  const std::lock_guard Lock(Mutex);
  Recovers = !options().HaltOnError;
}

void Reporter::printOlderThan(Clock::time_point Limit) {
  for (RecoveredSite &S : Sites)
    if (!S.IsPrinted && S.Since <= Limit) {
      showReport(S.What);
      S.IsPrinted = true;
    }
}

// The mutex stays locked, so only the first thread to get here is heard.
void Reporter::die(const std::vector<Report> &Reports) {
  Mutex.lock();
  printOlderThan(Clock::time_point::max());
  std::for_each(Reports.begin(), Reports.end(), showReport);
  exitAfterReport();
}

void Reporter::report(const Report &R) {
  std::unique_lock Lock(Mutex);
  if (!Recovers) {
    Lock.unlock();
    die({R});
  }
  if (ReportedPlaces.insert(summarize(R, "")).second)
    showReport(R);
}

void Reporter::addRecovered(uint64_t Device, uint32_t Site, Report R) {
  if (options().HaltOnError)
    die({R});
  if (Site + 1 == abi::MaxRecoveredSites)
    warn(std::to_string(abi::MaxRecoveredSites) +
         " sites have failed; any more are skipped without a report");
  const std::lock_guard Lock(Mutex);
  Sites.push_back({Device, Site, std::move(R), Clock::now()});
}

bool Reporter::hasRecovered(uint64_t Device) {
  const std::lock_guard Lock(Mutex);
  return std::any_of(Sites.begin(), Sites.end(),
                     [Device](const auto &S) { return S.Device == Device; });
}

void Reporter::printRecovered(uint64_t Device,
                              const std::vector<uint64_t> &Threads) {
  const std::lock_guard Lock(Mutex);
  for (RecoveredSite &S : Sites) {
    if (S.Device != Device)
      continue;
    S.Threads = std::max({S.Threads, Threads[S.Site], uint64_t(1)});
    if (S.IsPrinted)
      continue;
    S.What.RecoveredThreads = S.Threads;
    showReport(S.What);
    S.IsPrinted = true;
  }
}

void Reporter::printOverdue() {
  const std::lock_guard Lock(Mutex);
  printOlderThan(Clock::now() - std::chrono::seconds(5));
}

void Reporter::finish() {
  const std::lock_guard Lock(Mutex);
  if (Sites.empty() && ReportedPlaces.empty())
    return;
  printOlderThan(Clock::time_point::max());
  for (const RecoveredSite &S : Sites)
    if (S.Threads > S.What.RecoveredThreads)
      note("threads that failed in all: " + std::to_string(S.Threads) +
           ", at " + summarize(S.What, workingDirectory()));
  std::fflush(nullptr);
  exitAfterReport();
}
