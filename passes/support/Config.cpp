#include "passes/support/Config.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace cudasan;

bool Config::assemblesObject() const {
  return is_contained(PtxasArguments, "-c");
}

bool Config::isInSystemDirectory(StringRef Path) const {
  SmallString<256> Real, Directory;
  if (sys::fs::real_path(Path, Real))
    Real = Path;
  return any_of(SystemDirectories, [&](const std::string &Given) {
    return !sys::fs::real_path(Given, Directory) &&
           Real.starts_with((Directory + "/").str());
  });
}

bool Config::debugs(StringRef Topic) const {
  return is_contained(DebugTopics, Topic);
}
