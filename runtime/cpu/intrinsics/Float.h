// The rules that a GPU's floating-point instructions share.

#ifndef CUDASAN_CPU_INTRINSICS_FLOAT_H
#define CUDASAN_CPU_INTRINSICS_FLOAT_H

#include "runtime/cpu/intrinsics/Modifiers.h"

#include <fenv.h>
#include <float.h>

namespace cudasan::cpu {

constexpr uint32_t CanonicalNan = 0x7FFFFFFF;

template <typename T> bool isNan(T X) { return __builtin_isnan(X); }
template <typename T> bool isNegative(T X) { return __builtin_signbit(X); }
template <typename T> T magnitude(T X) { return __builtin_elementwise_abs(X); }
template <typename T> T withSignOf(T X, T Sign) {
  return __builtin_elementwise_copysign(X, Sign);
}

template <typename T> T flush(T X, Modifiers M) {
  return M.FlushesSubnormals && __builtin_issubnormal(X) ? withSignOf(T(0), X)
                                                         : X;
}

// NaN becomes zero.
template <typename T> T saturate(T X) { return X > 1 ? 1 : X > 0 ? X : 0; }

// Single precision has one NaN result; double precision keeps payloads.
inline float finish(float X, Modifiers M) {
  if (M.Saturates)
    X = saturate(X);
  return isNan(X) ? bitCast<float>(CanonicalNan) : flush(X, M);
}
inline double finish(double X, Modifiers M) { return flush(X, M); }

// The compiler assumes one rounding mode. Reading the operands and writing the
// result through volatile keeps the operation between the two changes of mode.
template <typename Operation, typename... Operands>
auto rounded(Rounding Mode, Operation Op, Operands... Values) {
  if (Mode == Rounding::NearestEven)
    return Op(Values...);
  fesetround(Mode == Rounding::Zero   ? FE_TOWARDZERO
             : Mode == Rounding::Down ? FE_DOWNWARD
                                      : FE_UPWARD);
  const volatile auto Result =
      Op(*static_cast<volatile Operands *>(&Values)...);
  fesetround(FE_TONEAREST);
  return Result;
}

// Whether the result would be subnormal if rounding it kept every digit.
template <typename Operation, typename... Operands>
bool underflows(Rounding Mode, Operation Op, Operands... Values) {
  const auto Doubled = [Op](auto... Wide) { return float(2 * Op(Wide...)); };
  return magnitude(rounded(Mode, Doubled, double(Values)...)) < 2 * FLT_MIN;
}

// One instruction with all its modifiers. Op takes float and double alike.
template <typename Operation, typename... Operands>
auto compute(Modifiers M, Operation Op, Operands... Values) {
  auto Result = rounded(M.Mode, Op, flush(Values, M)...);
  if (M.FlushesSubnormals && sizeof(Result) == sizeof(float) &&
      magnitude(Result) == FLT_MIN &&
      underflows(M.Mode, Op, flush(Values, M)...))
    Result *= 0;
  return finish(Result, M);
}

enum class Extremum : uint8_t { Min, Max };

// Unlike C's fmin and fmax, this orders -0 below +0.
template <typename T> T extremum(Extremum Which, T A, T B, Modifiers M) {
  if (M.PropagatesNan && (isNan(A) || isNan(B)))
    return A + B;
  const bool SignsDiffer = isNegative(A) != isNegative(B);
  if (M.XorsSigns) {
    A = magnitude(A);
    B = magnitude(B);
  }
  const bool IsLess = A == B ? isNegative(A) : A < B;
  const bool TakesA =
      isNan(B) || (!isNan(A) && IsLess == (Which == Extremum::Min));
  const T Result = TakesA ? A : B;
  return M.XorsSigns && SignsDiffer ? -Result : Result;
}

} // namespace cudasan::cpu

// The variants of fmin and fmax.
// clang-format off
#define EACH_EXTREMUM(Define, Prefix, Suffix, ...)                             \
  Define(Prefix##Suffix, __VA_ARGS__)                                          \
  Define(Prefix##_nan##Suffix, __VA_ARGS__)                                    \
  Define(Prefix##_xorsign_abs##Suffix, __VA_ARGS__)                            \
  Define(Prefix##_nan_xorsign_abs##Suffix, __VA_ARGS__)
// clang-format on

#endif // CUDASAN_CPU_INTRINSICS_FLOAT_H
