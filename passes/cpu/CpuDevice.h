// Compiles device code for the CPU device.
//
// Clang compiles a CUDA source twice, in two processes. The device side leaves
// its finished module in a directory that the driver made. The host side, which
// knows the host's target, retargets that module and takes it in.

#ifndef CUDASAN_PASSES_CPU_CPUDEVICE_H
#define CUDASAN_PASSES_CPU_CPUDEVICE_H

#include "passes/support/Config.h"

#include "llvm/IR/PassManager.h"

namespace cudasan {

// Leaves Device empty, so ptxas has nothing to do.
void exportDeviceCode(llvm::Module &Device, llvm::ModuleAnalysisManager &MAM);

// Makes Host register its device code in place of a fat binary. Optimize is
// called on that code alone, once it is retargeted, and must inline the
// always_inline functions.
void importDeviceCode(llvm::Module &Host, const Config &Cfg,
                      llvm::function_ref<void(llvm::Module &)> Optimize);

} // namespace cudasan

#endif // CUDASAN_PASSES_CPU_CPUDEVICE_H
