#include "driver/runs/Audit.h"

#include "driver/runs/Fields.h"
#include "driver/runs/Text.h"
#include "driver/support/Diagnostics.h"

#include "llvm/Support/Path.h"

using namespace llvm;

namespace cudasan::driver {

void Audit::startFile(StringRef NewPath, bool IsNamedByUser) {
  Path = printable(NewPath);
  IsNamed = IsNamedByUser;
  Found.insert(sys::path::filename(Path).str());
}

void Audit::startProcess(const json::Object &O) {
  finishProcess(/*IsCut=*/false);
  if (!O.get("records"))
    return;
  Current = {static_cast<unsigned>(Merged.Processes.size() - 1),
             countIn(O, "records"), 0, countIn(O, "exited") != 0,
             countIn(O, "pending") != 0};
  // Files may have been joined or renamed since.
  const std::string Name = printable(textIn(O, "file"));
  Found.insert(Name);
  if (flagIn(O, "listed") && !IsNamed)
    MustBeListed.insert(Name);
}

void Audit::finishProcess(bool IsCut) {
  if (!Current)
    return;
  const std::string &Name = Merged.Processes[Current->Index];
  if (Current->Found < Current->Expected && !IsCut)
    Merged.Losses.push_back(
        quote(Path) + " lacks " + utostr(Current->Expected - Current->Found) +
        " of the " + counted(Current->Expected, "record") + " of " + Name +
        "; the disk was full, or the file was cut");
  if (!Current->Exited && Current->WasPending)
    Merged.Losses.push_back(
        Name + " was killed, skipped its exit handlers or is still running, " +
        "with kernels that it was not seen to wait for; their reports are "
        "lost");
  else if (!Current->Exited)
    Merged
        .Warnings["killed, skipped its exit handlers or is still running, so "
                  "its leaks and sampled blocks are not counted"]
        .add(Current->Index);
  Current.reset();
}

void Audit::addRecord(StringRef Type, const json::Object &O) {
  if (Type == "process") {
    startProcess(O);
  } else if (Type == "unfinished") {
    HasUnfinishedRun = true;
  } else if (Type == "end") {
    for (const StringRef Name : textsIn(O, "files"))
      Listed.insert(printable(Name));
    if (flagIn(O, "lost"))
      Merged.Losses.push_back("a process of " + printable(quote(commandIn(O))) +
                              " could not save its records, or its file was "
                              "deleted during the run");
  } else if (Current) {
    ++Current->Found;
  }
}

void Audit::finishFile(const LinesRead &Read) {
  if (Read.IsCut || !Read.Records)
    Merged.Losses.push_back(quote(Path) + " is truncated; using its " +
                            counted(Read.Records, "complete record"));
  finishProcess(Read.IsCut);
}

void Audit::finish() {
  for (const std::string &Name : Listed)
    if (!Found.count(Name))
      Merged.Losses.push_back(quote(Name) + " is missing from its saved run");
  if (!HasUnfinishedRun &&
      any_of(MustBeListed, [this](auto &Name) { return !Listed.count(Name); }))
    Merged.Losses.emplace_back("a saved run lacks its own run-*.jsonl, which "
                               "says whether it is whole");
}

} // namespace cudasan::driver
