#include "runtime/host/support/LogPath.h"

#include <cstdlib>

std::string cudasan::expandLogPath(std::string_view Pattern, int Pid,
                                   bool AddsPid) {
  std::string Path;
  while (!Pattern.empty()) {
    size_t Length = 2;
    if (Pattern.substr(0, 2) == "%p") {
      Path += std::to_string(Pid);
      AddsPid = false;
    } else if (Pattern.substr(0, 3) == "%q{" &&
               Pattern.find('}') != std::string_view::npos) {
      Length = Pattern.find('}') + 1;
      const std::string Name(Pattern.substr(3, Length - 4));
      const char *Value = std::getenv(Name.c_str());
      Path += Value ? Value : "";
      AddsPid &= Value == nullptr;
    } else {
      Path += Pattern.front();
      Length = Pattern.substr(0, 2) == "%%" ? 2 : 1;
    }
    Pattern.remove_prefix(Length);
  }
  return AddsPid ? Path + "." + std::to_string(Pid) : Path;
}
