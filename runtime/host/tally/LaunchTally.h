// How many launches were checked, and which kernels ran without checks. Any
// thread may call it.

#ifndef CUDASAN_HOST_TALLY_LAUNCHTALLY_H
#define CUDASAN_HOST_TALLY_LAUNCHTALLY_H

#include "runtime/host/device/KernelCache.h"
#include "runtime/host/report/ReportFilter.h"

#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <unordered_map>

namespace cudasan {

enum class Coverage : uint8_t {
  Checked,
  // The options kernel_name and kernel_name_exclude leave the kernel out.
  Filtered,
  // Another compiler built the kernel, or an ignorelist covers all of it.
  Unchecked,
  // The kernel was to be checked, but cudasan-nvcc had to leave its source to
  // nvcc.
  Fallback,
};

// What is kept of a kernel for as long as the process, unlike its KernelInfo.
struct KernelRecord {
  // Empty if CUDA cannot name the kernel.
  std::string Symbol;
  Coverage Covered;
  bool ChecksUninit;
  bool ChecksThreads;
  // The binary that launched it first.
  std::string Library = {};
  // See KernelInfo::isFromLibrary.
  bool IsFromLibrary = false;
};

// How often each kernel runs in one launch, of a kernel or of a graph.
using KernelCounts = std::vector<std::pair<const KernelRecord *, uint64_t>>;

class LaunchTally {
public:
  explicit LaunchTally(const ReportFilter &Filter) : Filter(Filter) {}

  // A kernel with this symbol and no checks has the coverage Fallback.
  void noteFallback(const char *Symbol);
  // Info is null if CUDA has no such kernel.
  const KernelRecord &describe(const KernelInfo *Info, bool TracksUninit);

  void count(const KernelCounts &Launched);
  uint64_t checkedCount();

  // At exit.
  void warnOfUnchecked();
  // Saves each kernel's launches since the last call.
  void saveTotals();

private:
  struct Totals {
    // Since they were last saved.
    uint64_t All = 0, Checked = 0;
    uint64_t Saved = 0;
  };

  static void save(const KernelRecord &Kernel, Totals &Own);
  Coverage coverageOf(const KernelInfo *Info) const;

  const ReportFilter &Filter;

  std::mutex Mutex;
  std::set<std::string> FallbackKernels;
  std::deque<KernelRecord> Records;
  std::unordered_map<const KernelInfo *, const KernelRecord *> Latest;
  std::unordered_map<const KernelRecord *, Totals> ByKernel;
  std::set<const KernelRecord *> RanUnchecked;
  uint64_t Checked = 0, Filtered = 0;
};

} // namespace cudasan

#endif // CUDASAN_HOST_TALLY_LAUNCHTALLY_H
