// Picks the backend of the device that the program is linked with.

#ifndef CUDASAN_HOST_BACKEND_CHOOSEBACKEND_H
#define CUDASAN_HOST_BACKEND_CHOOSEBACKEND_H

#include "runtime/common/Backend.h"

namespace cudasan {

// The CPU device's backend if the program is linked with it, else the GPU's.
std::unique_ptr<Backend> chooseBackend();
// The handle of the library that has the chosen device's driver API, or null.
void *driverLibrary();
bool usesCpuDevice();

// Ends the process if the CPU device has been loaded since the first call.
void requireSameDevice();
// If the CPU device is loaded, makes it send the program's calls to Hooks.
void hookCpuDevice(const abi::Hooks &Hooks);

} // namespace cudasan

#endif // CUDASAN_HOST_BACKEND_CHOOSEBACKEND_H
