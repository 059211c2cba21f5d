// Loads libcudasan.so at run time, so that a sanitized object links with any
// compiler and no extra flag. It uses only the C library.

#ifndef CUDASAN_SHIM_ATTACH_H
#define CUDASAN_SHIM_ATTACH_H

#include "runtime/abi/Host.h"

#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

// The namespace carries the version, so that the linker never merges the inline
// functions of two releases.
#define CUDASAN_SHIM CUDASAN_SYMBOL(shim)
namespace cudasan::CUDASAN_SHIM {

[[noreturn]] inline void failToAttach(const char *Reason) {
  fprintf(stderr,
          "==%d==CudaSanitizer: fatal: cannot load libcudasan.so: %s\n"
          "Add the directory that holds it to LD_LIBRARY_PATH.\n",
          int(getpid()), Reason);
  _exit(1);
}

__attribute__((visibility("hidden"))) inline const abi::Hooks *Attached;

// Null until attach() has returned.
inline const abi::Hooks *attached() {
  return __atomic_load_n(&Attached, __ATOMIC_ACQUIRE);
}

// Attaching twice is harmless, so racing threads need no lock.
inline const abi::Hooks &attach(const char *FallbackPath) {
  if (const abi::Hooks *Known = attached())
    return *Known;

  void *Library = dlopen("libcudasan.so", RTLD_NOW);
  if (!Library && *FallbackPath)
    Library = dlopen(FallbackPath, RTLD_NOW);
  void *Entry = Library ? dlsym(Library, abi::AttachName) : nullptr;
  if (!Entry)
    failToAttach(dlerror());
  const abi::Hooks *Hooks =
      reinterpret_cast<abi::AttachFunction *>(Entry)(CUDASAN_ABI_VERSION);
  __atomic_store_n(&Attached, Hooks, __ATOMIC_RELEASE);
  return *Hooks;
}

} // namespace cudasan::CUDASAN_SHIM

#endif // CUDASAN_SHIM_ATTACH_H
