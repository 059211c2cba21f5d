// Small pieces of wording that every format shares.

#ifndef CUDASAN_DRIVER_RUNS_TEXT_H
#define CUDASAN_DRIVER_RUNS_TEXT_H

#include "llvm/ADT/StringRef.h"

#include <string>

namespace cudasan::driver {

/// Valid UTF-8 in which whatever a terminal would obey, or XML forbids, is
/// spelled out as \xNN. Tabs stay.
std::string printable(llvm::StringRef Text, bool KeepNewlines = false);

/// "1 report", "2 reports", "2 processes".
std::string counted(uint64_t Count, llvm::StringRef Noun);

} // namespace cudasan::driver

#endif // CUDASAN_DRIVER_RUNS_TEXT_H
