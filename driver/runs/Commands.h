// `cudasan run` and `cudasan report`. Each returns its exit status.

#ifndef CUDASAN_DRIVER_RUNS_COMMANDS_H
#define CUDASAN_DRIVER_RUNS_COMMANDS_H

#include "driver/support/Installation.h"

#include "llvm/ADT/ArrayRef.h"

namespace cudasan::driver {

llvm::Expected<int> runCommand(const InstallLayout &Install,
                               llvm::ArrayRef<const char *> Arguments);

llvm::Expected<int> reportCommand(const InstallLayout &Install,
                                  llvm::ArrayRef<const char *> Arguments);

} // namespace cudasan::driver

#endif // CUDASAN_DRIVER_RUNS_COMMANDS_H
