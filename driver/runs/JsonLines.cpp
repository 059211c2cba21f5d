#include "driver/runs/JsonLines.h"

#include "driver/runs/Text.h"
#include "driver/support/Diagnostics.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"

#include <fstream>

using namespace llvm;

namespace cudasan::driver {

constexpr size_t MaxLineMebibytes = 16;
constexpr uint64_t MaxFileGibibytes = 2;
constexpr int MaxNesting = 64;

/// LLVM's parser recurses, and has no limit of its own.
static bool nestsTooDeeply(StringRef Json) {
  int Depth = 0;
  bool IsInString = false;
  for (size_t I = 0; I < Json.size(); ++I) {
    const char C = Json[I];
    if (C == '"')
      IsInString = !IsInString;
    else if (IsInString)
      I += C == '\\';
    else if (C == ']' || C == '}')
      --Depth;
    else if ((C == '[' || C == '{') && ++Depth > MaxNesting)
      return true;
  }
  return false;
}

static Error readLine(StringRef Line, bool IsLast, LinesRead &Read,
                      function_ref<Error(const json::Object &)> Visit) {
  Line.consume_front("\uFEFF");
  Line = Line.trim();
  if (Line.empty())
    return Error::success();
  if (!Line.starts_with("{"))
    return createStringError(
        "not a saved run: each line must be a JSON object");
  if (nestsTooDeeply(Line))
    return createStringError("a record can nest at most " + Twine(MaxNesting) +
                             " deep");
  Expected<json::Value> Record = json::parse(Line);
  if (Record) {
    ++Read.Records;
    return Visit(*Record->getAsObject());
  }
  const std::string Cause = toString(Record.takeError());
  Read.IsCut = IsLast;
  // Drop the parser's own position, which counts from the start of the line.
  return IsLast ? Error::success()
                : createStringError("damaged record: " +
                                    StringRef(Cause).split("]: ").second);
}

Expected<LinesRead>
readJsonLines(const std::string &Path,
              function_ref<Error(const json::Object &)> Visit) {
  if (uint64_t Size = 0;
      !sys::fs::file_size(Path, Size) && Size > MaxFileGibibytes << 30)
    return createStringError(printable(quote(Path)) +
                             " is too large: a saved file can have at most " +
                             Twine(MaxFileGibibytes) + " GiB");
  // The buffer is not cleared, so only the pages that a line reaches take
  // memory.
  SmallVector<char, 0> Buffer;
  Buffer.resize_for_overwrite((MaxLineMebibytes << 20) + 1);
  std::ifstream In(Path);
  LinesRead Read;
  uint64_t Number = 1;
  const auto Fail = [&](const Twine &Cause) {
    return createStringError(printable(Path) + ":" + Twine(Number) + ": " +
                             Cause);
  };
  for (; In.getline(Buffer.data(), Buffer.size()); ++Number)
    if (Error E = readLine(StringRef(Buffer.data(), In.gcount() - !In.eof()),
                           In.eof(), Read, Visit))
      return Fail(toString(std::move(E)));
  if (In.eof())
    return Read;
  if (static_cast<size_t>(In.gcount()) + 1 == Buffer.size())
    return Fail("a line can have at most " + Twine(MaxLineMebibytes) + " MiB");
  return createStringError("cannot read " + quote(Path) + ": " +
                           sys::StrError());
}

} // namespace cudasan::driver
