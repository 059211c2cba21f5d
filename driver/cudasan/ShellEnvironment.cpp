// Builds the text that `cudasan env` prints.

#include "driver/cudasan/ShellEnvironment.h"

#include "driver/support/Diagnostics.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace cudasan::driver {

/// sys::printArg does not escape backquotes, which the shell would run.
static std::string shellQuote(StringRef Text) {
  SmallVector<StringRef> Pieces;
  Text.split(Pieces, '\'');
  return "'" + join(Pieces, "'\\''") + "'";
}

Expected<std::string> shellExports(const InstallLayout &Install,
                                   StringRef Path) {
  if (StringRef(Install.BinDir).contains(':'))
    return createStringError(quote(Install.BinDir) +
                             " cannot go on PATH because it has a ':'; move "
                             "cudasan to another directory");

  SmallVector<StringRef> Old;
  if (!Path.empty())
    Path.split(Old, ':');
  SmallVector<StringRef> New = {Install.ShimDir, Install.BinDir};
  for (StringRef Dir : Old)
    if (Dir != Install.ShimDir && Dir != Install.BinDir)
      New.push_back(Dir);
  return "export PATH=" + shellQuote(join(New, ":")) + "\n";
}

} // namespace cudasan::driver
