#include "runtime/host/SavedRun.h"

#include "runtime/host/Output.h"

#include <atomic>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <nlohmann/json.hpp>
#include <sys/utsname.h>
#include <unistd.h>

using namespace cudasan;
using Json = nlohmann::ordered_json;

constexpr int SavedFormat = 1;

static const char *runDirectory() {
  const char *Directory = std::getenv("CUDASAN_RUN_DIR");
  return Directory && *Directory ? Directory : nullptr;
}

bool saved::isEnabled() { return runDirectory(); }

static std::string toLine(const char *Type, const Json &Fields) {
  Json Record = {{"format", SavedFormat}, {"type", Type}};
  Record.update(Fields);
  return Record.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

static Json describeProcess(const char *Host) {
  std::vector<std::string> Command;
  std::ifstream Words("/proc/self/cmdline");
  for (std::string Word; std::getline(Words, Word, '\0');)
    Command.push_back(Word);
  Json Fields = {{"host", Host},
                 {"pid", getpid()},
                 {"command", Command},
                 {"directory", workingDirectory()}};
  for (const char *Name :
       {"SLURM_PROCID", "PMI_RANK", "PMIX_RANK", "OMPI_COMM_WORLD_RANK"})
    if (const char *Rank = std::getenv(Name))
      Fields["rank"] = Rank;
  return Fields;
}

static void saveRecord(const char *Type, const Json &Fields) {
  const char *Directory = runDirectory();
  if (!Directory)
    return;
  static std::mutex Mutex;
  // Never destroyed: static destructors still call into the runtime.
  static auto *const Path = new std::string;
  static pid_t Writer = 0;
  const std::lock_guard Lock(Mutex);
  std::string Text = toLine(Type, Fields);
  if (std::exchange(Writer, getpid()) != getpid()) {
    utsname System = {};
    uname(&System);
    // The time tells apart processes in containers, which share their PIDs.
    const std::chrono::nanoseconds Now =
        std::chrono::system_clock::now().time_since_epoch();
    *Path = std::string(Directory) + "/" + System.nodename + "-" +
            std::to_string(Writer) + "-" + std::to_string(Now.count()) +
            ".jsonl";
    Text.insert(0, toLine("process", describeProcess(System.nodename)));
  }
  appendToFile(*Path, Text);
}

void saved::message(const char *Type, const std::string &Text) {
  saveRecord(Type, {{"text", Text}});
}

static Json describeFrame(const StackFrame &F) {
  return {{"function", F.Function}, {"file", F.File},
          {"line", F.Line},         {"column", F.Column},
          {"user", F.IsUserCode},   {"source", F.SourceLine}};
}

void saved::report(const Report &R) {
  if (!isEnabled())
    return;
  Json Fields = {{"kind", nameOf(R.Kind)},
                 {"text", formatReport(R, "", "")},
                 {"stack", Json::array()}};
  if (const StackFrame *Site = siteOf(R))
    Fields["site"] = describeFrame(*Site);
  for (const StackFrame &F : R.Where)
    Fields["stack"].push_back(describeFrame(F));
  if (R.By)
    Fields["kernel"] = R.By->Kernel;
  if (!R.Range.empty())
    Fields["range"] = R.Range;
  if (R.Access && R.Access->Size)
    Fields["access"] = {{"write", R.Access->Type == abi::AccessType::Write},
                        {"size", R.Access->Size}};
  if (R.Nearest && (!R.Access || R.Access->Size))
    Fields["object"] = {{"noun", nounFor(*R.Nearest)},
                        {"size", R.Nearest->End - R.Nearest->Begin},
                        {"offset", int64_t(R.Address - R.Nearest->Begin)}};
  saveRecord("report", Fields);
}

void saved::checkedLaunch(bool ChecksUninit, bool ChecksThreads) {
  static std::atomic<bool> IsSaved[2][2];
  if (!IsSaved[ChecksUninit][ChecksThreads].exchange(true))
    saveRecord("checked",
               {{"uninit", ChecksUninit}, {"threads", ChecksThreads}});
}

void saved::suppression(const std::string &Rule, const std::string &File,
                        unsigned Line, bool IsUsed) {
  saveRecord(
      "suppression",
      {{"rule", Rule}, {"file", File}, {"line", Line}, {"used", IsUsed}});
}
