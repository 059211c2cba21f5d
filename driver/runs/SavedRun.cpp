// Files are read a line at a time, and only the first report of each finding is
// kept, so memory grows with the findings and not with the input.

#include "driver/runs/SavedRun.h"

#include "driver/Diagnostics.h"
#include "driver/runs/OutputFile.h"
#include "driver/runs/Text.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/StringSaver.h"
#include "llvm/Support/xxhash.h"

#include <chrono>
#include <fstream>
#include <set>
#include <unistd.h>
#include <unordered_map>

using namespace llvm;

namespace cudasan::driver {

constexpr int64_t SavedFormat = 1;

static StringRef textIn(const json::Object &O, StringRef Key) {
  return O.getString(Key).value_or("");
}

static uint64_t countIn(const json::Object &O, StringRef Key) {
  const json::Value *Number = O.get(Key);
  return Number ? Number->getAsUINT64().value_or(0) : 0;
}

static bool flagIn(const json::Object &O, StringRef Key) {
  return O.getBoolean(Key).value_or(false);
}

static std::string commandIn(const json::Object &O) {
  SmallVector<StringRef> Arguments;
  if (const json::Array *Command = O.getArray("command"))
    for (const json::Value &Word : *Command)
      Arguments.push_back(Word.getAsString().value_or(""));
  return join(Arguments, " ");
}

static std::string describeProcess(const json::Object &O) {
  std::string Text = commandIn(O) + " (";
  if (const StringRef Rank = textIn(O, "rank"); !Rank.empty())
    Text += "rank " + Rank.str() + ", ";
  return printable(Text + "host " + textIn(O, "host").str() + ", pid " +
                   utostr(countIn(O, "pid")) + ")");
}

std::string describeEnding(StringRef Command, int64_t Status) {
  return quote(printable(Command)) + " exited with status " + itostr(Status);
}

/// SARIF readers keep these from one release to the next: do not change it.
static uint64_t fingerprintOf(const Finding &F) {
  SmallString<256> Key;
  const StringRef Direction = !F.Access ? "" : F.Access->IsWrite ? "w" : "r";
  const StringRef File = F.Site.File ? F.Site.File->identity() : "";
  for (const StringRef Part :
       {F.Kind, Direction, F.Kernel, F.Site.Function, File})
    Key.append({Part, "\n"});
  copy_if(F.Site.Source, std::back_inserter(Key),
          [](char C) { return !isSpace(C); });
  return xxh3_64bits(Key.str());
}

/// Shortens the paths in a report that lie in the checkout \p Prefix.
static std::string withoutPrefix(StringRef Text, StringRef Prefix) {
  if (Prefix.size() < 2)
    return Text.str();
  SmallVector<StringRef> Pieces;
  Text.split(Pieces, (" " + Prefix).str());
  return join(Pieces, " ");
}

namespace {

class RunReader {
public:
  RunReader(Results &Merged, SourceTree &Sources, Detail Keep)
      : Merged(Merged), Sources(Sources), Keep(Keep), Names(Merged.Storage) {}

  Error readFile(const std::string &Path);

private:
  Error addRecord(const json::Value &Record);
  Error addReport(const json::Object &O);
  void addDetails(Finding &F, const json::Object &O);
  void addSuppression(const json::Object &O);
  Frame readFrame(const json::Object &O);
  StringRef name(StringRef Text) { return Names.save(printable(Text)); }

  Results &Merged;
  SourceTree &Sources;
  const Detail Keep;
  UniqueStringSaver Names;
  bool IsInProcess = false;

  struct Seen {
    size_t Index;
    unsigned LastProcess;
  };
  std::unordered_map<uint64_t, Seen> Known;
};

} // namespace

Frame RunReader::readFrame(const json::Object &O) {
  Frame F;
  F.Function = name(textIn(O, "function"));
  F.Source = name(textIn(O, "source").rtrim());
  if (const StringRef File = textIn(O, "file"); !File.empty())
    F.File = &Sources.find(File, flagIn(O, "user"));
  F.Line = countIn(O, "line");
  F.Column = countIn(O, "column");
  return F;
}

void RunReader::addDetails(Finding &F, const json::Object &O) {
  const StringRef Prefix = F.Site.File ? StringRef(F.Site.File->Prefix) : "";
  F.Text = StringSaver(Merged.Storage)
               .save(printable(withoutPrefix(textIn(O, "text").trim(), Prefix),
                               /*KeepNewlines=*/true));
  F.Range = name(textIn(O, "range"));
  if (const json::Object *Object = O.getObject("object"))
    F.Object = {name(textIn(*Object, "noun")), countIn(*Object, "size"),
                Object->getInteger("offset")};
  SmallVector<Frame, 8> Stack;
  if (const json::Array *Frames = O.getArray("stack"))
    for (const json::Value &Entry : *Frames)
      if (const json::Object *Fields = Entry.getAsObject())
        Stack.push_back(readFrame(*Fields));
  F.Stack = ArrayRef(Stack).copy(Merged.Storage);
}

Error RunReader::addReport(const json::Object &O) {
  if (textIn(O, "kind").empty() || !O.getString("text"))
    return createStringError("a report needs a 'kind' and a 'text'");
  if (!IsInProcess)
    return createStringError("a report needs a 'process' record before it");

  Finding F;
  F.Kind = name(textIn(O, "kind"));
  F.Kernel = name(textIn(O, "kernel"));
  if (const json::Object *Site = O.getObject("site"))
    F.Site = readFrame(*Site);
  if (const json::Object *Access = O.getObject("access"))
    F.Access = {flagIn(*Access, "write"), countIn(*Access, "size")};
  F.Fingerprint = fingerprintOf(F);

  const unsigned Process = Merged.Processes.size() - 1;
  const auto [Entry, IsFirst] =
      Known.try_emplace(hash_combine(F.Fingerprint, F.Site.Line, F.Site.Column),
                        Seen{Merged.Findings.size(), Process});
  if (IsFirst) {
    if (Keep == Detail::Full)
      addDetails(F, O);
    Merged.Findings.push_back(std::move(F));
  }

  constexpr unsigned NamedProcesses = 4;
  Finding &Kept = Merged.Findings[Entry->second.Index];
  ++Kept.Reports;
  if (std::exchange(Entry->second.LastProcess, Process) != Process || IsFirst)
    if (++Kept.ProcessCount <= NamedProcesses)
      Kept.Processes.push_back(Process);
  return Error::success();
}

// By the rule alone, since its file lies elsewhere on each machine.
void RunReader::addSuppression(const json::Object &O) {
  SuppressionRule &Rule = Merged.Suppressions[printable(textIn(O, "rule"))];
  if (Rule.Place.empty())
    Rule.Place = Sources.find(textIn(O, "file"), /*IsUsers=*/true).Path + ":" +
                 utostr(countIn(O, "line"));
  Rule.IsUsed |= flagIn(O, "used");
}

Error RunReader::addRecord(const json::Value &Record) {
  const json::Object *O = Record.getAsObject();
  const int64_t Format = O ? O->getInteger("format").value_or(0) : 0;
  if (Format > SavedFormat)
    return createStringError("saved in format " + Twine(Format) +
                             ", but this cudasan reads up to format " +
                             Twine(SavedFormat) + "; use a newer one");
  if (Format < 1 || !O->getString("type"))
    return createStringError(
        "not a saved run: a record needs a 'format' and a 'type'");

  const StringRef Type = textIn(*O, "type");
  const auto Text = [O] {
    return printable(textIn(*O, "text").trim(), /*KeepNewlines=*/true);
  };
  if (Type == "report")
    return addReport(*O);
  if (Type == "process") {
    Merged.Processes.push_back(describeProcess(*O));
    IsInProcess = true;
  } else if (Type == "checked") {
    Merged.RanChecked = true;
    Merged.RanUninit |= flagIn(*O, "uninit");
    Merged.RanThreads |= flagIn(*O, "threads");
  } else if (Type == "suppression") {
    addSuppression(*O);
  } else if (Type == "warning") {
    ++Merged.Warnings[Text()];
  } else if (Type == "fatal") {
    ++Merged.Errors[Text()];
  } else if (Type == "unfinished") {
    ++Merged.Errors["the run of " + quote(commandIn(*O)) + " did not finish"];
  } else if (Type == "end") {
    if (const int64_t Status = O->getInteger("status").value_or(0))
      ++Merged.Warnings[describeEnding(commandIn(*O), Status)];
  }
  return Error::success();
}

Error RunReader::readFile(const std::string &Path) {
  std::ifstream In(Path);
  IsInProcess = false;
  std::string Buffer;
  unsigned Records = 0;
  bool IsCut = false;
  for (unsigned Number = 1; std::getline(In, Buffer); ++Number) {
    StringRef Line = StringRef(Buffer).trim();
    Line.consume_front("\uFEFF");
    if (Line.empty())
      continue;
    const auto Fail = [&](const Twine &Cause) {
      return createStringError(printable(Path) + ":" + Twine(Number) + ": " +
                               Cause);
    };
    if (!Line.starts_with("{"))
      return Fail("not a saved run: each line must be a JSON object");
    Expected<json::Value> Record = json::parse(Line);
    if (!Record) {
      const std::string Cause = toString(Record.takeError());
      IsCut = In.eof();
      if (IsCut)
        break;
      // The parser's own position is within the line.
      return Fail("damaged record: " + StringRef(Cause).split("]: ").second);
    }
    if (Error E = addRecord(*Record))
      return Fail(toString(std::move(E)));
    ++Records;
  }
  if (!In.eof())
    return createStringError("cannot read " + quote(Path) + ": " +
                             sys::StrError());
  if (IsCut || !Records)
    Merged.Truncations.push_back(printable(quote(Path)) +
                                 " is truncated; using its " +
                                 counted(Records, "complete record"));
  return Error::success();
}

template <typename Iterator>
static Expected<std::vector<std::string>> listFiles(StringRef Directory,
                                                    const Regex &Pattern) {
  std::vector<std::string> Files;
  std::error_code EC;
  for (Iterator I(Directory, EC, /*follow_symlinks=*/false), End;
       !EC && I != End; I.increment(EC))
    if (Pattern.match(I->path()) && sys::fs::is_regular_file(I->path()))
      Files.push_back(I->path());
  if (EC)
    return createStringError("cannot read " + quote(Directory) + ": " +
                             EC.message());
  llvm::sort(Files);
  return Files;
}

Expected<std::vector<std::string>> listProcessFiles(StringRef Directory) {
  return listFiles<sys::fs::directory_iterator>(
      Directory, Regex("-[0-9]+-[0-9]{6,}\\.jsonl$"));
}

static Expected<std::vector<std::string>> filesAt(const std::string &Path) {
  if (!sys::fs::is_directory(Path))
    return std::vector{Path};
  auto Files = listFiles<sys::fs::recursive_directory_iterator>(
      Path, Regex("\\.jsonl$"));
  if (Files && Files->empty())
    return createStringError(quote(Path) + " holds no saved run; make one " +
                             "with 'cudasan run --save DIR'");
  return Files;
}

Expected<Results> readSavedRuns(ArrayRef<std::string> Paths,
                                SourceTree &Sources, Detail Keep) {
  Results Merged;
  RunReader Reader(Merged, Sources, Keep);
  std::set<sys::fs::UniqueID> Done;
  for (const std::string &Path : Paths) {
    Expected<std::vector<std::string>> Files = filesAt(Path);
    if (!Files)
      return Files.takeError();
    for (const std::string &File : *Files) {
      if (sys::fs::UniqueID Id;
          !sys::fs::getUniqueID(File, Id) && !Done.insert(Id).second)
        continue;
      if (Error E = Reader.readFile(File))
        return E;
    }
  }
  Merged.sort();
  return Merged;
}

std::string progressFileIn(StringRef Directory) {
  const std::chrono::nanoseconds Now =
      std::chrono::system_clock::now().time_since_epoch();
  return (Directory + "/run-" + Twine(getpid()) + "-" + Twine(Now.count()) +
          ".jsonl")
      .str();
}

Error saveProgress(const std::string &File, ArrayRef<std::string> Command,
                   std::optional<int> Status, bool IsFinished) {
  json::Array Arguments;
  for (const std::string &Word : Command)
    Arguments.push_back(printable(Word));
  json::Object Record{{"format", SavedFormat},
                      {"type", "unfinished"},
                      {"command", std::move(Arguments)}};
  return writeAtomically(File, [&](raw_ostream &Out) {
    if (!IsFinished)
      Out << json::Value(json::Object(Record)) << '\n';
    if (!Status)
      return;
    Record["type"] = "end";
    Record["status"] = *Status;
    Out << json::Value(std::move(Record)) << '\n';
  });
}

} // namespace cudasan::driver
