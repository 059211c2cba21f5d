// libcudasan_preload.so, which `cudasan run` puts in every process. It loads
// libcudasan.so just before a process starts to use CUDA, and costs the others
// nothing.

#include "runtime/common/Preload.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

using OpenFunction = void *(const char *, int);

static OpenFunction *nextOpen() {
  return reinterpret_cast<OpenFunction *>(dlsym(RTLD_NEXT, "dlopen"));
}

// A checked object may have loaded the library already, from another place.
static void *loadRuntime() {
  constexpr char Name[] = "libcudasan.so";
  if (void *Loaded = nextOpen()(Name, RTLD_NOW | RTLD_NOLOAD))
    return Loaded;
  Dl_info Own = {};
  char Path[PATH_MAX + sizeof Name];
  if (!dladdr(reinterpret_cast<void *>(&loadRuntime), &Own) ||
      !realpath(Own.dli_fname, Path))
    return nullptr;
  memcpy(strrchr(Path, '/') + 1, Name, sizeof Name);
  return nextOpen()(Path, RTLD_NOW);
}

// Attaching twice is harmless. The runtime itself opens the driver as it
// starts.
static void attachRuntime() {
  static thread_local bool IsAttaching;
  static bool HasAttached;
  if (IsAttaching || __atomic_load_n(&HasAttached, __ATOMIC_ACQUIRE))
    return;
  IsAttaching = true;
  void *Library = loadRuntime();
  if (void *Entry =
          Library ? dlsym(Library, cudasan::PreloadEntryName) : nullptr)
    reinterpret_cast<void (*)()>(Entry)();
  else if (const char *Reason = dlerror())
    fprintf(stderr,
            "==%d==CudaSanitizer: warning: cannot load libcudasan.so: %s\n",
            int(getpid()), Reason);
  __atomic_store_n(&HasAttached, true, __ATOMIC_RELEASE);
  IsAttaching = false;
}

static bool leadsToCuda(const char *Path, int Flags) {
  if (!Path || (Flags & RTLD_NOLOAD))
    return false;
  const char *Slash = strrchr(Path, '/');
  if (strstr(Slash ? Slash : Path, "libcuda.so"))
    return nextOpen()(Path, RTLD_NOW);
  // CuPy's pool must be hooked before its first array.
  return strstr(Path, "/cupy/cuda/memory.");
}

extern "C" {

[[gnu::used]] OpenFunction *__cudasan_before_open(const char *Path, int Flags) {
  if (leadsToCuda(Path, Flags))
    attachRuntime();
  return nextOpen();
}

// The loader finds the search path by the return address, so dlopen must end in
// a jump.
asm(R"(
  .pushsection .text
  .globl dlopen
  .type dlopen, @function
dlopen:
  .cfi_startproc
  .irp saved, rdi, rsi, rdx
  push %\saved
  .cfi_adjust_cfa_offset 8
  .endr
  call __cudasan_before_open
  .irp saved, rdx, rsi, rdi
  pop %\saved
  .cfi_adjust_cfa_offset -8
  .endr
  jmp *%rax
  .cfi_endproc
  .size dlopen, . - dlopen
  .popsection
)");

// GCC's AddressSanitizer refuses to start behind a preloaded library. A test
// may replace the ASAN_OPTIONS that tell it to go on.
// NOLINTNEXTLINE(readability-identifier-naming): the name is the sanitizer's.
[[gnu::visibility("default")]] const char *__asan_default_options() {
  return "verify_asan_link_order=0";
}

// For code that links the driver, and so never opens it.
// NOLINTNEXTLINE(readability-identifier-naming): the name is CUDA's.
[[gnu::visibility("default")]] int cuInit(unsigned Flags) {
  constexpr int NoDevice = 100;
  void *Driver = nextOpen()("libcuda.so.1", RTLD_NOW);
  if (!Driver)
    return NoDevice;
  attachRuntime();
  return reinterpret_cast<decltype(&cuInit)>(dlsym(Driver, "cuInit"))(Flags);
}

} // extern "C"
