// Atomics with a scope. Those without one are LLVM instructions.

#include "runtime/cpu/intrinsics/Float.h"

using namespace cudasan::cpu;

// Stores Next(Old) and returns Old.
template <typename T, typename Function>
static T update(T *Address, const char *Site, Function Next) {
  __cudasan_cpu_poll_at(Address, Site);
  T Old, New;
  __atomic_load(Address, &Old, __ATOMIC_RELAXED);
  do
    New = Next(Old);
  while (!__atomic_compare_exchange(Address, &Old, &New, /*weak=*/true,
                                    __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));
  return Old;
}

// Only the adder for global memory flushes subnormals.
static float add(const float *Address, float A, float B) {
  Modifiers M;
  M.FlushesSubnormals = !isShared(Address);
  return finish(flush(A, M) + flush(B, M), M);
}

#define ATOMIC(Name, T, Expression)                                            \
  T NVVM(atomic_##Name)(T * Address, T Value, const char *Site) {              \
    return update(Address, Site,                                               \
                  [=]([[maybe_unused]] T Old) { return Expression; });         \
  }

#define COMPARE_AND_SWAP(Suffix, T)                                            \
  T NVVM(atomic_cas_gen_i_##Suffix)(T * Address, T Expected, T Value,          \
                                    const char *Site) {                        \
    return update(Address, Site,                                               \
                  [=](T Old) { return Old == Expected ? Value : Old; });       \
  }

// LLVM has no unsigned min and max with a scope: it emits the signed ones.
#define INTEGER_ATOMICS(Suffix, T, Signed)                                     \
  ATOMIC(add_gen_i_##Suffix, T, Old + Value)                                   \
  ATOMIC(and_gen_i_##Suffix, T, (Old & Value))                                 \
  ATOMIC(or_gen_i_##Suffix, T, Old | Value)                                    \
  ATOMIC(xor_gen_i_##Suffix, T, Old ^ Value)                                   \
  ATOMIC(exch_gen_i_##Suffix, T, Value)                                        \
  ATOMIC(min_gen_i_##Suffix, Signed, Old < Value ? Old : Value)                \
  ATOMIC(max_gen_i_##Suffix, Signed, Old < Value ? Value : Old)                \
  COMPARE_AND_SWAP(Suffix, T)

#define ATOMICS(Scope)                                                         \
  INTEGER_ATOMICS(Scope##_i32, uint32_t, int32_t)                              \
  INTEGER_ATOMICS(Scope##_i64, uint64_t, int64_t)                              \
  COMPARE_AND_SWAP(Scope##_i16, uint16_t)                                      \
  ATOMIC(inc_gen_i_##Scope##_i32, uint32_t, Old >= Value ? 0 : Old + 1)        \
  ATOMIC(dec_gen_i_##Scope##_i32, uint32_t,                                    \
         Old == 0 || Old > Value ? Value : Old - 1)                            \
  ATOMIC(add_gen_f_##Scope##_f32, float, add(Address, Old, Value))             \
  ATOMIC(add_gen_f_##Scope##_f64, double, Old + Value)

extern "C" {

ATOMICS(cta)
ATOMICS(sys)

} // extern "C"
