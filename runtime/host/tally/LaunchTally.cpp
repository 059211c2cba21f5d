#include "runtime/host/tally/LaunchTally.h"

#include "runtime/host/support/Output.h"
#include "runtime/host/support/SavedRun.h"
#include "runtime/host/support/StackTrace.h"

using namespace cudasan;

void LaunchTally::noteFallback(const void *Alias) {
  const std::lock_guard Lock(Mutex);
  FallbackKernels.insert(Alias);
}

Coverage LaunchTally::coverageOf(const void *Alias, const KernelInfo *Info,
                                 bool IsFromNvcc) const {
  const bool IsFallback = FallbackKernels.count(Alias);
  if (!IsFallback &&
      (!Info || !Info->StateAddress || !Info->RemainingChecks || IsFromNvcc))
    return Coverage::Unchecked;
  if (Info && !Filter.selectsKernel(Info->Symbol))
    return Coverage::Filtered;
  return IsFallback ? Coverage::Fallback : Coverage::Checked;
}

const KernelRecord &LaunchTally::describe(KernelId Kernel,
                                          const KernelInfo *Info,
                                          bool IsFromNvcc, bool TracksUninit) {
  const std::string_view Symbol = Info ? Info->Symbol : std::string_view();
  const uint8_t Checks = Info ? Info->RemainingChecks : 0;
  const std::lock_guard Lock(Mutex);
  const KernelRecord *&Record =
      Latest[{Kernel.Alias, Kernel.Handle, IsFromNvcc}];
  // Once a library is unloaded, another kernel may get the same addresses.
  if (!Record || Record->Symbol != Symbol)
    Record = &Records.emplace_back(KernelRecord{
        std::string(Symbol), coverageOf(Kernel.Alias, Info, IsFromNvcc),
        TracksUninit && (Checks & abi::UninitBit),
        Info && Info->ChecksThreads &&
            (Checks & (abi::RaceBit | abi::SyncBit))});
  return *Record;
}

void LaunchTally::count(const KernelCounts &Launched) {
  uint64_t All = 0, NewlyChecked = 0;
  const std::lock_guard Lock(Mutex);
  for (const auto &[Kernel, Times] : Launched) {
    All += Times;
    if (Kernel->Covered == Coverage::Checked && Filter.IsListening) {
      NewlyChecked += Times;
      saved::checkedLaunch(Kernel->ChecksUninit, Kernel->ChecksThreads);
    } else if (Kernel->Covered == Coverage::Checked ||
               Kernel->Covered == Coverage::Filtered) {
      Filtered += Times;
    } else if (RanUnchecked.insert(Kernel).second &&
               Kernel->Covered == Coverage::Fallback) {
      saved::fallback(demangle(Kernel->Symbol));
    }
  }
  Checked += NewlyChecked;
  saved::launches(All, NewlyChecked);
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
