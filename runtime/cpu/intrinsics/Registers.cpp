// Special registers, and the intrinsics that control one thread.

#include "runtime/cpu/intrinsics/Intrinsic.h"

#include <time.h>

using namespace cudasan;
using namespace cudasan::cpu;

// As on sm_90.
constexpr uint32_t WarpsPerMultiprocessor = 64;
constexpr uint32_t SharedAllocationUnit = 128;
constexpr uint32_t LongestSleepNanoseconds = 1000000;

// A thread that reads a clock may be waiting for time to pass.
static uint64_t nanoseconds(clockid_t Clock, const char *Site) {
  __cudasan_cpu_poll(Site);
  timespec Now;
  clock_gettime(Clock, &Now);
  return uint64_t(Now.tv_sec) * 1000000000 + Now.tv_nsec;
}

static uint32_t totalSharedSize() {
  const uint32_t Size = self().StaticSharedSize + self().DynamicSharedSize;
  return (Size + SharedAllocationUnit - 1) & -SharedAllocationUnit;
}

#define REGISTER(Name, Value)                                                  \
  uint32_t NVVM(read_ptx_sreg_##Name)() { return Value; }
#define VECTOR_REGISTER(Name, Value)                                           \
  REGISTER(Name##_x, (Value).X)                                                \
  REGISTER(Name##_y, (Value).Y)                                                \
  REGISTER(Name##_z, (Value).Z)

extern "C" {

VECTOR_REGISTER(tid, self().Thread)
VECTOR_REGISTER(ntid, self().BlockSize)
VECTOR_REGISTER(ctaid, self().Block)
VECTOR_REGISTER(nctaid, self().GridSize)

REGISTER(warpsize, abi::WarpSize)
REGISTER(laneid, lane())
REGISTER(lanemask_eq, 1U << lane())
REGISTER(lanemask_lt, (1U << lane()) - 1)
REGISTER(lanemask_le, (2U << lane()) - 1)
REGISTER(lanemask_ge, ~0U << lane())
REGISTER(lanemask_gt, ~1U << lane())
REGISTER(warpid, self().Rank / abi::WarpSize)
REGISTER(nwarpid, WarpsPerMultiprocessor)
REGISTER(smid, self().Multiprocessor)
REGISTER(nsmid, self().MultiprocessorCount)
REGISTER(gridid, self().GridId)
REGISTER(dynamic_smem_size, self().DynamicSharedSize)
REGISTER(total_smem_size, totalSharedSize())
REGISTER(envreg1, self().GridWorkspace >> 32)
REGISTER(envreg2, self().GridWorkspace)

// Each block is a cluster of its own.
VECTOR_REGISTER(clusterid, self().Block)
VECTOR_REGISTER(nclusterid, self().GridSize)
VECTOR_REGISTER(cluster_ctaid, (abi::Index3{0, 0, 0}))
VECTOR_REGISTER(cluster_nctaid, (abi::Index3{1, 1, 1}))
REGISTER(cluster_ctarank, 0)
REGISTER(cluster_nctarank, 1)
bool NVVM(is_explicit_cluster)() { return false; }

// The clock runs at 1 GHz.
uint64_t NVVM(read_ptx_sreg_clock64)(const char *Site) {
  return nanoseconds(CLOCK_MONOTONIC, Site);
}
uint32_t NVVM(read_ptx_sreg_clock)(const char *Site) {
  return nanoseconds(CLOCK_MONOTONIC, Site);
}
uint64_t NVVM(read_ptx_sreg_globaltimer)(const char *Site) {
  return nanoseconds(CLOCK_REALTIME, Site);
}
uint32_t NVVM(read_ptx_sreg_globaltimer_lo)(const char *Site) {
  return nanoseconds(CLOCK_REALTIME, Site);
}

// A sleep stalls the whole block, so a thread takes only its share. The OS adds
// some 50 us to each, and PTX allows any duration from zero up, so short ones
// only give way.
void NVVM(nanosleep)(uint32_t Nanoseconds, const char *Site) {
  __cudasan_cpu_poll(Site);
  Nanoseconds /= self().BlockSize.X * self().BlockSize.Y * self().BlockSize.Z;
  if (Nanoseconds < 10000)
    return;
  const timespec Duration = {0, Nanoseconds < LongestSleepNanoseconds
                                    ? Nanoseconds
                                    : LongestSleepNanoseconds};
  nanosleep(&Duration, nullptr);
}

void NVVM(exit)() { __cudasan_cpu_exit_thread(); }

// Launches in one stream never overlap, so there is nothing to wait for.
void NVVM(griddepcontrol_launch_dependents)() {}
void NVVM(griddepcontrol_wait)() {}

} // extern "C"
