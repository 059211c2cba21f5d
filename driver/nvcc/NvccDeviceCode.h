// Has the real nvcc compile device code, and checks its PTX on the way.
//
// nvcc runs the cicc of the directory that its profile names. So it is started
// with another profile, whose cicc is this program. That runs the real cicc and
// then adds the checks, so both the machine code and the embedded PTX get them.

#ifndef CUDASAN_DRIVER_NVCC_NVCCDEVICECODE_H
#define CUDASAN_DRIVER_NVCC_NVCCDEVICECODE_H

#include "driver/nvcc/Session.h"

namespace cudasan::driver::nvcc {

struct NvccResult : StepResult {
  /// Why some kernels have no checks, if nvcc succeeded and any lack them.
  std::string Problem;
};

/// Runs nvcc with \p Arguments, which name one source and what to make of it.
llvm::Expected<NvccResult> compileWithNvcc(const Session &S, Words Arguments);

/// The session's command line, with checked copies in place of its .ptx inputs.
llvm::Expected<Invocation> withCheckedPtxInputs(const Session &S);

/// Whether nvcc has started this program in the place of \p Tool.
bool standsInFor(llvm::StringRef Tool, llvm::StringRef Argv0);
llvm::Expected<int> runAsPtxas(const Words &Arguments);
llvm::Expected<int> runAsCicc(const InstallLayout &Install,
                              const Words &Arguments);

} // namespace cudasan::driver::nvcc

#endif // CUDASAN_DRIVER_NVCC_NVCCDEVICECODE_H
