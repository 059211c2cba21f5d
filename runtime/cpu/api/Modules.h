// The kernels and variables that the program's objects have registered.
//
// A variable has one address, but unless it is managed, a value on each device.
// So devices take turns to have their values at those addresses, and one runs
// kernels at a time.

#ifndef CUDASAN_CPU_API_MODULES_H
#define CUDASAN_CPU_API_MODULES_H

#include "runtime/cpu/api/Device.h"

#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.
extern "C" {
// Compilers pass more arguments, which say nothing new.
void __cudaRegisterManagedVar(void **, void **, const char *, const char *);
char __cudaInitModule(void **);
}
// NOLINTEND(readability-identifier-naming)
#pragma GCC visibility pop

namespace cudasan::cpu::api {

// What cudaFuncSetAttribute has set.
struct KernelSettings {
  int MaxDynamicShared;
  int SharedCarveout = cudaSharedmemCarveoutDefault;
};

struct Kernel {
  KernelSettings &settingsOn(const Device &D);
  int maxThreads() const;

  const void *HostFunction;
  // Both are null once the module is unloaded.
  const abi::CpuModule *Module;
  const abi::CpuKernel *Code;
  std::string Symbol;
  std::map<int, KernelSettings> Settings;
};

// A kernel's handles are the address of its host function. Both calls stop the
// program at a kernel that was built for a GPU.
std::shared_ptr<Kernel> findKernel(const void *HostFunction);
std::shared_ptr<Kernel> kernelFor(const void *HostFunction);
// Gives a handle to a kernel of Known's module that has no host function. Null
// if there is none.
const void *registerSibling(const Kernel &Known, std::string_view Symbol);

const abi::CpuVariable *findVariable(const abi::CpuModule &M,
                                     std::string_view Symbol);
const abi::CpuVariable *findVariableAt(uint64_t Address);
const abi::CpuVariable &variableFor(const void *HostVariable);

// Where the device's value for Address is now, even if it is not its turn.
void *locateOn(const Device &D, uint64_t Address);

// Waits for the device's turn, and holds it. Only a task may take one.
class DeviceTurn {
public:
  explicit DeviceTurn(const Device &D);
  DeviceTurn(const DeviceTurn &) = delete;
  ~DeviceTurn();
};

void resetModules(const Device &D);

} // namespace cudasan::cpu::api

#endif // CUDASAN_CPU_API_MODULES_H
