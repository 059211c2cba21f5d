// The interface of custom tools. A tool is one CUDA file that defines any of
// the callbacks below, and is built into a program with -fcudasan-tool=FILE.
// docs/tools.md is its manual.

#ifndef CUDASAN_TOOL_H
#define CUDASAN_TOOL_H

#include <cstddef>
#include <string>

#ifdef __CUDACC__
#define CUDASAN_DEVICE_ __attribute__((device))
#else
#define CUDASAN_DEVICE_
#endif

// NOLINTBEGIN(readability-identifier-naming): public names are in C's style.

// The tool may define this. Each device has one, which starts as zeros.
struct cudasan_state;

namespace cudasan::tool {

// A place in the user's source, or in a library function that is not inlined.
// It lies in device memory; the host reads it with Device::find.
struct Site {
  const char *File, *Function;
  unsigned FileLength, FunctionLength;
  unsigned Line, Column;
};

// Constant memory counts as global where the compiler cannot tell them apart.
enum class Space : unsigned char { Global, Shared, Constant };
enum class Kind : unsigned char { Read, Write, Atomic };

struct Access {
  // Generic. It has not been checked yet, so do not follow it.
  const void *Address;
  size_t Size;
  Space In;
  Kind What;
  const Site *Where;
};

struct Allocation {
  // As in "cudaMalloc".
  const char *Call;
  const void *Address;
  size_t Size;
};

struct Copy {
  const char *Call;
  // Null for a symbol or an array. A fill has no From.
  const void *To, *From;
  size_t Size;
};

struct Launch {
  // The demangled signature.
  const char *Kernel;
  unsigned Grid[3], Block[3];
};

struct Report {
  // As in "use-after-free".
  const char *Kind;
  const char *Text;
};

struct Place {
  std::string File, Function;
  unsigned Line, Column;
};

struct Device {
  // Returns false if the device cannot be read.
  virtual bool read(void *To, const void *From, size_t Size) const = 0;

  Place find(const Site *OnDevice) const {
    Site S = {};
    if (!read(&S, OnDevice, sizeof S))
      return {"<unknown>", "<unknown>", 0, 0};
    Place P = {std::string(S.FileLength, '?'),
               std::string(S.FunctionLength, '?'), S.Line, S.Column};
    read(P.File.data(), S.File, S.FileLength);
    read(P.Function.data(), S.Function, S.FunctionLength);
    return P;
  }

protected:
  ~Device() = default;
};

extern "C" CUDASAN_DEVICE_ cudasan_state *__cudasan_tool_state();
CUDASAN_DEVICE_ inline cudasan_state &state() {
  return *__cudasan_tool_state();
}

} // namespace cudasan::tool

extern "C" {

// Each thread calls these, just before it does the thing.
CUDASAN_DEVICE_ void cudasan_on_access(const cudasan::tool::Access &);
CUDASAN_DEVICE_ void cudasan_on_barrier(const cudasan::tool::Site &);
CUDASAN_DEVICE_ void cudasan_on_kernel_entry(const cudasan::tool::Site &);
CUDASAN_DEVICE_ void cudasan_on_kernel_exit(const cudasan::tool::Site &);

// The host calls these one at a time, from any thread, once a call has
// succeeded. They must not call CUDA, and their strings last until they return.
void cudasan_on_allocation(const cudasan::tool::Allocation &);
void cudasan_on_free(const cudasan::tool::Allocation &);
void cudasan_on_copy(const cudasan::tool::Copy &);
void cudasan_on_launch(const cudasan::tool::Launch &);
void cudasan_on_report(const cudasan::tool::Report &);
// With a copy of a device's state: at its reset, at exit, or when a report from
// one of its kernels ends the process.
void cudasan_on_device_end(const cudasan_state &,
                           const cudasan::tool::Device &);
// Last, even after a report. The tool's static destructors never run.
void cudasan_on_exit();
}

// NOLINTEND(readability-identifier-naming)

#undef CUDASAN_DEVICE_

#endif // CUDASAN_TOOL_H
