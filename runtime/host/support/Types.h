// The plain types that reports, launches and stacks share.

#ifndef CUDASAN_HOST_SUPPORT_TYPES_H
#define CUDASAN_HOST_SUPPORT_TYPES_H

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace cudasan {

using Dimensions = std::array<uint32_t, 3>;

struct StackFrame {
  std::string Function;
  // The source file, or if Line is 0 perhaps the binary and an offset.
  std::string File;
  unsigned Line = 0;
  unsigned Column = 0;
  bool IsUserCode = false;
  std::string SourceLine;
  // The checks that an ignorelist turns off here, as a set of abi::CheckBit.
  uint8_t IgnoredChecks = 0;
  // In a host stack's last frame: the test that was running, if that is known.
  std::string Test = {};
};

// Innermost first.
using Stack = std::vector<StackFrame>;

} // namespace cudasan

#endif // CUDASAN_HOST_SUPPORT_TYPES_H
