#include "runtime/host/backend/ChooseBackend.h"

#include "runtime/abi/CpuBridge.h"
#include "runtime/host/backend/GpuBackend.h"
#include "runtime/host/support/Interpose.h"
#include "runtime/host/support/Output.h"

#include <dlfcn.h>

using namespace cudasan;

// Null unless the program has loaded the library. A search by symbol would miss
// a copy that a plug-in brought in.
static void *findCpuDevice() {
  return dlopen("libcudasan_cpu.so", RTLD_NOW | RTLD_NOLOAD);
}

bool cudasan::usesCpuDevice() { return findCpuDevice(); }

void *cudasan::driverLibrary() {
  return usesCpuDevice() ? findCpuDevice() : gpuDriverLibrary();
}

void cudasan::requireSameDevice() {
  static const void *const AtFirst = findCpuDevice();
  if (findCpuDevice() != AtFirst)
    fatal("code built with -fcudasan-device=cpu was loaded into a program that "
          "was built for a GPU");
}

void cudasan::hookCpuDevice(const abi::Hooks &Hooks) {
  void *Library = findCpuDevice();
  void *Slot =
      Library ? dlsym(Library, CUDASAN_QUOTE(CUDASAN_CPU_HOOKS)) : nullptr;
  if (!Slot || __atomic_exchange_n(static_cast<const abi::Hooks **>(Slot),
                                   &Hooks, __ATOMIC_ACQ_REL))
    return;
  // For code that links the library itself, and has no bridge.
  void *Real = nullptr;
  const std::vector<Redirection> Routes = {
#define CUDASAN_INTERCEPT(Symbol, Name, Parameters, Arguments)                 \
  {#Symbol, dlsym(Library, "__cudasan_route_" #Symbol), &Real},
#include "runtime/abi/Intercepted.def"
  };
  if (!interpose(Library, Routes, Spread::ByLoader))
    fatal("the system does not let cudasan wrap the CPU device's functions");
}

std::unique_ptr<Backend> cudasan::chooseBackend() {
  void *Library = findCpuDevice();
  if (!Library)
    return createGpuBackend();
  void *Factory = dlsym(Library, CUDASAN_QUOTE(CUDASAN_CPU_BACKEND_FACTORY));
  if (!Factory)
    fatal("libcudasan_cpu.so and libcudasan.so come from different releases");
  return std::unique_ptr<Backend>(
      reinterpret_cast<CpuBackendFactory *>(Factory)());
}
