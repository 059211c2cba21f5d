// Encodes tensor maps, and waits for copies through them.

#ifndef CUDASAN_TEST_E2E_CALLS_INPUTS_TENSORMAPS_H
#define CUDASAN_TEST_E2E_CALLS_INPUTS_TENSORMAPS_H

#include "Scenario.h"

#include <cuda.h>

#define DRIVER(Name) findInDriver<decltype(::Name)>(#Name)

template <class Function> Function *findInDriver(const char *Name) {
  void *Found = nullptr;
  CUDA(
      cudaGetDriverEntryPointByVersion(Name, &Found, 12000, cudaEnableDefault));
  return reinterpret_cast<Function *>(Found);
}

__device__ inline unsigned sharedAddress(const void *Pointer) {
  return __cvta_generic_to_shared(Pointer);
}

/// Makes the mbarrier wait for one thread, and for Bytes to arrive.
__device__ inline void expectBytes(uint64_t *Barrier, unsigned Bytes) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;"
               "fence.proxy.async;"
               "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(
                   sharedAddress(Barrier)),
               "r"(Bytes)
               : "memory");
}

/// Returns false if they have not come within about a second.
__device__ inline bool awaitBytes(uint64_t *Barrier) {
  unsigned Done = 0;
  for (const long long Start = clock64(); !Done && clock64() - Start < 1 << 30;)
    asm volatile("{ .reg .pred p;"
                 "mbarrier.test_wait.parity.shared::cta.b64 p, [%1], 0;"
                 "selp.u32 %0, 1, 0, p; }"
                 : "=r"(Done)
                 : "r"(sharedAddress(Barrier))
                 : "memory");
  return Done;
}

__device__ inline void awaitStores() {
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::
                   : "memory");
}

#endif // CUDASAN_TEST_E2E_CALLS_INPUTS_TENSORMAPS_H
