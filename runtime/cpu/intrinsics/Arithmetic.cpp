// Arithmetic in single and double precision.

#include "runtime/cpu/intrinsics/Float.h"

using namespace cudasan::cpu;

constexpr auto Add = [](auto A, auto B) { return A + B; };
constexpr auto Multiply = [](auto A, auto B) { return A * B; };
constexpr auto Divide = [](auto A, auto B) { return A / B; };
constexpr auto Reciprocal = [](auto A) { return 1 / A; };
constexpr auto Root = [](auto A) { return __builtin_elementwise_sqrt(A); };
constexpr auto Fuse = [](auto A, auto B, auto C) {
  return __builtin_elementwise_fma(A, B, C);
};
constexpr auto ReciprocalRoot = [](auto A) {
  return decltype(A)(1 / Root(double(A)));
};

// The GPU multiplies by a reciprocal, which is zero where it is subnormal.
constexpr auto DivideApproximately = [](auto A, auto B) {
  return magnitude(B) > 0x1p126F ? A * withSignOf<decltype(B)>(0, B) : A / B;
};

static double highWord(double X) {
  return bitCast<double>(bitCast<uint64_t>(X) >> 32 << 32);
}

// The coarse double-precision instructions see and produce only a high word.
template <typename Operation>
static double coarsely(Modifiers M, Operation Op, double A) {
  const double X = compute(M, Op, highWord(A));
  return isNan(X) ? bitCast<double>(uint64_t(CanonicalNan) << 32) : highWord(X);
}

#define SATURATING(Suffix, T)                                                  \
  EACH_ROUNDING(BINARY, add, Suffix, T, T, compute(M, Add, A, B))              \
  EACH_ROUNDING(TERNARY, fma, Suffix, T, T, compute(M, Fuse, A, B, C))

#define EXACT(Suffix, T)                                                       \
  SATURATING(Suffix, T)                                                        \
  EACH_ROUNDING(BINARY, mul, Suffix, T, T, compute(M, Multiply, A, B))         \
  EACH_ROUNDING(BINARY, div, Suffix, T, T, compute(M, Divide, A, B))           \
  EACH_ROUNDING(UNARY, rcp, Suffix, T, T, compute(M, Reciprocal, A))           \
  EACH_ROUNDING(UNARY, sqrt, Suffix, T, T, compute(M, Root, A))                \
  UNARY(floor##Suffix, T, T,                                                   \
        finish(__builtin_elementwise_floor(flush(A, M)), M))                   \
  UNARY(ceil##Suffix, T, T,                                                    \
        finish(__builtin_elementwise_ceil(flush(A, M)), M))                    \
  UNARY(trunc##Suffix, T, T,                                                   \
        finish(__builtin_elementwise_trunc(flush(A, M)), M))                   \
  UNARY(round##Suffix, T, T,                                                   \
        finish(__builtin_elementwise_rint(flush(A, M)), M))                    \
  UNARY(saturate##Suffix, T, T, saturate(flush(A, M)))

EXACT(_f, float)
EXACT(_ftz_f, float)
EXACT(_d, double)
SATURATING(_sat_f, float)
SATURATING(_ftz_sat_f, float)
UNARY(sqrt_f, float, float, compute(M, Root, A))

UNARY(fabs_f32, float, float, magnitude(A))
UNARY(fabs_ftz_f32, float, float, magnitude(flush(A, M)))
UNARY(fabs_f64, double, double, magnitude(A))

#define EXTREMUM(Name, T, Which)                                               \
  BINARY(Name, T, T,                                                           \
         finish(extremum(Extremum::Which, flush(A, M), flush(B, M), M), M))

EACH_EXTREMUM(EXTREMUM, fmin, _f, float, Min)
EACH_EXTREMUM(EXTREMUM, fmax, _f, float, Max)
EACH_EXTREMUM(EXTREMUM, fmin_ftz, _f, float, Min)
EACH_EXTREMUM(EXTREMUM, fmax_ftz, _f, float, Max)
EXTREMUM(fmin_d, double, Min)
EXTREMUM(fmax_d, double, Max)

// These are at least as accurate as the GPU's, so their last bits may differ.
#define APPROXIMATE(Name, Function)                                            \
  UNARY(Name, float, float, finish(Function(flush(A, M)), M))
#define APPROXIMATIONS(Ftz)                                                    \
  APPROXIMATE(sin_approx##Ftz##_f, __builtin_sinf)                             \
  APPROXIMATE(cos_approx##Ftz##_f, __builtin_cosf)                             \
  APPROXIMATE(lg2_approx##Ftz##_f, __builtin_log2f)                            \
  APPROXIMATE(ex2_approx##Ftz##_f32, __builtin_exp2f)                          \
  APPROXIMATE(sqrt_approx##Ftz##_f, Root)                                      \
  APPROXIMATE(rsqrt_approx##Ftz##_f, ReciprocalRoot)                           \
  BINARY(div_approx##Ftz##_f, float, float,                                    \
         compute(M, DivideApproximately, A, B))                                \
  BINARY(div_full##Ftz, float, float, compute(M, Divide, A, B))

APPROXIMATIONS()
APPROXIMATIONS(_ftz)
APPROXIMATE(rcp_approx_ftz_f, Reciprocal)
UNARY(rsqrt_approx_d, double, double, ReciprocalRoot(A))
UNARY(rcp_approx_ftz_d, double, double, coarsely(M, Reciprocal, A))
UNARY(rsqrt_approx_ftz_d, double, double, coarsely(M, ReciprocalRoot, A))
