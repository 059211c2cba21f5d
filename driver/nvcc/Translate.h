// nvcc's options, as arguments for cudasan-clang++.

#ifndef CUDASAN_DRIVER_NVCC_TRANSLATE_H
#define CUDASAN_DRIVER_NVCC_TRANSLATE_H

#include "driver/nvcc/Invocation.h"

namespace cudasan::driver::nvcc {

/// Translates all options but the architectures, the phase, the files and
/// dependency output.
llvm::Expected<Words> translateOptions(const Invocation &I);

/// The words that nvcc would pass to the host compiler unchanged.
Words hostOptions(const Invocation &I);

/// Whether the command asks for OpenMP, or for its library.
bool usesOpenMp(const Invocation &I);

} // namespace cudasan::driver::nvcc

#endif // CUDASAN_DRIVER_NVCC_TRANSLATE_H
