// What device code calls: the functions of runtime/abi/Cpu.h.

#include "runtime/cpu/simt/Block.h"
#include "runtime/cpu/simt/Messages.h"
#include "runtime/cpu/simt/Printf.h"

#include <cstdio>

using namespace cudasan::cpu;
using namespace cudasan::cpu::simt;
using cudasan::abi::BarrierResult;
using cudasan::abi::CpuThread;
using cudasan::abi::WarpValues;

static Block &block() { return *Block::running(); }

#pragma GCC visibility push(default)
extern "C" {

__attribute__((
    tls_model("initial-exec"))) __thread CpuThread __cudasan_cpu_thread;

const WarpValues *__cudasan_cpu_warp_exchange(uint32_t Mask, uint64_t Value,
                                              const char *Site) {
  return block().exchange(Mask, Value, Site);
}

uint32_t __cudasan_cpu_active_mask(const char *Site) {
  return block().converge(Site);
}

BarrierResult __cudasan_cpu_barrier(uint32_t Id, uint32_t ThreadCount,
                                    bool Predicate, bool Waits,
                                    const char *Site) {
  return block().barrier(Id, ThreadCount, Predicate, Waits, Site);
}

void __cudasan_cpu_poll(const char *Site) { block().poll(Site); }

void __cudasan_cpu_poll_at(const void *Address, const char *Site) {
  block().pollAt(Address, Site);
}

void __cudasan_cpu_poll_volatile(const void *Address, const char *Site) {
  block().pollVolatile(Address, Site);
}

uint32_t __cudasan_cpu_touch(uint64_t Address) {
  Launch &L = block().launch();
  if (!L.isInWorkspace(Address) && !L.device().isReachable(Address)) {
    // A real fault stops a debugger here. It is silent if the grid has failed.
    L.fail(GridOutcome::IllegalAddress);
    Address = UINT64_MAX;
  }
  return *reinterpret_cast<const volatile uint8_t *>(Address);
}

void __cudasan_cpu_exit_thread() { block().exitThread(); }

void __cudasan_cpu_trap(const char *) {
  block().failGrid(GridOutcome::Trapped);
}

void __cudasan_cpu_unsupported(const char *Operation, const char *Site) {
  fatal(std::string("the CPU device does not support ") + Operation +
        atSite(Site) + "\n    reached by " + block().describeRunningThread());
}

void *__cudasan_cpu_malloc(uint64_t Size) {
  return block().launch().device().allocateFromHeap(Size);
}

void __cudasan_cpu_free(void *Pointer) {
  if (Pointer)
    block().launch().device().freeToHeap(Pointer);
}

int __cudasan_cpu_vprintf(const char *Format, const void *Arguments) {
  if (!Format)
    return -1;
  const Formatted Output = formatDeviceOutput(Format, Arguments);
  std::fwrite(Output.Text.data(), 1, Output.Text.size(), stdout);
  return Output.ArgumentCount;
}

void __cudasan_cpu_assertfail(const char *Message, const char *File,
                              uint32_t Line, const char *Function, uint64_t) {
  const CpuThread &Self = __cudasan_cpu_thread;
  std::fprintf(stderr,
               "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] "
               "Assertion `%s` failed.\n",
               File, Line, Function, Self.Block.X, Self.Block.Y, Self.Block.Z,
               Self.Thread.X, Self.Thread.Y, Self.Thread.Z, Message);
  block().failGrid(GridOutcome::AssertFailed);
}

} // extern "C"
#pragma GCC visibility pop
