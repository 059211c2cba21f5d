#include "runtime/host/support/SavedRun.h"

#include "runtime/host/support/Output.h"
#include "runtime/host/support/ProcessFile.h"

#include <atomic>
#include <mutex>
#include <nlohmann/json.hpp>
#include <unistd.h>

using namespace cudasan;
using Json = nlohmann::ordered_json;

// Empty if there is none. The program may change its environment later.
static const std::string &runDirectory() {
  // Never destroyed: static destructors still call into the runtime.
  static const std::string *const Directory = [] {
    const char *Given = std::getenv("CUDASAN_RUN_DIR");
    return new std::string(Given && *Given ? resolveAtStart(Given) : "");
  }();
  return *Directory;
}

bool saved::isEnabled() { return !runDirectory().empty(); }

static std::mutex FileMutex;
static ProcessFile *OwnFile;
// A forked child starts a file of its own.
static std::atomic<pid_t> FileOwner;

template <class Function> static void withFile(Function Use) {
  if (!saved::isEnabled())
    return;
  const std::lock_guard Lock(FileMutex);
  if (const pid_t Self = getpid(); FileOwner != Self) {
    OwnFile = new ProcessFile(runDirectory());
    FileOwner = Self;
  }
  Use(*OwnFile);
}

static void saveRecord(const char *Type, const Json &Fields) {
  withFile([&](ProcessFile &File) { File.append(Type, Fields); });
}

void saved::message(const char *Type, const std::string &Text) {
  saveRecord(Type, {{"text", Text}});
}

static Json describeFrame(const StackFrame &F) {
  return {{"function", F.Function}, {"file", F.File},
          {"line", F.Line},         {"column", F.Column},
          {"user", F.IsUserCode},   {"source", F.SourceLine}};
}

static Json describeHistory(const Report &R) {
  Json History = Json::array();
  const auto Add = [&History](const char *Event, const Stack &Where) {
    if (const StackFrame *Blamed = blamedFrame(Where))
      History.emplace_back(describeFrame(*Blamed))["event"] = Event;
  };
  if (R.Nearest && R.Nearest->Allocated)
    Add("allocated", R.Nearest->Allocated->Where);
  if (R.Nearest && R.Nearest->Freed)
    Add("freed", R.Nearest->Freed->Where);
  if (R.By && !R.By->Places.empty())
    Add("launched", R.By->Places.front());
  return History;
}

void saved::report(const Report &R, bool IsFinal) {
  if (!isEnabled())
    return;
  Json Fields = {{"kind", nameOf(R.Kind)},
                 {"text", formatReport(R, "", "")},
                 {"final", IsFinal},
                 {"history", describeHistory(R)},
                 {"stack", Json::array()}};
  if (const StackFrame *Site = siteOf(R))
    Fields["site"] = describeFrame(*Site);
  for (const StackFrame &F : R.Where)
    Fields["stack"].push_back(describeFrame(F));
  if (R.By)
    Fields["kernel"] = R.By->Kernel;
  if (!R.Suspects.empty())
    Fields["kernel"] = Fields["site"]["function"] = nameSuspects(R);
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

void saved::suppression(const std::string &Rule, const std::string &File,
                        unsigned Line, bool IsUsed) {
  saveRecord(
      "suppression",
      {{"rule", Rule}, {"file", File}, {"line", Line}, {"used", IsUsed}});
}

void saved::launches(uint64_t All, uint64_t Checked) {
  withFile([=](ProcessFile &File) {
    File.add(ProcessFile::Launches, All);
    File.add(ProcessFile::CheckedLaunches, Checked);
  });
}

void saved::checkedLaunch(bool ChecksUninit, bool ChecksThreads) {
  static std::atomic<bool> IsSaved[2][2];
  if (!IsSaved[ChecksUninit][ChecksThreads].exchange(true))
    saveRecord("checked",
               {{"uninit", ChecksUninit}, {"threads", ChecksThreads}});
}

void saved::fallback(const std::string &Kernel) {
  saveRecord("fallback", {{"kernel", Kernel}});
}

void saved::blocks(uint64_t Launched, uint64_t Sampled) {
  saveRecord("blocks", {{"launched", Launched}, {"sampled", Sampled}});
}

void saved::pending(bool IsPending) {
  withFile(
      [=](ProcessFile &File) { File.set(ProcessFile::Pending, IsPending); });
}

void saved::exiting() {
  if (FileOwner == getpid())
    withFile([](ProcessFile &File) { File.set(ProcessFile::Exited, 1); });
}
