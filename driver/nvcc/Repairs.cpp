#include "driver/nvcc/Repairs.h"

#include "driver/support/Files.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace cudasan::driver::nvcc {

namespace {
/// Text to insert, by the offset that it goes before.
using Insertions = std::map<size_t, std::string>;

/// Inserts nothing unless the text at the offset is what the error is about.
using Remedy = void(StringRef Text, size_t At, Insertions &Out);

struct Fault {
  StringLiteral Message;
  Remedy *Apply;
};

struct Draft {
  explicit Draft(std::string Contents) : Text(std::move(Contents)) {
    for (const StringRef Line : split(Text, '\n'))
      LineStarts.push_back(Line.data() - Text.data());
  }

  std::string Text;
  std::vector<size_t> LineStarts;
  Insertions Pending;
};
} // namespace

static bool isNameCharacter(char C) { return isAlnum(C) || C == '_'; }

/// In asm, nvcc reads %laneid as a register. Clang names only the first such
/// place in a statement.
static void doublePercents(StringRef Text, size_t At, Insertions &Out) {
  const size_t First = Text.rfind('%', At);
  if (First == StringRef::npos || At - First > 2)
    return;
  bool IsInString = true;
  for (size_t I = First; I + 1 < Text.size(); ++I) {
    if (Text[I] == '"')
      IsInString = !IsInString;
    else if (!IsInString && StringRef(":);").contains(Text[I]))
      return;
    else if (Text[I] == '\\' || Text.substr(I).starts_with("%%"))
      ++I;
    else if (IsInString && Text[I] == '%' && isAlpha(Text[I + 1]))
      Out[I] = "%";
  }
}

/// nvcc runs no constructor for a shared object. Clang can be told the same,
/// but only of an array that is said to be static.
static void skipConstructor(StringRef Text, size_t At, Insertions &Out) {
  const std::string Attribute = " __attribute__((loader_uninitialized))";
  const StringRef Name = Text.substr(At).take_while(isNameCharacter);
  const size_t AfterName = At + Name.size();
  size_t End = AfterName;
  for (int Depth = 0; End < Text.size(); ++End) {
    Depth += (Text[End] == '[') - (Text[End] == ']');
    if (Depth == 0 && Text[End] != ']' && !isSpace(Text[End]))
      break;
  }
  const size_t Semicolon = Text.find(';', End);
  const size_t Keyword = Text.take_front(At).rfind("__shared__");
  if (Name.empty() || Keyword == StringRef::npos ||
      Semicolon == StringRef::npos || (End != Semicolon && Text[End] != ','))
    return;
  const size_t Start = Text.take_front(Keyword).find_last_of(";{}\n") + 1;
  if (!Text.slice(Start, At).contains("static "))
    Out[Keyword] = "static ";
  if (Text.slice(AfterName, End).contains('[')) {
    Out[End] = Attribute;
  } else if (Out.emplace(AfterName, "__[1]" + Attribute).second) {
    Out[Semicolon + 1] += (" auto &" + Name + " = " + Name + "__[0];").str();
  }
}

/// nvcc ignores the pragma unless a loop follows. Clang ignores one that it
/// does not know.
static void hideUnroll(StringRef Text, size_t At, Insertions &Out) {
  const size_t Word = Text.take_front(At).rfind("unroll");
  if (Word != StringRef::npos &&
      Text.take_front(Word).rtrim(" \t").ends_with("pragma"))
    Out[Word] = "nv_";
}

/// nvcc gives a function the execution spaces of all of its declarations.
static void joinSpaces(StringRef Text, size_t At, Insertions &Out) {
  for (int Depth = 0; At != 0; --At) {
    const char Before = Text[At - 1];
    Depth += (Before == '>') - (Before == '<');
    if (Depth == 0 && !isNameCharacter(Before) &&
        !StringRef(":~<").contains(Before))
      break;
  }
  Out[At] = "__attribute__((host, device)) ";
}

static constexpr Fault Faults[] = {
    {"invalid % escape in inline assembly", doublePercents},
    {"initialization is not supported for __shared__", skipConstructor},
    {"loop to follow '#pragma unroll", hideUnroll},
    {"cannot overload __host__ ", joinSpaces},
    {"cannot overload __device__ ", joinSpaces}};

static Remedy *findRemedy(StringRef Message) {
  for (const Fault &F : Faults)
    if (Message.contains(F.Message))
      return F.Apply;
  return nullptr;
}

static std::string applyInsertions(const Draft &D) {
  std::string Result;
  size_t Copied = 0;
  for (const auto &[At, Inserted] : D.Pending) {
    Result += D.Text.substr(Copied, At - Copied) + Inserted;
    Copied = At;
  }
  return Result + D.Text.substr(Copied);
}

bool repair(RepairedFiles &Files, StringRef Errors) {
  const Regex Diagnostic("^(.+):([0-9]+):([0-9]+): (error|warning|note): (.*)");
  std::map<std::string, Draft> Drafts;
  Remedy *Apply = nullptr;
  for (const StringRef Output : split(Errors, '\n')) {
    SmallVector<StringRef> Parts;
    if (!Diagnostic.match(Output, &Parts))
      continue;
    const StringRef Message = Parts[5];
    if (Parts[4] != "note")
      Apply = findRemedy(Message);
    else if (!Message.starts_with("expanded from") &&
             !Message.starts_with("previous declaration"))
      continue;

    SmallString<0> Real;
    size_t Line = 0, Column = 0;
    if (!Apply || sys::fs::real_path(Parts[1], Real) ||
        !to_integer(Parts[2], Line) || !to_integer(Parts[3], Column))
      continue;
    const std::string Path(Real);
    if (!Drafts.count(Path))
      Drafts.try_emplace(Path,
                         Files.count(Path) ? Files[Path] : contentsOf(Path));
    Draft &D = Drafts.at(Path);
    // A #line directive can name any place.
    if (Line - 1 < D.LineStarts.size() &&
        D.LineStarts[Line - 1] + Column - 1 < D.Text.size())
      Apply(D.Text, D.LineStarts[Line - 1] + Column - 1, D.Pending);
  }

  bool Changed = false;
  for (const auto &[Path, D] : Drafts)
    if (!D.Pending.empty()) {
      Files[Path] = applyInsertions(D);
      Changed = true;
    }
  return Changed;
}

} // namespace cudasan::driver::nvcc
