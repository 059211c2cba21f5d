// What device code that was retargeted to the host shares with the CPU device
// (libcudasan_cpu.so).
//
// A block stays on one OS thread, and its threads take turns there. The library
// keeps the thread-local CpuThread up to date for whichever is running.

#ifndef CUDASAN_ABI_CPU_H
#define CUDASAN_ABI_CPU_H

#include <stdint.h>

namespace cudasan::abi {

constexpr uint32_t WarpSize = 32;

struct Index3 {
  uint32_t X, Y, Z;
};

// Each OS thread has a window of shared memory. Dynamic shared memory starts at
// DynamicSharedOffset; each module's variables follow it, at an offset that the
// library assigns. A 32-bit shared address is an offset into the window.
constexpr uint32_t SharedWindowSize = 1U << 28;
constexpr uint32_t DynamicSharedOffset = 1024;

struct CpuThread {
  Index3 Thread, Block, BlockSize, GridSize;
  // The thread's number in its block, from which lane and warp follow.
  uint32_t Rank;
  uint32_t DynamicSharedSize;
  uint32_t StaticSharedSize;
  uint32_t Multiprocessor;
  uint32_t MultiprocessorCount;
  uint64_t GridId;
  // What %envreg1 and %envreg2 hold: zero unless the launch is cooperative.
  uint64_t GridWorkspace;
  char *SharedWindow;
  // The running thread's stack, which is its local memory.
  const char *StackBegin;
  const char *StackEnd;
};

struct CpuKernel {
  const char *Symbol;
  // Runs one thread. Arguments is as for cudaLaunchKernel.
  void (*Entry)(void *const *Arguments);
  const uint32_t *ParameterSizes;
  uint32_t ParameterCount;
  uint32_t StaticSharedSize;
  // From __launch_bounds__, or zero.
  uint32_t MaxThreads;
  // 90 for sm_90. Libraries such as CUB pick their host code by it.
  uint32_t Architecture;
  // Set if it is checked for races, whose verdict must not depend on timing.
  uint32_t RunsBlocksInOrder;
};

// Every global of the device code, string literals too: kernels may read them.
struct CpuVariable {
  const char *Symbol;
  void *Address;
  uint64_t Size;
  uint32_t IsWritable;
};

// It stands where the fat binary's wrapper stood, so __cudaRegisterFatBinary
// receives it, and the calls that follow name its kernels and variables.
struct CpuModule {
  static constexpr uint32_t MagicNumber = 0xC0DA5A11;

  uint32_t Magic;
  uint32_t Version;
  const CpuKernel *Kernels;
  uint64_t KernelCount;
  const CpuVariable *Variables;
  uint64_t VariableCount;
  uint64_t SharedSize;
  // The library stores the module's offset in the window here, 1024-aligned.
  uint32_t *SharedOffset;
};

struct WarpValues {
  // The lanes that took part.
  uint32_t Mask;
  uint64_t Values[WarpSize];
};

struct BarrierResult {
  uint32_t Arrived;
  uint32_t TruePredicates;
};

} // namespace cudasan::abi

// Site is "file:line" of the user's code, for messages. It is also unique to
// one place in the code. Each function has a row in CpuEntries.def.
extern "C" {
extern __attribute__((tls_model(
    "initial-exec"))) __thread cudasan::abi::CpuThread __cudasan_cpu_thread;

// Waits for the lanes of Mask that have not exited. The result holds what each
// gave, and is valid until this thread next waits or yields.
const cudasan::abi::WarpValues *
__cudasan_cpu_warp_exchange(uint32_t Mask, uint64_t Value, const char *Site);

// The lanes that are at Site once the rest of the warp can go no further.
uint32_t __cudasan_cpu_active_mask(const char *Site);

// ThreadCount is zero for all threads of the block that have not exited.
cudasan::abi::BarrierResult __cudasan_cpu_barrier(uint32_t Id,
                                                  uint32_t ThreadCount,
                                                  bool Predicate, bool Waits,
                                                  const char *Site);

// The thread may be spinning, as it sleeps or reads a clock. It switches
// threads only now and then.
void __cudasan_cpu_poll(const char *Site);
// The same before an atomic access. What Address holds tells a thread that
// spins from one that gets on.
void __cudasan_cpu_poll_at(const void *Address, const char *Site);
// The same before a volatile read or write. In shared memory, it also keeps a
// warp's lanes in step, as warp-synchronous code expects of a GPU.
void __cudasan_cpu_poll_volatile(const void *Address, const char *Site);

// Returns the byte, or faults as a GPU would if kernels cannot reach Address.
uint32_t __cudasan_cpu_touch(uint64_t Address);

[[noreturn]] void __cudasan_cpu_exit_thread();
[[noreturn]] void __cudasan_cpu_trap(const char *Site);
// Ends the process with a message.
[[noreturn]] void __cudasan_cpu_unsupported(const char *Operation,
                                            const char *Site);

// CUDA's system calls.
void *__cudasan_cpu_malloc(uint64_t Size);
void __cudasan_cpu_free(void *Pointer);
int __cudasan_cpu_vprintf(const char *Format, const void *Arguments);
[[noreturn]] void __cudasan_cpu_assertfail(const char *Message,
                                           const char *File, uint32_t Line,
                                           const char *Function,
                                           uint64_t CharacterSize);
}

#endif // CUDASAN_ABI_CPU_H
