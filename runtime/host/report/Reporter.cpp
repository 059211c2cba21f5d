#include "runtime/host/report/Reporter.h"

#include "runtime/abi/Device.h"
#include "runtime/host/report/SavedReport.h"
#include "runtime/host/support/Output.h"

#include <algorithm>
#include <cstdio>

using namespace cudasan;

void Reporter::show(const Report &R) {
  Observers.onReport(R);
  const unsigned Limit = options().PrintLimit;
  if (++Shown <= Limit || Limit == 0)
    printReport(formatReport(R, processPrefix(), workingDirectory(),
                             {usesColor(), options().FoldReports}));
  else if (Shown == uint64_t(Limit) + 1)
    note("print_limit is reached, so no more reports are printed");
}

// A bad read that is let through goes on to load a redzone's poison.
bool Reporter::followsFromOverflow(const Report &R) const {
  if (R.Kind != ErrorKind::UninitializedRead || !R.Nearest ||
      R.Address < R.Nearest->End)
    return false;
  Report Overflow = R;
  Overflow.Kind = ErrorKind::GlobalBufferOverflow;
  return ReportedPlaces.count(summarize(Overflow, ""));
}

void Reporter::showOnce(const Report &R) {
  if (!followsFromOverflow(R) &&
      ReportedPlaces.insert(summarize(R, "")).second) {
    saved::report(R);
    show(R);
  }
}

// These accesses end the context if they are let through, or have done so.
static bool wouldFault(ErrorKind Kind) {
  return Kind == ErrorKind::WildAccess || Kind == ErrorKind::NullDereference ||
         Kind == ErrorKind::MisalignedAccess || Kind == ErrorKind::KernelFault;
}

static bool continuesAfter(const Report &R) {
  return options().ContinueOnError && !options().HaltOnError &&
         !mayStopThreads() && !wouldFault(R.Kind);
}

void Reporter::allowRecovery() {
  const std::lock_guard Lock(Mutex);
  Recovers = !options().HaltOnError && !options().BreakOnError;
}

void Reporter::printOlderThan(Clock::time_point Limit) {
  for (RecoveredSite &S : Sites)
    if (!S.IsPrinted && S.Since <= Limit) {
      show(S.What);
      S.IsPrinted = true;
    }
}

// The mutex stays locked, so only the first thread to get here prints its
// reports.
void Reporter::die(const std::vector<Report> &Reports, Device *Failed) {
  Mutex.lock();
  printOlderThan(Clock::time_point::max());
  for (const Report &R : Reports) {
    saved::report(R, /*IsFinal=*/R.Kind != ErrorKind::MemoryLeak);
    show(R);
  }
  Observers.onTerminate(&Reports.front(), Failed);
  exitAfterReport();
}

void Reporter::dieUnlessHidden(std::vector<Report> Reports, Device *Failed) {
  Reports.erase(
      std::remove_if(Reports.begin(), Reports.end(),
                     [&](const Report &R) { return Filter.hides(R); }),
      Reports.end());
  if (!std::all_of(Reports.begin(), Reports.end(), continuesAfter))
    die(Reports, Failed);
  const std::lock_guard Lock(Mutex);
  for (const Report &R : Reports)
    showOnce(R);
}

bool Reporter::report(const Report &R) {
  if (Filter.hides(R))
    return false;
  std::unique_lock Lock(Mutex);
  if (!Recovers && !continuesAfter(R)) {
    Lock.unlock();
    die({R});
  }
  showOnce(R);
  return Recovers;
}

void Reporter::report(const Report &R, bool CheckRecovers) {
  if (!CheckRecovers || options().HaltOnError || options().BreakOnError)
    return dieUnlessHidden({R});
  if (Filter.hides(R))
    return;
  const std::lock_guard Lock(Mutex);
  showOnce(R);
}

void Reporter::reportTrap(const Report &R) {
  if (Filter.hides(R))
    return;
  const std::lock_guard Lock(Mutex);
  saved::report(R, /*IsFinal=*/true);
  show(R);
}

void Reporter::addRecovered(uint64_t Device, uint32_t Site, Report R) {
  if (Filter.hides(R))
    return;
  if (options().HaltOnError)
    die({R});
  saved::report(R);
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
    show(S.What);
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
  if (options().ExitCode == 0 && !options().AbortOnError)
    return;
  Observers.onTerminate(nullptr, nullptr);
  std::fflush(nullptr);
  exitAfterReport();
}
