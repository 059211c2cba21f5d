// Asynchronous copies and mbarrier objects.
// RUN: %compile -O2 %s -o %t && %t | %compare %S/recorded/async.txt

#include "Nvvm.h"

// clang-format off
__device__ ulonglong2 Sources[CaseCount];
__shared__ ulonglong2 Targets[BlockSize];
__shared__ uint64_t Barriers[BlockSize];

#define COPY(Name, Type, Arguments) \
  R.exact(Name, [](uint64_t A, [[maybe_unused]] unsigned Size) { \
    Sources[caseIndex()] = {A, ~A}; \
    Targets[threadIdx.x] = {1, 2}; \
    __threadfence(); \
    const auto To = SharedPointer(&Targets[threadIdx.x]); \
    const auto From = GlobalPointer(&Sources[caseIndex()]); \
    NVVM(Name, Type, Arguments); \
    __nvvm_cp_async_commit_group(); \
    blockIdx.x % 2 ? __nvvm_cp_async_wait_group(0) : __nvvm_cp_async_wait_all(); \
    return scramble(Targets[threadIdx.x].x) ^ Targets[threadIdx.x].y; });
#define COPIES(Cache, Bytes) \
  COPY("cp.async." Cache ".shared.global." #Bytes, void(SharedPointer, GlobalPointer), (To, From)) \
  COPY("cp.async." Cache ".shared.global." #Bytes ".s", void(SharedPointer, GlobalPointer, int), \
       (To, From, Size % (Bytes + 1)))

// Each thread has a barrier of its own. The result tells in which phase it is
// after the step under test, and after each of several more arrivals.
#define PARITY() NVVM("mbarrier.test.wait.parity.scope.cta.space.cta", bool(SharedPointer, int), (Shared, 0))
#define MBARRIER(Name, ...) \
  R.exact(Name, [](unsigned A) { \
    const unsigned Count = 3 + A % 4; \
    [[maybe_unused]] void *Generic = &Barriers[threadIdx.x]; \
    const auto Shared = SharedPointer(&Barriers[threadIdx.x]); \
    NVVM("mbarrier.init.shared", void(SharedPointer, int), (Shared, Count)); \
    unsigned History = 0; \
    __VA_ARGS__; \
    for (int I = 0; I < 12; ++I) { \
      History = History << 1 | PARITY(); \
      NVVM("mbarrier.arrive.shared", long(SharedPointer), (Shared)); \
    } \
    NVVM("mbarrier.inval.shared", void(SharedPointer), (Shared)); \
    return History; });

#define STEP(Name, Type, Arguments) MBARRIER(Name, NVVM(Name, Type, Arguments))
#define COUNTED(Name, T, B) \
  MBARRIER(Name, History = __nvvm_mbarrier_pending_count(NVVM(Name, long(T, int), (B, 2))))
// Asks after each arrival of one phase. Only the last may pass.
#define WAIT(Name, Type, Arguments) \
  MBARRIER(Name, for (unsigned I = 0; I < Count; ++I) { \
    [[maybe_unused]] const long Token = NVVM("mbarrier.arrive.shared", long(SharedPointer), (Shared)); \
    if (I + 1 == Count || !Blocks) \
      History = History << 1 | NVVM(Name, Type, Arguments); })
#define TEST_WAIT(...) { static constexpr bool Blocks = false; WAIT(__VA_ARGS__) }
#define TRY_WAIT(...) { static constexpr bool Blocks = true; WAIT(__VA_ARGS__) }

#define UNSCOPED(Space, T, B) \
  MBARRIER("mbarrier.init" Space, NVVM("mbarrier.inval" Space, void(T), (B)); \
           NVVM("mbarrier.init" Space, void(T, int), (B, Count - 1))) \
  STEP("mbarrier.arrive" Space, long(T), (B)) \
  STEP("mbarrier.arrive.drop" Space, long(T), (B)) \
  COUNTED("mbarrier.arrive.noComplete" Space, T, B) \
  COUNTED("mbarrier.arrive.drop.noComplete" Space, T, B) \
  TEST_WAIT("mbarrier.test.wait" Space, bool(T, long), (B, Token)) \
  COPY_ARRIVAL("cp.async.mbarrier.arrive" Space, T, B, 0) \
  COPY_ARRIVAL("cp.async.mbarrier.arrive.noinc" Space, T, B, 1)
// Its arrival comes late, so this waits for the phase to end, for a while.
#define COPY_ARRIVAL(Name, T, B, Arrivals) \
  MBARRIER(Name, NVVM(Name, void(T), (B)); \
    for (unsigned I = Arrivals; I < Count; ++I) \
      NVVM("mbarrier.arrive.shared", long(SharedPointer), (Shared)); \
    for (int I = 0; I < 100000 && !PARITY(); ++I) {})

#define COMPLETE(Scope) NVVM("mbarrier.complete.tx" Scope, void(SharedPointer, int), (Shared, 16))
#define EXPECTING(Name, Result, Arrivals, Scope) \
  MBARRIER(Name, NVVM(Name, Result(SharedPointer, int), (Shared, 16)); \
    for (unsigned I = Arrivals; I < Count; ++I) \
      NVVM("mbarrier.arrive.shared", long(SharedPointer), (Shared)); \
    History = PARITY(); \
    COMPLETE(Scope))
#define ORDERED(Order, Scope) \
  STEP("mbarrier.arrive" Order Scope, long(SharedPointer, int), (Shared, 2)) \
  STEP("mbarrier.arrive.drop" Order Scope, long(SharedPointer, int), (Shared, 2)) \
  EXPECTING("mbarrier.arrive.expect.tx" Order Scope, long, 1, Scope) \
  EXPECTING("mbarrier.arrive.drop.expect.tx" Order Scope, long, 1, Scope) \
  TEST_WAIT("mbarrier.test.wait" Order Scope, bool(SharedPointer, long), (Shared, Token)) \
  TEST_WAIT("mbarrier.test.wait.parity" Order Scope, bool(SharedPointer, int), (Shared, 0)) \
  TRY_WAIT("mbarrier.try.wait" Order Scope, bool(SharedPointer, long), (Shared, Token)) \
  TRY_WAIT("mbarrier.try.wait.parity" Order Scope, bool(SharedPointer, int), (Shared, 0)) \
  TRY_WAIT("mbarrier.try.wait.tl" Order Scope, bool(SharedPointer, long, int), (Shared, Token, 9)) \
  TRY_WAIT("mbarrier.try.wait.parity.tl" Order Scope, bool(SharedPointer, int, int), (Shared, 0, 9))
#define SCOPED(Scope) \
  ORDERED("", Scope) ORDERED(".relaxed", Scope) EXPECTING("mbarrier.expect.tx" Scope, void, 0, Scope)

__device__ void runOperations(Runner &R) {
  COPIES("ca", 4) COPIES("ca", 8) COPIES("ca", 16) COPIES("cg", 16)
  UNSCOPED("", void *, Generic) UNSCOPED(".shared", SharedPointer, Shared)
  SCOPED(".scope.cta.space.cta") SCOPED(".scope.cluster.space.cta")
}
// clang-format on
