// Functions that nvcc supplies and Clang does not.

#ifndef CUDASAN_NVCC_FUNCTIONS_H
#define CUDASAN_NVCC_FUNCTIONS_H

// Clang has these for device code only.
#define CUDASAN_ORDER(Min, Max, Result, Left, Right)                           \
  static inline Result Min(Left __a, Right __b) {                              \
    return (Result)__a < (Result)__b ? (Result)__a : (Result)__b;              \
  }                                                                            \
  static inline Result Max(Left __a, Right __b) {                              \
    return (Result)__a > (Result)__b ? (Result)__a : (Result)__b;              \
  }
#define CUDASAN_ORDER_INTEGERS(T)                                              \
  CUDASAN_ORDER(min, max, T, T, T)                                             \
  CUDASAN_ORDER(min, max, unsigned T, unsigned T, unsigned T)                  \
  CUDASAN_ORDER(min, max, unsigned T, T, unsigned T)                           \
  CUDASAN_ORDER(min, max, unsigned T, unsigned T, T)
#define CUDASAN_ORDER_REALS(Result, Left, Right)                               \
  static inline Result min(Left __a, Right __b) {                              \
    return std::fmin((Result)__a, (Result)__b);                                \
  }                                                                            \
  static inline Result max(Left __a, Right __b) {                              \
    return std::fmax((Result)__a, (Result)__b);                                \
  }
CUDASAN_ORDER_INTEGERS(int)
CUDASAN_ORDER_INTEGERS(long)
CUDASAN_ORDER_INTEGERS(long long)
CUDASAN_ORDER(umin, umax, unsigned, unsigned, unsigned)
CUDASAN_ORDER(llmin, llmax, long long, long long, long long)
CUDASAN_ORDER(ullmin, ullmax, unsigned long long, unsigned long long,
              unsigned long long)
CUDASAN_ORDER_REALS(float, float, float)
CUDASAN_ORDER_REALS(double, double, double)
CUDASAN_ORDER_REALS(double, float, double)
CUDASAN_ORDER_REALS(double, double, float)
#undef CUDASAN_ORDER
#undef CUDASAN_ORDER_INTEGERS
#undef CUDASAN_ORDER_REALS

static inline __device__ float __tanhf(float __x) {
  float __result;
  asm("tanh.approx.f32 %0, %1;" : "=f"(__result) : "f"(__x));
  return __result;
}

static inline __device__ double nan(const char *) { return __builtin_nan(""); }
static inline __device__ float nanf(const char *) { return __builtin_nanf(""); }

// The toolkit's headers call these, which nvcc builds in.
extern "C" {
inline __device__ unsigned __nv_isGridConstant_impl(const void *__p) {
  unsigned __result;
  asm("{ .reg .pred p; isspacep.param p, %1; selp.u32 %0, 1, 0, p; }"
      : "=r"(__result)
      : "l"(__p));
  return __result;
}
inline __device__ unsigned short __nv_bswap16_impl(unsigned short __x) {
  return __builtin_bswap16(__x);
}
inline __device__ unsigned __nv_bswap32_impl(unsigned __x) {
  return __builtin_bswap32(__x);
}
inline __device__ unsigned long long __nv_bswap64_impl(unsigned long long __x) {
  return __builtin_bswap64(__x);
}
}

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
// Without it, the sum of signed values would be unsigned.
static inline __device__ int __reduce_add_sync(unsigned __mask, int __value) {
  return (int)__reduce_add_sync(__mask, (unsigned)__value);
}
#endif

#endif // CUDASAN_NVCC_FUNCTIONS_H
