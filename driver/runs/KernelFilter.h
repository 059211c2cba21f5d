// compute-sanitizer's kernel filters, in the terms of the runtime's options.

#ifndef CUDASAN_DRIVER_RUNS_KERNELFILTER_H
#define CUDASAN_DRIVER_RUNS_KERNELFILTER_H

#include "llvm/Support/Error.h"

#include <string>

namespace cudasan::driver {

/// The regular expression for \p Filter, a list such as
/// "kns=gemm,regex=f(16|32)" whose parts must all match. An error's text is
/// meant to follow the option's name.
llvm::Expected<std::string> filterToRegex(llvm::StringRef Filter);

} // namespace cudasan::driver

#endif // CUDASAN_DRIVER_RUNS_KERNELFILTER_H
