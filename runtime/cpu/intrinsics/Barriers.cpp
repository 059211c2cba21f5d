// Barriers among the threads of a block.

#include "runtime/cpu/intrinsics/Intrinsic.h"

using namespace cudasan;

constexpr uint32_t AllThreads = 0;
// The barrier that programs are least likely to use.
constexpr uint32_t ClusterBarrier = 15;

static abi::BarrierResult wait(uint32_t Id, uint32_t Count, bool Predicate,
                               const char *Site) {
  return __cudasan_cpu_barrier(Id, Count, Predicate, /*Waits=*/true, Site);
}

static uint32_t countTrue(abi::BarrierResult R) { return R.TruePredicates; }
static bool allTrue(abi::BarrierResult R) {
  return R.TruePredicates == R.Arrived;
}
static bool anyTrue(abi::BarrierResult R) { return R.TruePredicates != 0; }

#define REDUCTION(Name, Type, Reduce)                                          \
  Type NVVM(barrier_cta_##Name##_all)(uint32_t Id, bool Predicate,             \
                                      const char *Site) {                      \
    return Reduce(wait(Id, AllThreads, Predicate, Site));                      \
  }                                                                            \
  Type NVVM(barrier_cta_##Name##_count)(uint32_t Id, uint32_t Count,           \
                                        bool Predicate, const char *Site) {    \
    return Reduce(wait(Id, Count, Predicate, Site));                           \
  }

// A cluster is one block. Waiting until all its threads wait too, and not just
// until they have arrived, is stricter than a GPU and needs no state.
#define BARRIERS(Aligned)                                                      \
  void NVVM(barrier_cta_sync##Aligned##_all)(uint32_t Id, const char *Site) {  \
    wait(Id, AllThreads, false, Site);                                         \
  }                                                                            \
  void NVVM(barrier_cta_sync##Aligned##_count)(uint32_t Id, uint32_t Count,    \
                                               const char *Site) {             \
    wait(Id, Count, false, Site);                                              \
  }                                                                            \
  void NVVM(barrier_cta_arrive##Aligned##_count)(uint32_t Id, uint32_t Count,  \
                                                 const char *Site) {           \
    __cudasan_cpu_barrier(Id, Count, false, /*Waits=*/false, Site);            \
  }                                                                            \
  void NVVM(barrier_cluster_arrive##Aligned)() {}                              \
  void NVVM(barrier_cluster_arrive_relaxed##Aligned)() {}                      \
  void NVVM(barrier_cluster_wait##Aligned)(const char *Site) {                 \
    wait(ClusterBarrier, AllThreads, false, Site);                             \
  }                                                                            \
  REDUCTION(red_popc##Aligned, uint32_t, countTrue)                            \
  REDUCTION(red_and##Aligned, bool, allTrue)                                   \
  REDUCTION(red_or##Aligned, bool, anyTrue)

extern "C" {

BARRIERS()
BARRIERS(_aligned)

} // extern "C"
