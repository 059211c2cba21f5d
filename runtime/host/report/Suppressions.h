// A file of rules, each of which hides the reports of a kind that name some
// function, file or kernel. It is not thread-safe.

#ifndef CUDASAN_HOST_REPORT_SUPPRESSIONS_H
#define CUDASAN_HOST_REPORT_SUPPRESSIONS_H

#include "runtime/host/report/Report.h"

#include <istream>

namespace cudasan {

struct Suppression {
  // Empty if the rule is for every kind.
  std::optional<ErrorKind> Kind;
  // The pattern, in the syntax of fnmatch.
  std::string Glob;
  std::string Text;
  unsigned Line = 0;
  bool IsUsed = false;

  bool matches(const Report &R) const;
};

// Returns the first problem, if any, as "LINE: MESSAGE".
std::optional<std::string> parseSuppressions(std::istream &In,
                                             std::vector<Suppression> &Rules);

} // namespace cudasan

#endif // CUDASAN_HOST_REPORT_SUPPRESSIONS_H
