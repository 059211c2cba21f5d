// Finds the records that saved runs should have and do not.
//
// A process's first record says how many follow it, and whether the process
// ended in good order. A run's last record names the files of its processes.

#ifndef CUDASAN_DRIVER_RUNS_AUDIT_H
#define CUDASAN_DRIVER_RUNS_AUDIT_H

#include "driver/runs/JsonLines.h"
#include "driver/runs/Results.h"

#include <set>

namespace cudasan::driver {

/// It adds to Results::Losses.
class Audit {
public:
  explicit Audit(Results &Merged) : Merged(Merged) {}

  /// A file that the user named may be read without the rest of its run.
  void startFile(llvm::StringRef Path, bool IsNamed);
  /// Call it once the record has been added to the results.
  void addRecord(llvm::StringRef Type, const llvm::json::Object &O);
  void finishFile(const LinesRead &Read);
  void finish();

  /// Whether the latest process was killed, or skipped its exit handlers.
  [[nodiscard]] bool endedAbruptly() const {
    return Current && !Current->Exited;
  }

private:
  struct Process {
    unsigned Index;
    uint64_t Expected, Found;
    bool Exited, WasPending;
  };

  void startProcess(const llvm::json::Object &O);
  void finishProcess(bool IsCut);

  Results &Merged;
  std::string Path;
  bool IsNamed = false;
  /// Empty too if the process is from a release that did not count records.
  std::optional<Process> Current;

  /// The names of files: read, in a run's list, and needing to be in one.
  std::set<std::string> Found, Listed, Supervised;
  bool HasUnfinishedRun = false;
};

} // namespace cudasan::driver

#endif // CUDASAN_DRIVER_RUNS_AUDIT_H
