// Floats of less than single precision. The host may have no instructions for
// them, so they are widened to double, computed there, and rounded once.

#include "runtime/cpu/intrinsics/Float.h"

using namespace cudasan::cpu;

namespace {
struct Format {
  int ExponentBits, FractionBits;
  // If not, only the greatest bit pattern is NaN.
  bool HasInfinity = true;

  constexpr int width() const { return 1 + ExponentBits + FractionBits; }
  constexpr int leastExponent() const { return 2 - (1 << (ExponentBits - 1)); }
  constexpr uint32_t sign() const { return 1U << (width() - 1); }
  constexpr uint32_t nan() const { return sign() - 1; }
  constexpr uint32_t leastNormal() const { return 1U << FractionBits; }
  constexpr uint32_t greatest() const {
    return nan() - (HasInfinity ? leastNormal() : 1);
  }
};
} // namespace

constexpr Format F16 = {5, 10}, BF16 = {8, 7}, TF32 = {8, 10};
constexpr Format E5M2 = {5, 2}, E4M3 = {4, 3, /*HasInfinity=*/false};
constexpr int DoubleFractionBits = 52, DoubleBias = 1023;

static uint32_t flush(uint32_t Bits, Format F, Modifiers M) {
  const bool IsSubnormal = (Bits & F.nan()) < F.leastNormal();
  return M.FlushesSubnormals && IsSubnormal ? Bits & F.sign() : Bits;
}

// Ignores the bits above the format's width.
static double widen(uint32_t Bits, Format F, Modifiers M = {}) {
  const uint32_t Magnitude = flush(Bits, F, M) & F.nan();
  double X = __builtin_nan("");
  if (Magnitude <= F.greatest()) {
    const int Steps =
        Magnitude < F.leastNormal() ? 0 : (Magnitude >> F.FractionBits) - 1;
    const uint64_t Unit =
        F.leastExponent() + Steps - F.FractionBits + DoubleBias;
    X = (Magnitude - (Steps << F.FractionBits)) *
        bitCast<double>(Unit << DoubleFractionBits);
  } else if (F.HasInfinity && Magnitude == F.greatest() + 1) {
    X = __builtin_inf();
  }
  return Bits & F.sign() ? -X : X;
}

// X is finite and not negative. The result may exceed the format's range. No
// intrinsic rounds these formats up or down.
static uint32_t roundMagnitude(double X, Format F, Rounding Mode) {
  constexpr uint64_t LeadingOne = 1ULL << DoubleFractionBits;
  const auto Bits = bitCast<uint64_t>(X);
  const int Steps =
      int(Bits >> DoubleFractionBits) - DoubleBias - F.leastExponent();
  const int Dropped =
      DoubleFractionBits - F.FractionBits + (Steps < 0 ? -Steps : 0);
  if (Dropped > DoubleFractionBits + 1)
    return 0;
  uint64_t Significand = Bits % LeadingOne + LeadingOne;
  const uint64_t Half = 1ULL << (Dropped - 1);
  if (Mode == Rounding::NearestEven)
    Significand += Half - 1 + (Significand >> Dropped & 1);
  return ((Steps < 0 ? 0 : Steps) << F.FractionBits) + (Significand >> Dropped);
}

static uint32_t narrow(double X, Format F, Modifiers M = {}) {
  if (M.Saturates)
    X = saturate(X);
  if (isNan(X))
    return F.nan();
  if (M.Rectifies && isNegative(X))
    return 0;
  const bool IsInfinite = __builtin_isinf(X);
  const bool MayOverflow = F.HasInfinity && !M.StaysFinite &&
                           (IsInfinite || M.Mode != Rounding::Zero);
  const uint32_t Limit = F.greatest() + MayOverflow;
  const uint32_t Magnitude =
      IsInfinite ? Limit : roundMagnitude(magnitude(X), F, M.Mode);
  return (isNegative(X) ? F.sign() : 0) |
         (Magnitude < Limit ? Magnitude : Limit);
}

// The GPU does this on the bits, and so treats NaN as it does infinity.
static uint32_t roundAwayToTf32(float X, Modifiers M) {
  constexpr uint32_t Unit = 1U << (32 - TF32.width());
  const uint32_t Bits =
      (bitCast<uint32_t>(X) + (__builtin_isfinite(X) ? Unit / 2 : 0)) & -Unit;
  return M.StaysFinite && !__builtin_isfinite(bitCast<float>(Bits))
             ? Bits - Unit
             : Bits;
}

static uint32_t narrowPair(double High, double Low, Format F, Modifiers M) {
  return narrow(High, F, M) << F.width() | narrow(Low, F, M);
}

static uint32_t convertPair(uint32_t Bits, Format From, Format To,
                            Modifiers M) {
  return narrowPair(widen(Bits >> From.width(), From), widen(Bits, From), To,
                    M);
}

// The 8-bit conversions always saturate, though their names do not say so.
static Modifiers finite(Modifiers M) {
  M.StaysFinite = true;
  return M;
}

// The product is exact. An inexact sum is rounded to odd, which keeps the
// second rounding from seeing a tie where there was none.
static double fuse(double A, double B, double C) {
  const double Product = A * B, Sum = Product + C;
  const double PartOfC = Sum - Product;
  const double Error = (Product - (Sum - PartOfC)) + (C - PartOfC);
  const auto Bits = bitCast<uint64_t>(Sum);
  if (!__builtin_isfinite(Sum) || Error == 0 || Bits % 2)
    return Sum;
  return bitCast<double>(isNegative(Error) == isNegative(Sum) ? Bits + 1
                                                              : Bits - 1);
}

// Applies Op to each element of the operands.
template <typename Operation, typename T, typename... Rest>
static T elementwise(Format F, Modifiers M, Operation Op, T A, Rest... Others) {
  T Result = 0;
  for (unsigned Shift = 0; Shift < 8 * sizeof(T); Shift += F.width()) {
    const double X =
        Op(widen(A >> Shift, F, M), widen(Others >> Shift, F, M)...);
    Result |= flush(narrow(X, F, M), F, M) << Shift;
  }
  return Result;
}

#define FUSE(Name, T, F) TERNARY(Name, T, T, elementwise(F, M, fuse, A, B, C))
#define EXTREMUM(Name, T, F, Which)                                            \
  BINARY(Name, T, T,                                                           \
         elementwise(                                                          \
             F, M,                                                             \
             [M](double X, double Y) {                                         \
               return extremum(Extremum::Which, X, Y, M);                      \
             },                                                                \
             A, B))
#define FUNCTION(Name, T, F, Expression)                                       \
  UNARY(Name, T, T, elementwise(F, M, [](double X) { return Expression; }, A))

#define ARITHMETIC(Ftz, Suffix, T, F)                                          \
  FUSE(fma_rn##Ftz##Suffix, T, F)                                              \
  FUSE(fma_rn##Ftz##_relu##Suffix, T, F)                                       \
  EACH_EXTREMUM(EXTREMUM, fmin##Ftz, Suffix, T, F, Min)                        \
  EACH_EXTREMUM(EXTREMUM, fmax##Ftz, Suffix, T, F, Max)

ARITHMETIC(, _f16, uint16_t, F16)
ARITHMETIC(, _f16x2, uint32_t, F16)
ARITHMETIC(_ftz, _f16, uint16_t, F16)
ARITHMETIC(_ftz, _f16x2, uint32_t, F16)
ARITHMETIC(, _bf16, uint16_t, BF16)
ARITHMETIC(, _bf16x2, uint32_t, BF16)
FUSE(fma_rn_sat_f16, uint16_t, F16)
FUSE(fma_rn_sat_f16x2, uint32_t, F16)
FUSE(fma_rn_ftz_sat_f16, uint16_t, F16)
FUSE(fma_rn_ftz_sat_f16x2, uint32_t, F16)

FUNCTION(neg_bf16, uint16_t, BF16, -X)
FUNCTION(neg_bf16x2, uint32_t, BF16, -X)
FUNCTION(fabs_f16, uint16_t, F16, magnitude(X))
FUNCTION(fabs_v2f16, uint32_t, F16, magnitude(X))
FUNCTION(fabs_ftz_f16, uint16_t, F16, magnitude(X))
FUNCTION(fabs_ftz_v2f16, uint32_t, F16, magnitude(X))
FUNCTION(fabs_bf16, uint16_t, BF16, magnitude(X))
FUNCTION(fabs_v2bf16, uint32_t, BF16, magnitude(X))
FUNCTION(ex2_approx_f16, uint16_t, F16, __builtin_exp2(X))
FUNCTION(ex2_approx_v2f16, uint32_t, F16, __builtin_exp2(X))
FUNCTION(ex2_approx_ftz_bf16, uint16_t, BF16, __builtin_exp2(X))
FUNCTION(ex2_approx_ftz_v2bf16, uint32_t, BF16, __builtin_exp2(X))

#define FROM_FLOAT(Suffix)                                                     \
  UNARY(f2f16##Suffix, uint16_t, float, narrow(A, F16, M))                     \
  UNARY(f2bf16##Suffix, uint16_t, float, narrow(A, BF16, M))                   \
  BINARY(ff2f16x2##Suffix, uint32_t, float, narrowPair(A, B, F16, M))          \
  BINARY(ff2bf16x2##Suffix, uint32_t, float, narrowPair(A, B, BF16, M))

FROM_FLOAT(_rn)
FROM_FLOAT(_rn_relu)
FROM_FLOAT(_rn_satfinite)
FROM_FLOAT(_rn_relu_satfinite)
FROM_FLOAT(_rz)
FROM_FLOAT(_rz_relu)
FROM_FLOAT(_rz_satfinite)
FROM_FLOAT(_rz_relu_satfinite)
UNARY(f2h_rn, uint16_t, float, narrow(A, F16))
UNARY(f2h_rn_ftz, uint16_t, float, narrow(flush(A, M), F16))

#define TO_TF32(Suffix)                                                        \
  UNARY(f2tf32##Suffix, uint32_t, float,                                       \
        narrow(A, TF32, M) << (32 - TF32.width()))

UNARY(f2tf32_rna, uint32_t, float, roundAwayToTf32(A, M))
UNARY(f2tf32_rna_satfinite, uint32_t, float, roundAwayToTf32(A, M))
TO_TF32(_rn)
TO_TF32(_rn_relu)
TO_TF32(_rz)
TO_TF32(_rz_relu)

#define EIGHT_BITS(Name, Suffix, F)                                            \
  BINARY(ff_to_##Name##Suffix, uint16_t, float,                                \
         narrowPair(A, B, F, finite(M)))                                       \
  UNARY(f16x2_to_##Name##Suffix, uint16_t, uint32_t,                           \
        convertPair(A, F16, F, finite(M)))                                     \
  UNARY(Name##_to_f16x2##Suffix, uint32_t, uint16_t, convertPair(A, F, F16, M))

EIGHT_BITS(e4m3x2, _rn, E4M3)
EIGHT_BITS(e4m3x2, _rn_relu, E4M3)
EIGHT_BITS(e5m2x2, _rn, E5M2)
EIGHT_BITS(e5m2x2, _rn_relu, E5M2)
