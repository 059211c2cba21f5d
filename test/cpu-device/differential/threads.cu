// The intrinsics that concern threads: registers, warps, barriers and atomics.
// RUN: %compile -O2 %s -o %t && %t | %compare %S/recorded/threads.txt

#include "Nvvm.h"

constexpr unsigned All = ~0U;

static __device__ unsigned lane() { return threadIdx.x % 32; }
// Splits each warp in two, and each warp in another way.
static __device__ unsigned group() {
  const unsigned Lanes = scramble(caseIndex() / 32);
  return Lanes >> lane() & 1 ? Lanes : ~Lanes;
}
// Some warps and blocks agree, and others do not.
static __device__ int sometimesUniform(int A) {
  return blockIdx.x % 3 ? blockIdx.x % 3 - 1 : A & 3;
}

__device__ uint64_t GlobalSlots[CaseCount];
__shared__ uint64_t SharedSlots[BlockSize];

// Both what the atomic returned and what it left behind.
template <typename T, typename Function>
static __device__ uint64_t atomically(uint64_t *Slot, T Initial, Function F) {
  T *Address = reinterpret_cast<T *>(Slot);
  *Address = Initial;
  const T Values[] = {F(Address), *Address};
  uint64_t Bits[2] = {};
  for (int I = 0; I < 2; ++I)
    if (!__builtin_isnan(double(Values[I])))
      __builtin_memcpy(&Bits[I], &Values[I], sizeof(T));
  return scramble(Bits[0]) ^ Bits[1];
}

// clang-format off
#define REGISTER(Name) R.exact(Name, [] { return NVVM("read.ptx.sreg." Name, int(), ()); });
#define VECTOR(Name) REGISTER(Name ".x") REGISTER(Name ".y") REGISTER(Name ".z")
#define SPACE(Name) \
  R.exact(Name, [](int A) { \
    void *Pointers[] = {&A, SharedSlots, GlobalSlots}; \
    void *volatile Pointer = Pointers[unsigned(A) % 3]; \
    return NVVM(Name, bool(void *), (Pointer)); });

static __device__ void registers(Runner &R) {
  VECTOR("tid") VECTOR("ntid") VECTOR("ctaid") VECTOR("nctaid")
  VECTOR("clusterid") VECTOR("nclusterid") VECTOR("cluster.ctaid") VECTOR("cluster.nctaid")
  REGISTER("cluster.ctarank") REGISTER("cluster.nctarank") REGISTER("total_smem_size")
  REGISTER("warpsize") REGISTER("laneid") REGISTER("nwarpid") REGISTER("dynamic_smem_size")
  REGISTER("lanemask.eq") REGISTER("lanemask.lt") REGISTER("lanemask.le")
  REGISTER("lanemask.ge") REGISTER("lanemask.gt") REGISTER("envreg1") REGISTER("envreg2")
  R.exact("is_explicit_cluster", [] { return __nvvm_is_explicit_cluster(); });
  SPACE("isspacep.shared") SPACE("isspacep.shared.cluster")
  SPACE("isspacep.local") SPACE("isspacep.global")
  R.exact("isspacep.const", [] { void *volatile P = SharedSlots; return __nvvm_isspacep_const(P); });
  R.exact("getctarank", [] { return __nvvm_getctarank(SharedSlots); });
  R.exact("mapa", [](int A) {
    SharedSlots[threadIdx.x] = A;
    __syncthreads();
    return static_cast<uint64_t *>(__nvvm_mapa(SharedSlots, 0))[threadIdx.x];
  });
}

// The control operand is as CUDA makes it, for each width of segment.
#define SHUFFLE(Name, T, Last) \
  R.exact(Name, [](T A, int B) { \
    const int Control = (32 - (1 << caseIndex() / 32 % 6)) << 8 | Last; \
    return NVVM(Name, T(int, T, int, int), (All, A, B, Control)); });
#define SHUFFLE_WITH_PREDICATE(Mode) \
  R.exact("shfl.sync." Mode ".i32p", [](int A, int B, int C) { \
    unsigned Value, InRange; \
    asm volatile("{ .reg .pred p; shfl.sync." Mode ".b32 %0|p, %2, %3, %4, -1; selp.u32 %1, 1, 0, p; }" \
                 : "=r"(Value), "=r"(InRange) : "r"(A), "r"(B), "r"(C & 0x1F1F)); \
    return uint64_t(InRange) << 32 | Value; });
#define SHUFFLES(Mode, Last) \
  SHUFFLE("shfl.sync." Mode ".i32", int, Last) SHUFFLE("shfl.sync." Mode ".f32", float, Last) \
  SHUFFLE_WITH_PREDICATE(Mode)
#define VOTE(Name, T) \
  R.exact(Name, [](int A) { return NVVM(Name, T(int, bool), (group(), sometimesUniform(A))); });
#define MATCH(Suffix, T, Shift) \
  R.exact("match.any.sync." #Suffix, [](int A) { \
    return __nvvm_match_any_sync_##Suffix(group(), T(A & 3) << Shift); }); \
  R.exact("match.all.sync." #Suffix "p", [](int A) { \
    int AllMatch; \
    const uint64_t Lanes = __nvvm_match_all_sync_##Suffix##p(group(), T(sometimesUniform(A)) << Shift, &AllMatch); \
    return Lanes << 1 | AllMatch; });
#define REDUX(Name) \
  R.exact("redux.sync." Name, [](int A) { return NVVM("redux.sync." Name, int(int, int), (A, group())); });

static __device__ void warps(Runner &R) {
  SHUFFLES("up", 0) SHUFFLES("down", 31) SHUFFLES("bfly", 31) SHUFFLES("idx", 31)
  VOTE("vote.ballot.sync", int) VOTE("vote.any.sync", bool)
  VOTE("vote.all.sync", bool) VOTE("vote.uni.sync", bool)
  MATCH(i32, int, 0) MATCH(i64, long, 31)
  REDUX("add") REDUX("and") REDUX("or") REDUX("xor")
  REDUX("min") REDUX("max") REDUX("umin") REDUX("umax")
  R.exact("activemask", [] { __syncwarp(); return __activemask(); });
  R.exact("elect.sync", [] {
    unsigned Leader, IsLeader;
    asm volatile("{ .reg .pred p; elect.sync %0|p, -1; selp.u32 %1, 1, 0, p; }" : "=r"(Leader), "=r"(IsLeader));
    return Leader << 1 | IsLeader;
  });
}

// Without Wait, a thread would miss what its partner wrote.
#define EXCHANGE(Name, Distance, ...) \
  R.exact(Name, [](int A) { \
    __syncthreads(); \
    SharedSlots[threadIdx.x] = A; \
    __VA_ARGS__; \
    const uint64_t Value = SharedSlots[threadIdx.x ^ Distance]; \
    __syncthreads(); \
    return Value; });
#define BARRIER_REDUCTION(Name, T) \
  R.exact(Name ".all", [](int A) { return NVVM(Name ".all", T(int, bool), (0, sometimesUniform(A))); }); \
  R.exact(Name ".count", [](int A) { \
    return NVVM(Name ".count", T(int, int, bool), (1 + threadIdx.x / 64, 64, sometimesUniform(A))); });
#define BARRIERS(Aligned) \
  EXCHANGE("barrier.cta.sync" Aligned ".all", 96, NVVM("barrier.cta.sync" Aligned ".all", void(int), (3))) \
  EXCHANGE("barrier.cta.sync" Aligned ".count", 32, \
    NVVM("barrier.cta.sync" Aligned ".count", void(int, int), (1 + threadIdx.x / 64, 64))) \
  EXCHANGE("barrier.cta.arrive" Aligned ".count", 64, \
    NVVM("barrier.cta.arrive" Aligned ".count", void(int, int), (4 + threadIdx.x / 64, BlockSize)); \
    NVVM("barrier.cta.sync" Aligned ".count", void(int, int), (5 - threadIdx.x / 64, BlockSize))) \
  EXCHANGE("barrier.cluster.arrive" Aligned, 96, NVVM("barrier.cluster.arrive" Aligned, void(), ()); \
    NVVM("barrier.cluster.wait" Aligned, void(), ())) \
  EXCHANGE("barrier.cluster.arrive.relaxed" Aligned, 96, __nvvm_fence_sc_cluster(); \
    NVVM("barrier.cluster.arrive.relaxed" Aligned, void(), ()); \
    NVVM("barrier.cluster.wait" Aligned, void(), ())) \
  BARRIER_REDUCTION("barrier.cta.red.popc" Aligned, int) \
  BARRIER_REDUCTION("barrier.cta.red.and" Aligned, bool) \
  BARRIER_REDUCTION("barrier.cta.red.or" Aligned, bool)

static __device__ void barriers(Runner &R) {
  EXCHANGE("bar.warp.sync", 31, __syncwarp())
  BARRIERS("") BARRIERS(".aligned")
}

#define ATOMIC_IN(Slot, Name, T, ...) \
  R.exact(Name, [](T A, T B) { return atomically(Slot, A, [=](T *P) { return T(__VA_ARGS__); }); });
#define ATOMIC(...) ATOMIC_IN(&GlobalSlots[caseIndex()], __VA_ARGS__)
#define SCOPED(Name, T) ATOMIC(Name, T, NVVM("atomic." Name ".p0", T(T *, T), (P, B)))
#define SCOPED_SWAP(Name, T) ATOMIC(Name, T, NVVM("atomic." Name ".p0", T(T *, T, T), (P, B, ~B)))
#define SCOPED_INTEGERS(Suffix, T) \
  SCOPED("add.gen.i" Suffix, T) SCOPED("and.gen.i" Suffix, T) SCOPED("or.gen.i" Suffix, T) \
  SCOPED("xor.gen.i" Suffix, T) SCOPED("min.gen.i" Suffix, T) SCOPED("max.gen.i" Suffix, T) \
  SCOPED("exch.gen.i" Suffix, T) SCOPED_SWAP("cas.gen.i" Suffix, T)
#define SCOPE(Scope) \
  SCOPED_INTEGERS(Scope ".i32", int) SCOPED_INTEGERS(Scope ".i64", long) \
  SCOPED("inc.gen.i" Scope ".i32", int) SCOPED("dec.gen.i" Scope ".i32", int) \
  SCOPED_SWAP("cas.gen.i" Scope ".i16", short) \
  SCOPED("add.gen.f" Scope ".f32", float) SCOPED("add.gen.f" Scope ".f64", double)
#define PLAIN(Function, T) ATOMIC(#Function "." #T, T, Function(P, B))
#define PLAIN_INTEGERS(T) \
  PLAIN(atomicAdd, T) PLAIN(atomicAnd, T) PLAIN(atomicOr, T) PLAIN(atomicXor, T) \
  PLAIN(atomicMin, T) PLAIN(atomicMax, T) PLAIN(atomicExch, T) \
  ATOMIC("atomicCAS." #T, T, atomicCAS(P, B, ~B))

static __device__ void atomics(Runner &R) {
  using Wide = unsigned long long;
  SCOPE(".cta") SCOPE(".sys")
  PLAIN_INTEGERS(int) PLAIN_INTEGERS(unsigned) PLAIN_INTEGERS(Wide)
  PLAIN(atomicSub, int) PLAIN(atomicInc, unsigned) PLAIN(atomicDec, unsigned)
  PLAIN(atomicAdd, float) PLAIN(atomicAdd, double) PLAIN(atomicExch, float)
  ATOMIC_IN(&SharedSlots[threadIdx.x], "atomicAdd.shared", float, atomicAdd(P, B))
  ATOMIC_IN(&SharedSlots[threadIdx.x], "atomicAdd_block.shared", float, atomicAdd_block(P, B))
}
// clang-format on

__device__ void runOperations(Runner &R) {
  registers(R);
  warps(R);
  barriers(R);
  atomics(R);
}
