// `cudasan doctor`: checks what building and running a checked program needs.

#ifndef CUDASAN_DRIVER_CUDASAN_DOCTOR_H
#define CUDASAN_DRIVER_CUDASAN_DOCTOR_H

#include "driver/support/Installation.h"

#include "llvm/Support/raw_ostream.h"

namespace cudasan::driver {

/// Prints a line for each check, and returns whether all of them passed.
bool runDoctor(const InstallLayout &Install, llvm::raw_ostream &Out);

} // namespace cudasan::driver

#endif // CUDASAN_DRIVER_CUDASAN_DOCTOR_H
