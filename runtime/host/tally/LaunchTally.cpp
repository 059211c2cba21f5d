#include "runtime/host/tally/LaunchTally.h"

#include "runtime/host/support/Output.h"
#include "runtime/host/support/SavedRun.h"
#include "runtime/host/support/StackTrace.h"

#include <utility>

using namespace cudasan;

void LaunchTally::noteFallback(const char *Symbol) {
  const std::lock_guard Lock(Mutex);
  FallbackKernels.insert(Symbol);
}

Coverage LaunchTally::coverageOf(const KernelInfo *Info) const {
  const bool IsFallback =
      Info && !Info->hasChecks() && FallbackKernels.count(Info->Symbol);
  if (!IsFallback && (!Info || !Info->hasChecks() || !Info->RemainingChecks))
    return Coverage::Unchecked;
  if (!Filter.selectsKernel(Info->Symbol))
    return Coverage::Filtered;
  return IsFallback ? Coverage::Fallback : Coverage::Checked;
}

const KernelRecord &LaunchTally::describe(const KernelInfo *Info,
                                          bool TracksUninit) {
  const std::string_view Symbol = Info ? Info->Symbol : std::string_view();
  const uint8_t Checks = Info ? Info->RemainingChecks : 0;
  const std::lock_guard Lock(Mutex);
  const KernelRecord *&Record = Latest[Info];
  // After a reset, another kernel's description may get the same address.
  if (!Record || Record->Symbol != Symbol)
    Record = &Records.emplace_back(KernelRecord{
        std::string(Symbol), coverageOf(Info),
        TracksUninit && Info && Info->Stores && (Checks & abi::UninitBit),
        Info && Info->ChecksThreads && (Checks & (abi::RaceBit | abi::SyncBit)),
        Info ? Info->Caller.Name : "", Info && Info->isFromLibrary()});
  return *Record;
}

void LaunchTally::count(const KernelCounts &Launched) {
  uint64_t All = 0, NewlyChecked = 0;
  const std::lock_guard Lock(Mutex);
  for (const auto &[Kernel, Times] : Launched) {
    Totals &Own = ByKernel[Kernel];
    All += Times;
    Own.All += Times;
    if (Kernel->Covered == Coverage::Checked && Filter.IsListening) {
      NewlyChecked += Times;
      Own.Checked += Times;
      saved::checkedLaunch(Kernel->ChecksUninit, Kernel->ChecksThreads);
    } else if (Kernel->Covered == Coverage::Checked ||
               Kernel->Covered == Coverage::Filtered) {
      Filtered += Times;
    } else if (!Kernel->IsFromLibrary && RanUnchecked.insert(Kernel).second &&
               Kernel->Covered == Coverage::Fallback) {
      saved::fallback(demangle(Kernel->Symbol));
    }
  }
  Checked += NewlyChecked;
  saved::launches(All, NewlyChecked);
  // A process may never run its exit handlers, like Python's workers.
  constexpr uint64_t Growth = 3;
  if (saved::isEnabled())
    for (const auto &[Kernel, Times] : Launched)
      if (Totals &Own = ByKernel[Kernel]; Own.All >= Growth * Own.Saved)
        save(*Kernel, Own);
}

void LaunchTally::save(const KernelRecord &Kernel, Totals &Own) {
  if (Own.All)
    saved::kernel(launchName(demangle(Kernel.Symbol)), Kernel.Library, Own.All,
                  Own.Checked);
  Own = {0, 0, Own.Saved + Own.All};
}

void LaunchTally::saveTotals() {
  if (!saved::isEnabled())
    return;
  const std::lock_guard Lock(Mutex);
  for (auto &[Kernel, Own] : ByKernel)
    save(*Kernel, Own);
}

uint64_t LaunchTally::checkedCount() {
  const std::lock_guard Lock(Mutex);
  return Checked;
}

static std::string listKernels(const std::set<const KernelRecord *> &Kernels) {
  constexpr size_t MostListed = 10, LongestName = 200;
  std::set<std::string> Symbols;
  for (const KernelRecord *Kernel : Kernels)
    Symbols.insert(Kernel->Symbol);
  std::string Text;
  size_t Listed = 0;
  for (const std::string &Symbol : Symbols) {
    if (Listed == MostListed)
      return Text + "\n    and " + std::to_string(Symbols.size() - Listed) +
             " more";
    const std::string Name =
        Symbol.empty() ? "one or more of unknown name" : demangle(Symbol);
    Text += "\n    " + Name.substr(0, LongestName);
    if (Name.size() > LongestName)
      Text += "...";
    ++Listed;
  }
  return Text;
}

void LaunchTally::warnOfUnchecked() {
  const std::lock_guard Lock(Mutex);
  if (!RanUnchecked.empty())
    warn("these kernels ran unchecked:" + listKernels(RanUnchecked));
  if (Checked == 0 && Filtered != 0)
    warn("the kernel and launch filters left out every checked launch");
  // Under `cudasan run`, only the whole run is judged by this.
  else if (Checked == 0 && !saved::isEnabled())
    warn("no checked kernel ran");
}
