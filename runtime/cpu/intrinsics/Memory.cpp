// Address spaces and fences.

#include "runtime/cpu/intrinsics/Intrinsic.h"

using namespace cudasan::cpu;

static bool isLocal(const void *Pointer) {
  return uintptr_t(Pointer) >= uintptr_t(self().StackBegin) &&
         uintptr_t(Pointer) < uintptr_t(self().StackEnd);
}

// A block stays on one OS thread, so only the compiler could reorder.
static void fenceBlock() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
static void fenceSystem() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

extern "C" {

bool NVVM(isspacep_shared)(const void *Pointer) { return isShared(Pointer); }
bool NVVM(isspacep_shared_cluster)(const void *Pointer) {
  return isShared(Pointer);
}
bool NVVM(isspacep_local)(const void *Pointer) { return isLocal(Pointer); }
bool NVVM(isspacep_global)(const void *Pointer) {
  return !isShared(Pointer) && !isLocal(Pointer);
}

// Constant variables lie among the global ones here.
bool NVVM(isspacep_const)(const void *Pointer, const char *Site) {
  if (!isShared(Pointer) && !isLocal(Pointer))
    __cudasan_cpu_unsupported("telling constant from global memory", Site);
  return false;
}

// The only block of a cluster has rank zero.
uint32_t NVVM(getctarank)(const void *) { return 0; }
void *NVVM(mapa)(void *Pointer, uint32_t Rank, const char *Site) {
  if (Rank != 0)
    __cudasan_cpu_unsupported("shared memory of another block", Site);
  return Pointer;
}

void NVVM(membar_cta)() { fenceBlock(); }
void NVVM(membar_gl)() { fenceSystem(); }
void NVVM(membar_sys)() { fenceSystem(); }
void NVVM(fence_sc_cluster)() { fenceBlock(); }

} // extern "C"
