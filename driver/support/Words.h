// Command lines as lists of words. No shell ever reads one.

#ifndef CUDASAN_DRIVER_SUPPORT_WORDS_H
#define CUDASAN_DRIVER_SUPPORT_WORDS_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace cudasan::driver {

using Words = std::vector<std::string>;

/// Splits \p Text as a shell would, without expansions.
Words splitWords(llvm::StringRef Text);

/// A null-terminated array for exec. Its entries point into \p Command.
llvm::SmallVector<char *> toArgv(Words &Command);

} // namespace cudasan::driver

#endif // CUDASAN_DRIVER_SUPPORT_WORDS_H
