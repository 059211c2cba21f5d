// Asynchronous copies, which here complete at once, and mbarrier objects. Those
// are in shared memory, which only one OS thread uses.

#include "runtime/cpu/intrinsics/Intrinsic.h"

using namespace cudasan::cpu;

namespace {
// A copy from before an arrival serves as that arrival's token.
struct Mbarrier {
  uint64_t Expected : 20;
  uint64_t Pending : 21;
  int64_t PendingBytes : 22;
  uint64_t Phase : 1;
};
static_assert(sizeof(Mbarrier) == sizeof(uint64_t));
} // namespace

static uint64_t advance(Mbarrier *B, uint32_t Arrivals, int32_t Bytes) {
  const auto Token = bitCast<uint64_t>(*B);
  B->Pending -= Arrivals;
  B->PendingBytes += Bytes;
  if (B->Pending == 0 && B->PendingBytes == 0) {
    B->Phase ^= 1;
    B->Pending = B->Expected;
  }
  return Token;
}

static uint64_t drop(Mbarrier *B, uint32_t Arrivals, int32_t Bytes) {
  B->Expected -= Arrivals;
  return advance(B, Arrivals, Bytes);
}

static bool hasPassed(const Mbarrier *B, uint32_t Phase, const char *Site) {
  if (B->Phase == Phase % 2)
    __cudasan_cpu_poll_at(B, Site);
  return B->Phase != Phase % 2;
}

static uint32_t phaseOf(uint64_t Token) {
  return bitCast<Mbarrier>(Token).Phase;
}

static void copy(char *To, const char *From, uint32_t Size, uint32_t Present) {
  for (uint32_t I = 0; I < Size; ++I)
    To[I] = I < Present ? From[I] : 0;
}

#define COPY(Cache, Size)                                                      \
  void NVVM(cp_async_##Cache##_shared_global_##Size)(char *To,                 \
                                                     const char *From) {       \
    __builtin_memcpy(To, From, Size);                                          \
  }                                                                            \
  void NVVM(cp_async_##Cache##_shared_global_##Size##_s)(                      \
      char *To, const char *From, uint32_t Present) {                          \
    copy(To, From, Size, Present);                                             \
  }

#define ARRIVE(Name, Function, Arrivals, Bytes)                                \
  uint64_t NVVM(mbarrier_##Name)(Mbarrier * B, uint32_t Count) {               \
    return Function(B, Arrivals, Bytes);                                       \
  }

#define WAIT(Name, T, Phase)                                                   \
  bool NVVM(mbarrier_##Name)(Mbarrier * B, T Value, const char *Site) {        \
    return hasPassed(B, Phase, Site);                                          \
  }

#define TIMED_WAIT(Name, T, Phase)                                             \
  bool NVVM(mbarrier_##Name)(Mbarrier * B, T Value, uint32_t,                  \
                             const char *Site) {                               \
    return hasPassed(B, Phase, Site);                                          \
  }

// The forms of sm_80, for generic and for shared pointers.
#define UNSCOPED(Space)                                                        \
  void NVVM(mbarrier_init##Space)(Mbarrier * B, uint32_t Count) {              \
    *B = {Count, Count, 0, 0};                                                 \
  }                                                                            \
  void NVVM(mbarrier_inval##Space)(Mbarrier *) {}                              \
  uint64_t NVVM(mbarrier_arrive##Space)(Mbarrier * B) {                        \
    return advance(B, 1, 0);                                                   \
  }                                                                            \
  uint64_t NVVM(mbarrier_arrive_drop##Space)(Mbarrier * B) {                   \
    return drop(B, 1, 0);                                                      \
  }                                                                            \
  ARRIVE(arrive_noComplete##Space, advance, Count, 0)                          \
  ARRIVE(arrive_drop_noComplete##Space, drop, Count, 0)                        \
  WAIT(test_wait##Space, uint64_t, phaseOf(Value))                             \
  void NVVM(cp_async_mbarrier_arrive##Space)(Mbarrier *) {}                    \
  void NVVM(cp_async_mbarrier_arrive_noinc##Space)(Mbarrier * B) {             \
    advance(B, 1, 0);                                                          \
  }

#define ORDERED(Suffix)                                                        \
  ARRIVE(arrive##Suffix, advance, Count, 0)                                    \
  ARRIVE(arrive_drop##Suffix, drop, Count, 0)                                  \
  ARRIVE(arrive_expect_tx##Suffix, advance, 1, Count)                          \
  ARRIVE(arrive_drop_expect_tx##Suffix, drop, 1, Count)                        \
  WAIT(test_wait##Suffix, uint64_t, phaseOf(Value))                            \
  WAIT(test_wait_parity##Suffix, uint32_t, Value)                              \
  WAIT(try_wait##Suffix, uint64_t, phaseOf(Value))                             \
  WAIT(try_wait_parity##Suffix, uint32_t, Value)                               \
  TIMED_WAIT(try_wait_tl##Suffix, uint64_t, phaseOf(Value))                    \
  TIMED_WAIT(try_wait_parity_tl##Suffix, uint32_t, Value)

#define SCOPED(Suffix)                                                         \
  ORDERED(Suffix)                                                              \
  ORDERED(_relaxed##Suffix)                                                    \
  void NVVM(mbarrier_expect_tx##Suffix)(Mbarrier * B, int32_t Bytes) {         \
    advance(B, 0, Bytes);                                                      \
  }                                                                            \
  void NVVM(mbarrier_complete_tx##Suffix)(Mbarrier * B, int32_t Bytes) {       \
    advance(B, 0, -Bytes);                                                     \
  }

extern "C" {

COPY(ca, 4)
COPY(ca, 8)
COPY(ca, 16)
COPY(cg, 16)

void NVVM(cp_async_commit_group)() {}
void NVVM(cp_async_wait_group)(uint32_t) {}
void NVVM(cp_async_wait_all)() {}

UNSCOPED()
UNSCOPED(_shared)
SCOPED(_scope_cta_space_cta)
SCOPED(_scope_cluster_space_cta)

uint32_t NVVM(mbarrier_pending_count)(uint64_t Token) {
  return bitCast<Mbarrier>(Token).Pending;
}

} // extern "C"
