#include "driver/runs/CTestLog.h"

#include "driver/runs/Fields.h"
#include "driver/runs/JsonLines.h"
#include "driver/runs/Text.h"
#include "driver/support/Files.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace cudasan::driver {

/// A report begins "==PID==ERROR: CudaSanitizer".
static std::set<uint64_t> reportingPids(StringRef Output) {
  std::set<uint64_t> Pids;
  SmallVector<StringRef> Pieces;
  Output.split(Pieces, "==ERROR: CudaSanitizer");
  for (const StringRef Before : drop_end(Pieces))
    if (uint64_t Pid = 0; to_integer(Before.rsplit("==").second, Pid, 10))
      Pids.insert(Pid);
  return Pids;
}

CTestLog::CTestLog(StringRef Text) {
  for (const StringRef Entry : split(Text, "<end of output>\nTest time = ")) {
    const auto [Heading, Rest] = Entry.split("\nCommand: ");
    const auto [Command, Output] = Rest.split("\nDirectory: ");
    // The heading ends with a line such as "2/7 Test: name".
    const StringRef Name = Heading.rsplit('\n').second.split(" Test: ").second;
    if (!Name.empty() && !Command.empty())
      Tests.push_back({Name.str(), Command.str(), reportingPids(Output)});
  }
}

std::string CTestLog::testOf(uint64_t Pid, ArrayRef<StringRef> Command) const {
  const std::string Seen = '"' + join(Command, "\" \"") + '"';
  const auto Fit = [&](const Test &T) {
    // A script's interpreter puts words before the test's command, and a
    // launcher such as env takes its own words away.
    const bool HasCommand = StringRef(Seen).ends_with(T.Command) ||
                            StringRef(T.Command).ends_with(Seen);
    return std::pair(T.ReportingPids.count(Pid) != 0, HasCommand);
  };
  const std::pair NoFit(false, false);
  std::pair Best = NoFit;
  for (const Test &T : Tests)
    Best = std::max(Best, Fit(T));
  // Under --repeat, a test has several entries.
  SetVector<StringRef> Names;
  for (const Test &T : Tests)
    if (Best != NoFit && Fit(T) == Best)
      Names.insert(T.Name);
  return join(Names, " or ");
}

/// CTest renames LastTest.log.tmp to LastTest.log, unless it is killed.
static std::string readLog(StringRef OpenPath) {
  return contentsOf(
      (sys::fs::exists(OpenPath) ? OpenPath : OpenPath.rsplit(".tmp").first)
          .str());
}

/// The file's 'process' record, or an empty object if the file has no report.
static json::Object reportingProcess(const std::string &File) {
  json::Object Process;
  bool HasReport = false;
  const auto Visit = [&](const json::Object &O) {
    if (textIn(O, "type") == "process")
      Process = O;
    HasReport |= textIn(O, "type") == "report";
    return Error::success();
  };
  // Damage is reported when the run is judged.
  consumeError(readJsonLines(File, Visit).takeError());
  return HasReport ? Process : json::Object();
}

json::Object findCTestNames(const Words &Files) {
  StringMap<CTestLog> Logs;
  json::Object Names;
  for (const std::string &File : Files) {
    const json::Object Process = reportingProcess(File);
    const json::Object *CTest = Process.getObject("ctest");
    if (!CTest)
      continue;
    const StringRef Path = textIn(*CTest, "log");
    if (!Logs.contains(Path))
      Logs.try_emplace(Path, readLog(Path));
    const std::string Name = Logs.at(Path).testOf(countIn(Process, "pid"),
                                                  textsIn(*CTest, "command"));
    if (!Name.empty())
      Names[textIn(Process, "file").str()] = printable(Name);
  }
  return Names;
}

} // namespace cudasan::driver
