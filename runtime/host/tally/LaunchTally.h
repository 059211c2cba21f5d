// How many launches were checked, and which kernels ran without checks. Any
// thread may call it.

#ifndef CUDASAN_HOST_TALLY_LAUNCHTALLY_H
#define CUDASAN_HOST_TALLY_LAUNCHTALLY_H

#include "runtime/common/Backend.h"
#include "runtime/host/report/ReportFilter.h"

#include <deque>
#include <map>
#include <mutex>
#include <set>

namespace cudasan {

enum class Coverage : uint8_t {
  Checked,
  // The options kernel_name and kernel_name_exclude leave it out.
  Filtered,
  // Another compiler built it, or an ignorelist covers all of it.
  Unchecked,
  // It was to be checked, but cudasan-nvcc had to leave its source to nvcc.
  Fallback,
};

// What is kept of a kernel for as long as the process, unlike its KernelInfo.
struct KernelRecord {
  // Empty if CUDA cannot name the kernel.
  std::string Symbol;
  Coverage Covered;
  bool ChecksUninit;
  bool ChecksThreads;
};

// How often each kernel runs in one launch, of a kernel or of a graph.
using KernelCounts = std::vector<std::pair<const KernelRecord *, uint64_t>>;

class LaunchTally {
public:
  explicit LaunchTally(const ReportFilter &Filter) : Filter(Filter) {}

  void noteFallback(const void *HostFunction);

  // Kernel is from Backend::loadKernel. It and Info may be null.
  const KernelRecord &describe(const void *HostFunction, void *Kernel,
                               const KernelInfo *Info, bool IsFromNvcc,
                               bool TracksUninit);

  void count(const KernelCounts &Launched);
  uint64_t checkedCount();

  // At exit.
  void warnOfUnchecked();

private:
  Coverage coverageOf(const void *HostFunction, const KernelInfo *Info,
                      bool IsFromNvcc) const;

  const ReportFilter &Filter;

  std::mutex Mutex;
  std::set<const void *> FallbackFunctions;
  std::deque<KernelRecord> Records;
  std::map<std::tuple<const void *, void *, bool>, const KernelRecord *> Latest;
  std::set<const KernelRecord *> RanUnchecked;
  uint64_t Checked = 0, Filtered = 0;
};

} // namespace cudasan

#endif // CUDASAN_HOST_TALLY_LAUNCHTALLY_H
