// Inline PTX that does more than compute: control flow, memory, and the ways in
// which threads meet.
// RUN: %compile -O2 %s -o %t && %t | %compare %S/recorded/ptx-threads.txt

#include "ptx.h"

// Each thread has a cell of each kind to itself.
__device__ ulonglong2 GlobalCells[CaseCount];
__shared__ ulonglong2 SharedCells[BlockSize];
__shared__ U64 BarrierObject;
__constant__ U32 Table[4] = {3, 5, 7, 11};

template <typename T> __device__ static U64 bitsOf(T Value) {
  U64 Bits = 0;
  __builtin_memcpy(&Bits, &Value, sizeof(Value));
  return Bits;
}

__device__ static U32 sharedAddress(const void *Pointer) {
  return __cvta_generic_to_shared(Pointer);
}

// clang-format off
#define WORDS(Name, Text) R.exact(Name, TEXT2(Text, U32, U32, U32))

__device__ static void syntax(Runner &R) {
  WORDS("scopes", ".reg .u32 r<2>; mov.u32 r0, %1; mov.u32 r1, 010;"
        "{ .reg .u32 r0; mov.u32 r0, %2; add.u32 r1, r1, r0; } // r0 is back\n"
        "sub.u32 %0, r0, r1;");
  WORDS("loop", ".reg .pred p; .reg .u32 n; and.b32 n, %2, 7; mov.u32 %0, %1;"
        "Top: setp.eq.u32 p, n, 0; @p bra End; mad.lo.u32 %0, %0, 3, n;"
        "{ bra.uni End; trap; End: } sub.u32 n, n, 1; bra Top; End:");
  WORDS("pack", ".reg .b8 a, b, c, d; .reg .b16 h; mov.b32 {a, b, c, d}, %1;"
        "mov.b32 {_, h}, %2; { .reg .b16 l; mov.b16 l, {d, b};"
        "mov.b32 %0, {l, h}; }");
  R.exact("literals", TEXT1("fma.rn.f32 %0, %1, 0.1, 0fBF800000;"
          "mul.rn.f32 %0, %0, 0d3FD5555555555555;", float, float));
  R.exact("register-across-statements", [](U32 A, U32 B) {
    asm volatile("{ .reg .pred Kept;");
    asm volatile("setp.lt.u32 Kept, %0, %1;" ::"r"(A), "r"(B));
    asm volatile("@!Kept add.u32 %0, %0, %1 * 2; }" : "+r"(A) : "n"(-3));
    return A;
  });
  R.exact("two-results", [](U64 A) {
    U32 Low, High;
    asm("mov.b64 {%0, %1}, %2;" : "=r"(Low), "=r"(High) : "l"(A));
    return Low - High;
  });
}

#define SPECIAL(Name)                                                          \
  R.exact("mov-" Name, TEXT1("mov.u32 %0, %%" Name ";", U32, U32))

__device__ static void specialRegisters(Runner &R) {
  SPECIAL("tid.x"); SPECIAL("ntid.x"); SPECIAL("ctaid.x"); SPECIAL("nctaid.y");
  SPECIAL("laneid"); SPECIAL("lanemask_lt"); SPECIAL("lanemask_ge");
  SPECIAL("dynamic_smem_size"); SPECIAL("cluster_nctarank");
  WORDS("WARP_SZ", "add.u32 %0, %1, WARP_SZ;");
  WORDS("clocks", ".reg .u64 a, b; mov.u64 a, %%globaltimer;"
        "mov.u32 %0, %%globaltimer_hi; mov.u32 %0, %%globaltimer_lo;"
        "mov.u32 %0, %%clock; nanosleep.u32 20; mov.u64 b, %%globaltimer;"
        "set.ge.u32.u64 %0, b, a;");
}

// Text finds A at both [%1], which is global, and [%2], which is shared. It has
// B in %3. The result mixes %0 with what is left in memory.
#define MEMORY(Name, Text, T)                                                  \
  R.exact(Name, [](T A, T B) {                                                 \
    ulonglong2 &Global = GlobalCells[caseIndex()];                             \
    ulonglong2 &Shared = SharedCells[threadIdx.x];                             \
    Global = Shared = {bitsOf(A), scramble(bitsOf(A))};                        \
    T D = {};                                                                  \
    asm volatile("{" Text "}" : "+&" IN_##T(D)                                 \
                 : "l"(&Global), "r"(sharedAddress(&Shared)), IN_##T(B)        \
                 : "memory");                                                  \
    return bitsOf(D) + 3 * Global.x + 5 * Global.y + 7 * Shared.x +            \
           9 * Shared.y;                                                       \
  })
#define LOAD(Form, Address, T) MEMORY(Form, Form " %0, " Address ";", T)
#define STORE(Form, Address, T) MEMORY(Form, Form " " Address ", %3;", T)
#define ATOM(Form, Address, T) MEMORY(Form, Form " %0, " Address ", %3;", T)

__device__ static void loadsAndStores(Runner &R) {
  LOAD("ld.s8", "[%1+1]", U32); LOAD("ld.global.cv.u16", "[%1+2]", U64);
  LOAD("ld.volatile.shared.s16", "[%2+8]", U32);
  LOAD("ld.acquire.gpu.b64", "[%1+8]", U64);
  LOAD("ld.relaxed.cta.shared::cta.f32", "[%2]", float);
  LOAD("ld.global.L1::no_allocate.L2::128B.u32", "[%1+4]", U32);
  STORE("st.u8", "[%1+3]", U32); STORE("st.global.wt.f64", "[%1+8]", double);
  STORE("st.release.sys.u32", "[%1]", U32); STORE("st.shared.b16", "[%2+6]", U16);
  MEMORY("v4", ".reg .b32 r<3>; ld.global.cg.v4.u32 {r0, r1, r2, %0}, [%1];"
         "st.shared.v4.u32 [%2], {r2, %3, r0, r1};", U32);
  MEMORY("v2", ".reg .b16 h; ld.shared.v2.s8 {h, %0}, [%2];"
         "st.relaxed.gpu.v2.u16 [%1+4], {h, %3};", U16);
  MEMORY("b128", ".reg .b128 q; .reg .b64 l; ld.relaxed.gpu.b128 q, [%1];"
         "mov.b128 {l, %0}, q; mov.b128 q, {%3, l}; st.shared.b128 [%2], q;", U64);
  MEMORY("masked-load", ".reg .pred p; .reg .u64 a; setp.lt.u32 p, %3, 32;"
         "selp.u64 a, %1, 0, p; @p ld.global.u32 %0, [a];", U32);
  MEMORY("cache-hints", ".reg .b64 policy; prefetch.global.L2 [%1];"
         "createpolicy.fractional.L2::evict_last.b64 policy, 1.0;"
         "ld.global.L2::cache_hint.u32 %0, [%1], policy;", U32);
  MEMORY("fences", "st.u32 [%1], %3; membar.gl; fence.sc.sys; fence.acq_rel.cta;"
         "fence.proxy.async; griddepcontrol.wait; ld.u32 %0, [%1];", U32);
  MEMORY("cvta", ".reg .u64 a; .reg .pred p; cvt.u64.u32 a, %2;"
         "cvta.shared.u64 a, a; isspacep.shared p, a; @p st.u32 [a], %3;"
         "isspacep.global p, a; @p trap; cvta.to.shared.u64 a, a;"
         "ld.shared.u32 %0, [a+8]; cvta.to.global.u64 a, %1;"
         "st.global.u32 [a+12], %0;", U32);
  R.exact("variable", [](U32 A) {
    U32 D;
    asm("ld.const.u32 %0, [Table+8];" : "=r"(D));
    return D + Table[A % 4];
  });
  R.exact("ld.global.nc", [](U32) {
    U32 D;
    static __device__ U32 ReadOnly[2] = {13, 17};
    asm("ld.global.nc.u32 %0, [%1+-4];" : "=r"(D) : "l"(ReadOnly + 2));
    return D;
  });
}

// The sum is the result, so that its NaNs count as one.
#define ADD(Form, Address, Load, T)                                            \
  R.exact(Form, [](T A, T B) {                                                 \
    ulonglong2 &Global = GlobalCells[caseIndex()];                             \
    ulonglong2 &Shared = SharedCells[threadIdx.x];                             \
    Global.x = Shared.x = bitsOf(A);                                           \
    asm volatile(Form " %0, " Address ", %3;" Load " %0, " Address ";"         \
                 : "=&" IN_##T(A)                                              \
                 : "l"(&Global), "r"(sharedAddress(&Shared)), IN_##T(B)        \
                 : "memory");                                                  \
    return A;                                                                  \
  })

__device__ static void atomics(Runner &R) {
  ATOM("atom.add.release.gpu.u32", "[%1]", U32);
  ATOM("atom.shared.inc.u32", "[%2]", U32); ATOM("atom.dec.u32", "[%1]", U32);
  ATOM("atom.min.s32", "[%1]", U32); ATOM("atom.global.min.u64", "[%1]", U64);
  ATOM("atom.max.s64", "[%1]", U64); ATOM("atom.sys.max.u32", "[%1]", U32);
  ATOM("atom.or.acq_rel.cta.b32", "[%1]", U32); ATOM("atom.xor.b64", "[%1]", U64);
  ATOM("atom.exch.acquire.gpu.b64", "[%1+8]", U64);
  STORE("red.and.relaxed.cta.b32", "[%1]", U32);
  STORE("red.shared.add.u64", "[%2]", U64);
  MEMORY("atom.cas.b32", "atom.cas.b32 %0, [%1], %3, 9;", U32);
  MEMORY("atom.cas.b16", "atom.shared.cas.b16 %0, [%2], %3, 9;", U16);
  ADD("atom.add.f32", "[%1]", "ld.f32", float);
  ADD("atom.shared.add.f32", "[%2]", "ld.shared.f32", float);
  ADD("atom.add.f64", "[%1]", "ld.f64", double);
  ADD("atom.add.noftz.f16", "[%1]", "ld.b16", Half);
  ADD("atom.add.noftz.bf16x2", "[%1]", "ld.b32", Bfloat2);
  MEMORY("atom.add.v2.f32", ".reg .f32 a, b; cvt.rn.f32.u32 a, %3;"
         "mov.f32 b, 2.0; st.v2.f32 [%1], {a, b};"
         "atom.global.add.v2.f32 {b, %0}, [%1], {b, a};", U32);
}

#define SHUFFLE(Mode, Clamp)                                                   \
  WORDS("shfl." Mode, ".reg .pred p; .reg .u32 n; and.b32 n, %2, 31;"          \
        "shfl.sync." Mode ".b32 %0|p, %1, n, " Clamp ", -1; @p not.b32 %0, %0;")
#define VOTE(Mode, Vote)                                                       \
  WORDS("vote." Mode, ".reg .pred p; setp.eq.u32 p, %1, 33;"                   \
        "vote.sync." Mode ".pred p, " Vote ", -1; selp.u32 %0, 1, 0, p;")
#define REDUX(Form) WORDS("redux." Form, "redux.sync." Form " %0, %1, -1;")
// The threads of a block read what their opposites wrote.
#define EXCHANGE(Name, Barrier)                                                \
  R.exact(Name, [](U32 A) {                                                    \
    SharedCells[threadIdx.x].x = A;                                            \
    asm volatile("{" Barrier "}" ::"r"(sharedAddress(&BarrierObject))          \
                 : "memory");                                                  \
    A = SharedCells[BlockSize - 1 - threadIdx.x].x;                            \
    __syncthreads();                                                           \
    return A;                                                                  \
  })

__device__ static void collectives(Runner &R) {
  SHUFFLE("up", "0"); SHUFFLE("down", "0x101f"); SHUFFLE("bfly", "31");
  SHUFFLE("idx", "0x181f"); VOTE("all", "!p"); VOTE("any", "p");
  VOTE("uni", "p");
  WORDS("vote.ballot", ".reg .pred p; setp.lt.u32 p, %1, %2;"
        "vote.sync.ballot.b32 %0, p, 0xffffffff;");
  WORDS("match.any", "match.any.sync.b32 %0, %1, -1;");
  WORDS("match.all", ".reg .pred p; .reg .u64 v; cvt.u64.u32 v, %2;"
        "shr.u64 v, v, 6; match.all.sync.b64 %0|p, v, -1; @p sub.u32 %0, %0, 1;");
  REDUX("add.s32"); REDUX("min.u32"); REDUX("max.s32"); REDUX("xor.b32");
  WORDS("elect", ".reg .pred p; elect.sync _|p, -1;"
        "vote.sync.ballot.b32 %0, p, -1; popc.b32 %0, %0;");
  WORDS("activemask", "bar.warp.sync -1; activemask.b32 %0;");
  WORDS("bar.red.popc", ".reg .pred p; setp.lt.u32 p, %1, %2;"
        "bar.red.popc.u32 %0, 0, p;");
  WORDS("barrier.red.and", ".reg .pred p; setp.eq.u32 p, %1, 33;"
        "barrier.cta.red.and.pred p, 1, 128, !p; selp.u32 %0, 1, 0, p;");
  EXCHANGE("bar.sync", "bar.sync 0;");
  EXCHANGE("barrier.sync", "barrier.sync.aligned 2, 128;");
  EXCHANGE("bar.arrive", ".reg .pred p; .reg .u32 t; mov.u32 t, %%tid.x;"
           "setp.lt.u32 p, t, 64; @p bar.arrive 3, 128; @!p bar.sync 3, 128;"
           "@!p bar.arrive 4, 128; @p bar.sync 4, 128;");
}

// Thread zero has the predicate "first".
#define WITH_MBARRIER(Count, Arrive, Wait)                                     \
  ".reg .pred first, done; .reg .b64 token; .reg .u32 t; mov.u32 t, %%tid.x;"  \
  "setp.eq.u32 first, t, 0; @first mbarrier.init.shared.b64 [%0], " Count ";"  \
  "fence.proxy.async; bar.sync 0;" Arrive "Again:" Wait "@!done bra Again;"    \
  "bar.sync 0; @first mbarrier.inval.shared.b64 [%0];"
#define BY_TOKEN "mbarrier.test_wait.shared.b64 done, [%0], token;"
#define BY_PARITY "mbarrier.try_wait.parity.shared::cta.b64 done, [%0], 0, 100;"
#define COPY(Name, Text)                                                       \
  MEMORY(Name, ".reg .pred p; .reg .u32 n; and.b32 n, %3, 7;"                  \
         "setp.eq.u32 p, n, 0; st.shared.v4.u32 [%2], {%3, %3, %3, %3};" Text, U32)

__device__ static void asynchronous(Runner &R) {
  COPY("cp.async", "cp.async.ca.shared.global [%2+4], [%1+8], 4;"
       "cp.async.commit_group; cp.async.wait_group 0;");
  COPY("cp.async-zero-fill", "and.b32 n, n, 4; shl.b32 n, n, 1;"
       "cp.async.cg.shared.global [%2], [%1], 16, n; cp.async.wait_all;");
  COPY("cp.async-ignore-source",
       "cp.async.ca.shared.global [%2], [%1], 8, p; cp.async.wait_all;");
  COPY("cp.async.bulk-to-global", "fence.proxy.async;"
       "cp.async.bulk.global.shared::cta.bulk_group [%1], [%2], 16;"
       "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
       "fence.proxy.async;");
  __syncthreads();
  EXCHANGE("mbarrier.arrive", WITH_MBARRIER("128",
           "mbarrier.arrive.shared.b64 token, [%0];", BY_TOKEN));
  EXCHANGE("mbarrier.arrive_drop", WITH_MBARRIER("384",
           "mbarrier.arrive.noComplete.shared.b64 token, [%0], 2;"
           "mbarrier.pending_count.b64 t, token;"
           "mbarrier.arrive_drop.shared.b64 _, [%0];", BY_PARITY));
  EXCHANGE("cp.async.mbarrier.arrive", WITH_MBARRIER("256",
           "cp.async.mbarrier.arrive.shared.b64 [%0];"
           "cp.async.mbarrier.arrive.noinc.shared.b64 [%0];"
           "mbarrier.arrive.release.cta.shared::cta.b64 token, [%0], 1;", BY_TOKEN));
  R.exact("cp.async.bulk-to-shared", [](U64 A) {
    GlobalCells[caseIndex()] = {A, ~A};
    asm volatile("{" WITH_MBARRIER("128",
                 "mbarrier.expect_tx.relaxed.cta.shared::cta.b64 [%0], 8;"
                 "mbarrier.arrive.expect_tx.shared.b64 token, [%0], 8;"
                 "cp.async.bulk.shared::cluster.global."
                 "mbarrier::complete_tx::bytes [%1], [%2], 16, [%0];", BY_PARITY) "}"
                 ::"r"(sharedAddress(&BarrierObject)),
                 "r"(sharedAddress(&SharedCells[threadIdx.x])),
                 "l"(&GlobalCells[caseIndex()]) : "memory");
    return U64(SharedCells[BlockSize - 1 - threadIdx.x].y);
  });
}
// clang-format on

__device__ void runOperations(Runner &R) {
  syntax(R);
  specialRegisters(R);
  loadsAndStores(R);
  atomics(R);
  collectives(R);
  asynchronous(R);
  // The other threads leave no result, so this comes last.
  R.exact("exit", TEXT1(".reg .pred p; setp.gt.u32 p, %1, 31; @p exit;"
                        "mov.u32 %0, 1;",
                        U32, U32));
}
