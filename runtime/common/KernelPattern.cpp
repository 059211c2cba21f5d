#include "runtime/common/KernelPattern.h"

#include <algorithm>
#include <regex>

using namespace cudasan;

struct KernelPattern::Regex : std::regex {
  using std::regex::regex;
};

std::optional<std::string> KernelPattern::compile(const std::string &Text) {
  // The library's parser recurses for each character, and further for a group.
  constexpr size_t MostBytes = 16384;
  constexpr ptrdiff_t MostGroups = 1000;
  if (std::count(Text.begin(), Text.end(), '(') > MostGroups)
    return "it has more than " + std::to_string(MostGroups) + " groups";
  if (Text.size() > MostBytes)
    return "it is longer than " + std::to_string(MostBytes) + " bytes";
  // The default matcher recurses for each character too, and would overflow the
  // stack on the names that templates give.
  constexpr auto Syntax = std::regex::ECMAScript | std::regex::nosubs |
                          std::regex_constants::__polynomial;
  try {
    // On its own first, or the group below could balance its parentheses.
    Compiled = std::make_shared<Regex>(Text, Syntax);
    // One pass over the name, where a search would make one from each place.
    Compiled = std::make_shared<Regex>(".*(?:" + Text + ").*", Syntax);
  } catch (const std::regex_error &Error) {
    return Error.what();
  }
  return std::nullopt;
}

bool KernelPattern::matches(const std::string &Name) const {
  return std::regex_match(Name, *Compiled);
}
