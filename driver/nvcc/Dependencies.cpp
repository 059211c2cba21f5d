#include "driver/nvcc/Dependencies.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace cudasan::driver::nvcc {

static std::string escapeForMake(StringRef Path) {
  std::string Escaped;
  for (const char C : Path) {
    if (C == ' ' || C == '#')
      Escaped += '\\';
    if (C == '$')
      Escaped += '$';
    Escaped += C;
  }
  return Escaped;
}

/// Clang logs a path as the inside of a string literal.
static std::string unescapeLogged(StringRef Line) {
  std::string Path;
  for (size_t I = 0; I < Line.size(); ++I) {
    I += Line[I] == '\\' && I + 1 < Line.size();
    Path += Line[I];
  }
  return Path;
}

Words DependencyRule::clangFlags(const std::string &Log) const {
  Words Out = {"-Xclang", "-header-include-file", "-Xclang", Log};
  if (ListsSystemHeaders)
    append_range(Out, Words{"-Xclang", "-sys-header-deps"});
  return Out;
}

std::string DependencyRule::format(StringRef LogContents) const {
  SetVector<StringRef> Headers;
  for (const StringRef Line : split(LogContents, '\n'))
    if (!Line.empty())
      Headers.insert(sys::path::remove_leading_dotslash(Line));
  std::string Rule = Target + " : " + escapeForMake(Source);
  std::string Phony;
  for (const StringRef Header : Headers) {
    const std::string Name = escapeForMake(unescapeLogged(Header));
    Rule += " \\\n    " + Name;
    Phony += "\n" + Name + ":\n";
  }
  return Rule + "\n" + (HasPhonyTargets ? Phony : "");
}

std::optional<DependencyRule> findDependencyRule(const Invocation &I,
                                                 const std::string &Source) {
  if (!I.has(Action::AllDependencies) && !I.has(Action::UserDependencies))
    return std::nullopt;
  const std::string Output = I.outputFor(Source, ".o");
  SmallString<0> Beside(Output);
  sys::path::replace_extension(Beside, ".d");

  DependencyRule Rule;
  Rule.File = I.has(Action::DependencyFile) ? I.last(Action::DependencyFile)
                                            : Beside.str();
  Rule.Target = I.has(Action::DependencyTarget)
                    ? I.last(Action::DependencyTarget).str()
                    : escapeForMake(Output);
  Rule.Source = Source;
  Rule.ListsSystemHeaders = I.has(Action::AllDependencies);
  Rule.HasPhonyTargets = I.has(Action::PhonyTargets);
  return Rule;
}

} // namespace cudasan::driver::nvcc
