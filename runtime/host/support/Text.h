// Helpers for text, and the phrases that reports and dumps share.

#ifndef CUDASAN_HOST_SUPPORT_TEXT_H
#define CUDASAN_HOST_SUPPORT_TEXT_H

#include "runtime/host/support/Types.h"

#include <algorithm>
#include <sstream>
#include <string_view>

namespace cudasan {

inline std::string hex(uint64_t Number) {
  std::ostringstream Out;
  Out.imbue(std::locale::classic());
  Out << "0x" << std::hex << Number;
  return Out.str();
}

inline std::string triple(const Dimensions &D) {
  return "(" + std::to_string(D[0]) + "," + std::to_string(D[1]) + "," +
         std::to_string(D[2]) + ")";
}

inline std::string nameThread(const Dimensions &Thread,
                              const Dimensions &Block) {
  return "thread " + triple(Thread) + " of block " + triple(Block);
}

inline std::string counted(uint64_t Count, const std::string &Noun) {
  return std::to_string(Count) + " " + Noun + (Count == 1 ? "" : "s");
}

// A newline or an escape in a path or a source line must not forge output.
inline std::string printable(std::string Text) {
  std::replace_if(
      Text.begin(), Text.end(),
      [](unsigned char C) { return (C < ' ' && C != '\t') || C == 0x7f; }, '?');
  return Text;
}

inline std::string join(const std::vector<std::string> &Parts,
                        const char *Separator) {
  std::string Text;
  for (const std::string &Part : Parts)
    Text += (&Part == Parts.data() ? "" : Separator) + Part;
  return Text;
}

// Relative, if it is below Directory.
inline std::string shortPath(const std::string &File,
                             const std::string &Directory) {
  const std::string Prefix = Directory + "/";
  const bool IsBelow =
      !Directory.empty() && File.compare(0, Prefix.size(), Prefix) == 0;
  return File.empty() ? "<unknown>"
                      : printable(File.substr(IsBelow ? Prefix.size() : 0));
}

inline bool startsWith(std::string_view Text, std::string_view Prefix) {
  return Text.substr(0, Prefix.size()) == Prefix;
}

} // namespace cudasan

#endif // CUDASAN_HOST_SUPPORT_TEXT_H
