#include "runtime/host/support/LogPath.h"

#include "runtime/common/PathPattern.h"

std::string cudasan::expandLogPath(std::string_view Pattern, int Pid,
                                   bool AddsPid) {
  const auto [Path, IsPerProcess] = expandPathPattern(Pattern, Pid);
  return AddsPid && !IsPerProcess ? Path + "." + std::to_string(Pid) : Path;
}
