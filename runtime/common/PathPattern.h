// Expands the placeholders in the paths that a user gives the runtime and
// `cudasan run`.

#ifndef CUDASAN_COMMON_PATHPATTERN_H
#define CUDASAN_COMMON_PATHPATTERN_H

#include <cstdlib>
#include <string>
#include <string_view>

namespace cudasan {

struct ExpandedPath {
  std::string Path;
  // Whether the pattern had %p or a variable that is set, and so can give each
  // process a path of its own.
  bool IsPerProcess = false;
};

// %p is Pid, %q{NAME} an environment variable, and %% a percent sign.
inline ExpandedPath expandPathPattern(std::string_view Pattern, int Pid) {
  ExpandedPath Result;
  while (!Pattern.empty()) {
    size_t Length = 2;
    if (Pattern.substr(0, 2) == "%p") {
      Result.Path += std::to_string(Pid);
      Result.IsPerProcess = true;
    } else if (Pattern.substr(0, 3) == "%q{" &&
               Pattern.find('}') != std::string_view::npos) {
      Length = Pattern.find('}') + 1;
      const std::string Name(Pattern.substr(3, Length - 4));
      if (const char *Value = std::getenv(Name.c_str())) {
        Result.Path += Value;
        Result.IsPerProcess = true;
      }
    } else {
      Result.Path += Pattern.front();
      Length = Pattern.substr(0, 2) == "%%" ? 2 : 1;
    }
    Pattern.remove_prefix(Length);
  }
  return Result;
}

} // namespace cudasan

#endif // CUDASAN_COMMON_PATHPATTERN_H
