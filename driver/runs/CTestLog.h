// Names the CTest test that a process was part of, from CTest's LastTest.log.
//
// The log has each test's command and output. A report in the output gives its
// process's ID, which tells apart even tests with one command that ran at once.
// If the report went elsewhere, the command decides.

#ifndef CUDASAN_DRIVER_RUNS_CTESTLOG_H
#define CUDASAN_DRIVER_RUNS_CTESTLOG_H

#include "driver/support/Words.h"

#include "llvm/Support/JSON.h"

#include <set>

namespace cudasan::driver {

class CTestLog {
public:
  explicit CTestLog(llvm::StringRef Text);

  /// The test of the process \p Pid, where \p Command is the command line of
  /// the process that CTest started. The result is "a or b" if several tests
  /// fit equally, and empty if none does.
  [[nodiscard]] std::string
  testOf(uint64_t Pid, llvm::ArrayRef<llvm::StringRef> Command) const;

private:
  struct Test {
    std::string Name;
    /// Each word in double quotation marks, which CTest does not escape.
    std::string Command;
    std::set<uint64_t> ReportingPids;
  };
  std::vector<Test> Tests;
};

/// The tests of the processes in \p Files that reported, by each file's name.
llvm::json::Object findCTestNames(const Words &Files);

} // namespace cudasan::driver

#endif // CUDASAN_DRIVER_RUNS_CTESTLOG_H
