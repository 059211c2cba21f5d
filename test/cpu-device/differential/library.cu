// What programs call: libdevice, cuda_fp16.h, cuda_bf16.h and C's operators.
// The bounds are those of the CUDA C++ Programming Guide.
// RUN: %compile -O2 %s -o %t && %t | %compare %S/recorded/library.txt

#include "Harness.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

template <> inline constexpr Kind differential::KindOf<half> = F16;
template <> inline constexpr Kind differential::KindOf<half2> = F16x2;
template <> inline constexpr Kind differential::KindOf<nv_bfloat16> = BF16;
template <> inline constexpr Kind differential::KindOf<nv_bfloat162> = BF16x2;

// clang-format off
#define NEAR1(F, T, Error) R.approximate(#F "." #T, Error, [](T A) { return F(A); });
#define NEAR2(F, T, Error) R.approximate(#F "." #T, Error, [](T A, T B) { return F(A, B); });
#define UNARY(F, T) NEAR1(F, T, ulps(0))
#define BINARY(F, T) NEAR2(F, T, ulps(0))
#define TERNARY(F, T) R.exact(#F "." #T, [](T A, T B, T C) { return F(A, B, C); });
// With the bounds in single and in double precision.
#define MATH1(F, Single, Double) NEAR1(F##f, float, ulps(Single)) NEAR1(F, double, ulps(Double))
#define MATH2(F, Single, Double) NEAR2(F##f, float, ulps(Single)) NEAR2(F, double, ulps(Double))
#define BESSEL(F) NEAR1(F##f, float, (Bound{9, 2.2e-6F})) NEAR1(F, double, (Bound{7, 5e-12F}))

static __device__ void libdevice(Runner &R) {
  MATH1(sqrt, 1, 0) MATH1(rsqrt, 2, 1) MATH1(cbrt, 1, 1) MATH1(rcbrt, 1, 1)
  MATH1(exp, 2, 1) MATH1(exp2, 2, 1) MATH1(exp10, 2, 1) MATH1(expm1, 1, 1)
  MATH1(log, 1, 1) MATH1(log2, 1, 1) MATH1(log10, 2, 1) MATH1(log1p, 1, 1)
  MATH1(sin, 2, 2) MATH1(cos, 2, 2) MATH1(tan, 4, 2) MATH1(sinpi, 1, 2) MATH1(cospi, 1, 2)
  MATH1(asin, 2, 2) MATH1(acos, 2, 2) MATH1(atan, 2, 2) MATH2(atan2, 3, 2)
  MATH1(sinh, 3, 2) MATH1(cosh, 2, 1) MATH1(tanh, 2, 1)
  MATH1(asinh, 3, 3) MATH1(acosh, 4, 3) MATH1(atanh, 3, 2)
  MATH2(pow, 4, 2) MATH2(hypot, 3, 2) MATH2(rhypot, 2, 1)
  MATH1(erf, 2, 2) MATH1(erfc, 4, 5) MATH1(erfinv, 2, 5) MATH1(erfcinv, 4, 6)
  MATH1(erfcx, 4, 4) MATH1(normcdf, 5, 5) MATH1(normcdfinv, 5, 8)
  MATH1(lgamma, 6, 4) MATH1(tgamma, 5, 10) MATH1(cyl_bessel_i0, 6, 6)
  BESSEL(j0) BESSEL(y1)
  MATH1(floor, 0, 0) MATH1(ceil, 0, 0) MATH1(trunc, 0, 0) MATH1(round, 0, 0)
  MATH1(rint, 0, 0) MATH1(nearbyint, 0, 0) MATH1(llrint, 0, 0) MATH1(llround, 0, 0)
  MATH1(fabs, 0, 0) MATH1(logb, 0, 0) MATH1(ilogb, 0, 0)
  MATH2(fmin, 0, 0) MATH2(fmax, 0, 0) MATH2(fdim, 0, 0) MATH2(copysign, 0, 0)
  MATH2(fmod, 0, 0) MATH2(remainder, 0, 0) MATH2(nextafter, 0, 0)
  TERNARY(fmaf, float) TERNARY(fma, double)
  R.exact("ldexpf", [](float A, int B) { return ldexpf(A, B); });
  R.exact("ldexp", [](double A, int B) { return ldexp(A, B); });
  UNARY(__frsqrt_rn, float) BINARY(__fsub_rd, float)
  UNARY(__clz, int) UNARY(__ffsll, long) UNARY(__popc, int) UNARY(__brevll, long)
  BINARY(__mul24, int) BINARY(__rhadd, int) TERNARY(__byte_perm, int)
  TERNARY(__funnelshift_l, int) TERNARY(__funnelshift_rc, int)
}

#define MODES(Prefix, T) \
  UNARY(Prefix##_rn, T) UNARY(Prefix##_rz, T) UNARY(Prefix##_rd, T) UNARY(Prefix##_ru, T)
#define ARITHMETIC(Two, T) \
  BINARY(__hadd##Two, T) BINARY(__hsub##Two##_sat, T) BINARY(__hmul##Two, T) \
  TERNARY(__hfma##Two, T) TERNARY(__hfma##Two##_relu, T) \
  UNARY(__hneg##Two, T) UNARY(__habs##Two, T) \
  BINARY(__hmin##Two, T) BINARY(__hmax##Two##_nan, T) \
  BINARY(__hlt##Two, T) BINARY(__hgeu##Two, T) UNARY(__hisnan##Two, T)
#define SMALL_FLOAT(Name, T, Pair) \
  ARITHMETIC(, T) ARITHMETIC(2, Pair) \
  MODES(__float2##Name, float) MODES(__int2##Name, int) MODES(__##Name##2int, T) \
  UNARY(__##Name##2float, T) UNARY(__double2##Name, double) \
  UNARY(__ull2##Name##_rz, uint64_t) UNARY(__##Name##2ull_rn, T) UNARY(__##Name##2short_rz, T) \
  UNARY(hfloor, T) UNARY(hrint, T) NEAR2(__hdiv, T, ulps(1)) \
  NEAR1(hrcp, T, ulps(1)) NEAR1(hsqrt, T, ulps(1)) NEAR1(hrsqrt, T, ulps(1)) \
  NEAR1(hexp, T, ulps(1)) NEAR1(hlog, T, ulps(1)) NEAR1(hsin, T, ulps(1)) \
  NEAR1(h2exp2, Pair, ulps(1))

static __device__ void smallFloats(Runner &R) {
  // NOLINTNEXTLINE(performance-unnecessary-value-param)
  SMALL_FLOAT(half, half, half2) SMALL_FLOAT(bfloat16, nv_bfloat16, nv_bfloat162)
}

// C leaves casts out of range and long shifts undefined, but CUDA programs
// count on what the GPU does.
#define CAST(From, To) R.exact("cast." #From "." #To, [](From A) { return To(A); });
#define CASTS(T) CAST(float, T) CAST(double, T) CAST(T, float) CAST(T, double)
#define OPERATOR(Name, Op, T) R.exact(Name "." #T, [](T A, T B) { return A Op B; });
#define SHIFTS(T) OPERATOR("shl", <<, T) OPERATOR("shr", >>, T)
#define FLOAT_OPERATORS(T) \
  OPERATOR("add", +, T) OPERATOR("mul", *, T) OPERATOR("div", /, T) OPERATOR("less", <, T) \
  R.exact("contracted." #T, [](T A, T B, T C) { return A * B + C; });

static __device__ void operators(Runner &R) {
  CASTS(int32_t) CASTS(uint32_t) CASTS(int64_t) CASTS(uint64_t)
  CASTS(int16_t) CASTS(uint16_t) CASTS(int8_t)
  // Out of range, a GPU leaves more than eight bits in a uint8_t.
  CAST(uint8_t, float) CAST(uint8_t, double)
  CAST(float, double) CAST(double, float)
  SHIFTS(int32_t) SHIFTS(uint32_t) SHIFTS(int64_t) SHIFTS(uint64_t)
  FLOAT_OPERATORS(float) FLOAT_OPERATORS(double)
} // clang-format on

__device__ void runOperations(Runner &R) {
  libdevice(R);
  smallFloats(R);
  operators(R);
}
