// Reads words into arguments, by the rows of Options.def.

#include "driver/clang/Options.h"

#include "driver/support/Diagnostics.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/Allocator.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;

namespace cudasan::driver {

static constexpr Option Table[] = {
#define OPTION(Spelling, Shape, Meaning) {Spelling, Form::Shape, Role::Meaning},
#include "driver/clang/Options.def"
};

ArrayRef<Option> optionTable() { return Table; }

const Option *findOption(StringRef Word) {
  const Option *Row = find_if(Table, [Word](const Option &O) {
    bool IsPrefix =
        O.Shape == Form::Joined || O.Shape == Form::JoinedOrSeparate;
    return IsPrefix ? Word.starts_with(O.Spelling) : Word == O.Spelling;
  });
  return Row == std::end(Table) ? nullptr : Row;
}

static Expected<Words> expandResponseFiles(const Words &CommandLine) {
  SmallVector<const char *> Argv;
  for (const std::string &Word : CommandLine)
    Argv.push_back(Word.c_str());
  BumpPtrAllocator Allocator;
  cl::ExpansionContext Context(
      Allocator, is_contained(CommandLine, "--rsp-quoting=windows")
                     ? cl::TokenizeWindowsCommandLine
                     : cl::TokenizeGNUCommandLine);
  if (Error E = Context.expandResponseFiles(Argv))
    return E;
  return Words(Argv.begin(), Argv.end());
}

static Expected<Argument> readInput(const std::string &Word) {
  // LLVM leaves the name of a missing response file in place.
  if (StringRef Name = Word; Name.consume_front("@"))
    return createStringError("no such response file: " + quote(Name));
  return Argument{Role::Input, Side::Both, "", Word, {Word}};
}

static Error missingValue(StringRef Spelling) {
  return createStringError("argument to " + quote(Spelling) +
                           " is missing (expected 1 value)");
}

/// Takes the option at the front of \p Rest, and its value.
static Expected<Argument> readOption(ArrayRef<std::string> &Rest) {
  Argument A;
  StringRef Word = A.Text.emplace_back(Rest.consume_front());
  if (Word.starts_with("-Xarch_")) {
    if (Rest.empty())
      return missingValue(Word);
    A.AppliesTo = Word == "-Xarch_host" ? Side::Host : Side::Device;
    Word = A.Text.emplace_back(Rest.consume_front());
  }

  const Option *Row = findOption(Word);
  if (!Row) {
    if (const StringRef Name = Word.ltrim('-');
        Name.starts_with_insensitive("fcudasan") ||
        Name.starts_with_insensitive("fno-cudasan"))
      return unknownName("argument", Word,
                         {"-fcudasan-device=gpu", "-fcudasan-dialect=nvcc",
                          "-fcudasan-direct-launch",
                          "-fno-cudasan-direct-launch", "-fcudasan-strict",
                          "-fno-cudasan-strict"});
    return A;
  }
  A.Meaning = Row->Meaning;
  A.Spelling = Row->Spelling;
  A.Value = Word.drop_front(Row->Spelling.size());
  if (Row->Shape == Form::Separate ||
      (Row->Shape == Form::JoinedOrSeparate && A.Value.empty())) {
    if (Rest.empty())
      return missingValue(Word);
    A.Value = A.Text.emplace_back(Rest.consume_front());
  }
  return A;
}

Expected<std::vector<Argument>> readArguments(const Words &CommandLine) {
  Expected<Words> Expanded = expandResponseFiles(CommandLine);
  if (!Expanded)
    return Expanded.takeError();

  std::vector<Argument> Arguments;
  ArrayRef<std::string> Rest = *Expanded;
  while (!Rest.empty() && Rest.front() != "--") {
    bool IsOption = Rest.front().size() > 1 && Rest.front()[0] == '-';
    Expected<Argument> A =
        IsOption ? readOption(Rest) : readInput(Rest.consume_front());
    if (!A)
      return A.takeError();
    Arguments.push_back(std::move(*A));
  }

  // "--" is dropped, because the wrapper adds options after the inputs.
  for (const std::string &Word : Rest.drop_front(Rest.empty() ? 0 : 1)) {
    bool LooksLikeOption = Word.size() > 1 && Word[0] == '-';
    Expected<Argument> A = readInput(LooksLikeOption ? "./" + Word : Word);
    if (!A)
      return A.takeError();
    Arguments.push_back(std::move(*A));
  }
  return Arguments;
}

} // namespace cudasan::driver
