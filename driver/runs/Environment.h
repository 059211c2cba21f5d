// What `cudasan run` sets up for the processes of its command.

#ifndef CUDASAN_DRIVER_RUNS_ENVIRONMENT_H
#define CUDASAN_DRIVER_RUNS_ENVIRONMENT_H

#include "driver/runs/Settings.h"
#include "driver/support/Installation.h"
#include "driver/support/Workspace.h"

namespace cudasan::driver {

/// Creates the directory of --save, and returns its absolute path.
llvm::Expected<std::string> createSaveDir(llvm::StringRef Pattern);

/// Sets all variables but CUDASAN_RUN_DIR in this process, and starts the log.
/// The variables may name a file in the directory of \p Work.
llvm::Error prepareEnvironment(const Settings &S, const InstallLayout &Install,
                               const Workspace &Work);

} // namespace cudasan::driver

#endif // CUDASAN_DRIVER_RUNS_ENVIRONMENT_H
