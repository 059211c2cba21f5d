// Builds the text that `cudasan env` prints.

#include "driver/cudasan/ShellEnvironment.h"

#include "driver/support/Diagnostics.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace cudasan::driver {

/// sys::printArg would leave backquotes live.
static std::string shellQuote(StringRef Text) {
  SmallVector<StringRef> Pieces;
  Text.split(Pieces, '\'');
  return "'" + join(Pieces, "'\\''") + "'";
}

Expected<std::string> shellExports(const Layout &Parts, StringRef Path) {
  if (StringRef(Parts.BinDir).contains(':'))
    return createStringError(quote(Parts.BinDir) +
                             " cannot go on PATH because it has a ':'; move "
                             "cudasan to another directory");

  SmallVector<StringRef> Old;
  if (!Path.empty())
    Path.split(Old, ':');
  SmallVector<StringRef> New = {Parts.ShimDir, Parts.BinDir};
  for (StringRef Dir : Old)
    if (Dir != Parts.ShimDir && Dir != Parts.BinDir)
      New.push_back(Dir);
  return "export PATH=" + shellQuote(join(New, ":")) + "\n";
}

} // namespace cudasan::driver
