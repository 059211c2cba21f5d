// A regular expression over kernels' names, in ECMAScript's syntax. `cudasan
// run` uses it too, to refuse a bad one before its command starts.

#ifndef CUDASAN_COMMON_KERNELPATTERN_H
#define CUDASAN_COMMON_KERNELPATTERN_H

#include <memory>
#include <optional>
#include <string>

namespace cudasan {

class KernelPattern {
public:
  // Returns what is wrong with Text, if anything.
  std::optional<std::string> compile(const std::string &Text);

  [[nodiscard]] bool isSet() const { return Compiled != nullptr; }
  // Whether any part of Name matches.
  [[nodiscard]] bool matches(const std::string &Name) const;

private:
  // <regex> is slow to compile.
  struct Regex;
  std::shared_ptr<const Regex> Compiled;
};

} // namespace cudasan

#endif // CUDASAN_COMMON_KERNELPATTERN_H
