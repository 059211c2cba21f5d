// Conversions among integers, float and double.

#include "runtime/cpu/intrinsics/Float.h"

using namespace cudasan::cpu;

static double roundToIntegral(double X, Rounding Mode) {
  return Mode == Rounding::Zero   ? __builtin_trunc(X)
         : Mode == Rounding::Down ? __builtin_floor(X)
         : Mode == Rounding::Up   ? __builtin_ceil(X)
                                  : __builtin_rint(X);
}

// Saturates. NaN gives zero between 32-bit types, and otherwise the top bit.
template <typename To, typename From> static To toInteger(From X, Modifiers M) {
  constexpr To TopBit = To(1ULL << (8 * sizeof(To) - 1));
  constexpr To Least = TopBit < 0 ? TopBit : 0, Greatest = ~Least;
  if (isNan(X))
    return sizeof(To) == 4 && sizeof(From) == 4 ? 0 : TopBit;
  const double Integral = roundToIntegral(flush(X, M), M.Mode);
  if (Integral >= double(Greatest))
    return Greatest;
  return Integral <= double(Least) ? Least : To(Integral);
}

// long double holds every integer exactly, which leaves a single rounding. A
// direct conversion of uint64_t takes several steps and may give -0.
template <typename To, typename From> static To toFloat(From X, Modifiers M) {
  static_assert(LDBL_MANT_DIG >= 64);
  if (M.Mode == Rounding::NearestEven)
    return To(X);
  return rounded(
      M.Mode, [](long double Exact) { return To(Exact); },
      static_cast<long double>(X));
}

static float narrow(double X) { return float(X); }

#define CONVERSIONS(Name, T)                                                   \
  EACH_ROUNDING(UNARY, f2##Name, , T, float, toInteger<T>(A, M))               \
  EACH_ROUNDING(UNARY, f2##Name, _ftz, T, float, toInteger<T>(A, M))           \
  EACH_ROUNDING(UNARY, d2##Name, , T, double, toInteger<T>(A, M))              \
  EACH_ROUNDING(UNARY, Name##2f, , float, T, toFloat<float>(A, M))             \
  EACH_ROUNDING(UNARY, Name##2d, , double, T, toFloat<double>(A, M))

CONVERSIONS(i, int32_t)
CONVERSIONS(ui, uint32_t)
CONVERSIONS(ll, int64_t)
CONVERSIONS(ull, uint64_t)

EACH_ROUNDING(UNARY, d2f, , float, double, rounded(M.Mode, narrow, A))
EACH_ROUNDING(UNARY, d2f, _ftz, float, double,
              flush(rounded(M.Mode, narrow, A), M))

UNARY(d2i_lo, uint32_t, double, bitCast<uint64_t>(A))
UNARY(d2i_hi, uint32_t, double, bitCast<uint64_t>(A) >> 32)
BINARY(lohi_i2d, double, uint32_t, bitCast<double>(uint64_t(B) << 32 | A))
