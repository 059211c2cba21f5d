// The intrinsics on packed bytes and halves, as arithmetic on whole words.
// Clang uses PTX's video instructions, which ptxas emulates lane by lane.

#ifndef CUDASAN_NVCC_SIMD_H
#define CUDASAN_NVCC_SIMD_H

#define CUDASAN_INLINE static __device__ __forceinline__

// A test leaves its answer in the top bit of each lane.
template <unsigned __count> struct __cudasan_lanes {
  enum : unsigned {
    __shift = 32 / __count - 1,
    __tops = __count == 4 ? 0x80808080U : 0x80008000U,
    __rest = ~__tops,
  };

  CUDASAN_INLINE unsigned __ones(unsigned __test) {
    return (__test & __tops) >> __shift;
  }
  CUDASAN_INLINE unsigned __mask(unsigned __test) {
    return __ones(__test) * ((2U << __shift) - 1);
  }
  CUDASAN_INLINE unsigned __choose(unsigned __test, unsigned __a,
                                   unsigned __b) {
    return __b ^ ((__a ^ __b) & __mask(__test));
  }
  CUDASAN_INLINE unsigned __add(unsigned __a, unsigned __b) {
    return ((__a & __rest) + (__b & __rest)) ^ ((__a ^ __b) & __tops);
  }
  CUDASAN_INLINE unsigned __sub(unsigned __a, unsigned __b) {
    return ((__a | __tops) - (__b & __rest)) ^ (~(__a ^ __b) & __tops);
  }
  CUDASAN_INLINE unsigned __ne(unsigned __a, unsigned __b) {
    return (((__a ^ __b) & __rest) + __rest) | (__a ^ __b);
  }
  CUDASAN_INLINE unsigned __ltu(unsigned __a, unsigned __b) {
    return (~__a & __b) | ~((__a ^ __b) | ((__a | __tops) - (__b & __rest)));
  }
  CUDASAN_INLINE unsigned __lts(unsigned __a, unsigned __b) {
    return __ltu(__a ^ __tops, __b ^ __tops);
  }
  // A signed result has overflowed if it lost the sign that it had to keep.
  CUDASAN_INLINE unsigned __saturate(unsigned __result, unsigned __a,
                                     unsigned __keeps_sign) {
    return __choose(__keeps_sign & (__a ^ __result), __rest + __ones(__a),
                    __result);
  }
};

// Overload resolution prefers a function with enable_if to Clang's own.
#define CUDASAN_SIMD_OF(Name, Count, Parameters, Result)                       \
  CUDASAN_INLINE unsigned __v##Name##Count Parameters                          \
      __attribute__((enable_if(true, ""))) {                                   \
    typedef __cudasan_lanes<Count> __L;                                        \
    return Result;                                                             \
  }
#define CUDASAN_SIMD(Name, Result)                                             \
  CUDASAN_SIMD_OF(Name, 2, (unsigned __a, unsigned __b), Result)               \
  CUDASAN_SIMD_OF(Name, 4, (unsigned __a, unsigned __b), Result)
#define CUDASAN_SIMD_TEST(Name, Test)                                          \
  CUDASAN_SIMD(cmp##Name, __L::__mask(Test))                                   \
  CUDASAN_SIMD(set##Name, __L::__ones(Test))
#define CUDASAN_SIMD_ORDER(Sign)                                               \
  CUDASAN_SIMD_TEST(lt##Sign, __L::__lt##Sign(__a, __b))                       \
  CUDASAN_SIMD_TEST(gt##Sign, __L::__lt##Sign(__b, __a))                       \
  CUDASAN_SIMD_TEST(le##Sign, ~__L::__lt##Sign(__b, __a))                      \
  CUDASAN_SIMD_TEST(ge##Sign, ~__L::__lt##Sign(__a, __b))                      \
  CUDASAN_SIMD(min##Sign, __L::__choose(__L::__lt##Sign(__a, __b), __a, __b))  \
  CUDASAN_SIMD(max##Sign, __L::__choose(__L::__lt##Sign(__a, __b), __b, __a))

CUDASAN_SIMD(add, __L::__add(__a, __b))
CUDASAN_SIMD(sub, __L::__sub(__a, __b))
CUDASAN_SIMD(addus, __L::__add(__a, __b) | __L::__mask(__L::__ltu(~__a, __b)))
CUDASAN_SIMD(subus, __L::__sub(__a, __b) & ~__L::__mask(__L::__ltu(__a, __b)))
CUDASAN_SIMD(addss, __L::__saturate(__L::__add(__a, __b), __a, ~(__a ^ __b)))
CUDASAN_SIMD(subss, __L::__saturate(__L::__sub(__a, __b), __a, __a ^ __b))
CUDASAN_SIMD(haddu, (__a & __b) + ((__a ^ __b) >> 1 & __L::__rest))
CUDASAN_SIMD(avgu, (__a | __b) - ((__a ^ __b) >> 1 & __L::__rest))
CUDASAN_SIMD_TEST(eq, ~__L::__ne(__a, __b))
CUDASAN_SIMD_TEST(ne, __L::__ne(__a, __b))
CUDASAN_SIMD_ORDER(s)
CUDASAN_SIMD_ORDER(u)

#undef CUDASAN_INLINE
#undef CUDASAN_SIMD_OF
#undef CUDASAN_SIMD
#undef CUDASAN_SIMD_TEST
#undef CUDASAN_SIMD_ORDER

#endif // CUDASAN_NVCC_SIMD_H
