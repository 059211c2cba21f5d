// Maps stacks and their guards.
//
// A guard made with mprotect costs two of the process's vm.max_map_count
// mappings, and a few dozen full blocks would use them all. Linux 6.13 has
// guards that cost none. On older kernels the stacks take half of the mappings
// at most, and any further ones are checked whenever their fiber stops.

#include "runtime/cpu/simt/Stacks.h"

#include "runtime/cpu/simt/Messages.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <sys/mman.h>

#ifndef MADV_GUARD_INSTALL
#define MADV_GUARD_INSTALL 102
#endif

namespace cudasan::cpu::simt {

char *reserveMemory(size_t Size) {
  void *Memory = mmap(nullptr, Size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (Memory == MAP_FAILED)
    fatal("the CPU device cannot reserve " + std::to_string(Size) +
          " bytes of address space: " + std::strerror(errno));
  madvise(Memory, Size, MADV_NOHUGEPAGE);
  return static_cast<char *>(Memory);
}

static long affordableGuards() {
  long Mappings = 0;
  if (!(std::ifstream("/proc/sys/vm/max_map_count") >> Mappings))
    Mappings = 65530;
  return Mappings / 4;
}

static bool installGuard(char *Guard) {
  if (madvise(Guard, Stack::GuardSize, MADV_GUARD_INSTALL) == 0)
    return true;
  static std::atomic<long> Budget = affordableGuards();
  return Budget-- > 0 && mprotect(Guard, Stack::GuardSize, PROT_NONE) == 0;
}

bool Stack::hasOverflowed() const {
  static constexpr char Untouched[512] = {};
  return !GuardFaults && std::memcmp(Begin - sizeof(Untouched), Untouched,
                                     sizeof(Untouched)) != 0;
}

void StackPool::reset(size_t Size) {
  if (Size > StackSize) {
    for (const Stack &S : All)
      munmap(S.Begin - Stack::GuardSize, Stack::GuardSize + StackSize);
    All.clear();
    Free.clear();
    StackSize = (Size / Stack::GuardSize + 1) * Stack::GuardSize;
  }
  if (Free.size() != All.size())
    Free = All;
}

void StackPool::grow() {
  char *Guard = reserveMemory(Stack::GuardSize + StackSize);
  char *Begin = Guard + Stack::GuardSize;
  // Or the tops of all stacks would compete for the same few cache sets.
  const size_t Stagger = All.size() * 7 % 48 * 64;
  All.push_back({Begin, Begin + StackSize - Stagger, installGuard(Guard)});
  Free.push_back(All.back());
}

} // namespace cudasan::cpu::simt
