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

/// Adds a sentence to Results::Losses for each sign of lost records.
class Audit {
public:
  explicit Audit(Results &Merged) : Merged(Merged) {}

  /// \p IsNamed says that the user named this file, and not its directory. The
  /// rest of the file's run may then be absent.
  void startFile(llvm::StringRef Path, bool IsNamed);
  /// Must be called after the record has been added to the results.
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
  /// The process whose records are being read. Empty if there is none, or if
  /// its release of cudasan did not count records.
  std::optional<Process> Current;

  /// The names of the files that were read.
  std::set<std::string> Found;
  /// The names in the runs' last records.
  std::set<std::string> Listed;
  /// The files of processes that ran under `cudasan run`.
  std::set<std::string> MustBeListed;
  bool HasUnfinishedRun = false;
};

} // namespace cudasan::driver

#endif // CUDASAN_DRIVER_RUNS_AUDIT_H
