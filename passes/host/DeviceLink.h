// Makes a link fail if it would leave out relocatable device code.
//
// Clang keeps that code in a section that an ordinary linker discards, so the
// program would link and have no kernels.

#ifndef CUDASAN_PASSES_HOST_DEVICELINK_H
#define CUDASAN_PASSES_HOST_DEVICELINK_H

namespace llvm {
class Module;
} // namespace llvm

namespace cudasan {

// Refers to DeviceLinkSymbol, if the host module registers nothing by itself.
void requireDeviceLink(llvm::Module &Host);

} // namespace cudasan

#endif // CUDASAN_PASSES_HOST_DEVICELINK_H
