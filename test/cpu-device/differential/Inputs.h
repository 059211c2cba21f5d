// The inputs of the differential tests: edge cases, then seeded random values.
// They are made on the host with integer arithmetic, so every device gets the
// same bits. Any change here calls for new recordings.

#ifndef CUDASAN_TEST_DIFFERENTIAL_INPUTS_H
#define CUDASAN_TEST_DIFFERENTIAL_INPUTS_H

#include <initializer_list>
#include <stdint.h>

namespace differential {

constexpr uint32_t CaseCount = 1024;
// From this case on, floats lie between 1/16 and 16 in magnitude.
constexpr uint32_t FirstModerateCase = 896;

enum Kind : uint8_t { I8, I16, I32, I64, F16, BF16, F32, F64, F16x2, BF16x2 };
constexpr uint32_t KindCount = BF16x2 + 1;

struct Format {
  const char *Name;
  // Of one element. An integer has no fraction bits.
  uint32_t Width, FractionBits;
  uint32_t Elements;

  uint64_t mask() const { return ~0ULL >> (64 - Width); }
  uint64_t sign() const { return 1ULL << (Width - 1); }
  uint64_t infinity() const { return sign() - (1ULL << FractionBits); }
  int bias() const { return infinity() >> (FractionBits + 1); }
  // 2 to that power, or infinity.
  uint64_t power(int Exponent) const {
    if (Exponent > bias())
      return infinity();
    return Exponent > -bias() ? uint64_t(Exponent + bias()) << FractionBits : 2;
  }
};

constexpr Format Formats[KindCount] = {
    {"i8", 8, 0, 1},     {"i16", 16, 0, 1},  {"i32", 32, 0, 1},
    {"i64", 64, 0, 1},   {"f16", 16, 10, 1}, {"bf16", 16, 7, 1},
    {"f32", 32, 23, 1},  {"f64", 64, 52, 1}, {"f16x2", 16, 10, 2},
    {"bf16x2", 16, 7, 2}};

__host__ __device__ inline uint64_t scramble(uint64_t X) {
  X = (X + 1) * 0x9E3779B97F4A7C15;
  X = (X ^ X >> 32) * 0xD6E8FEB86659FD93;
  return X ^ X >> 32;
}

// Where in its kind's pool an argument comes from. The first cases try every
// combination of the pool's first values.
__host__ __device__ inline uint32_t poolIndex(uint32_t Case, uint32_t Arity,
                                              uint32_t Position) {
  if (Arity == 1)
    return Case;
  const uint32_t Base = Arity == 2 ? 24 : Arity == 3 ? 8 : 4;
  uint32_t Rest = Case, Digit = 0;
  for (uint32_t I = 0; I < Arity; ++I, Rest /= Base)
    if (I == Position)
      Digit = Rest % Base;
  const uint64_t Random = scramble(Case * 8 + Position);
  if (Case >= FirstModerateCase)
    return FirstModerateCase + Random % (CaseCount - FirstModerateCase);
  return Rest == 0 ? Digit : Random % CaseCount;
}

inline uint64_t *append(uint64_t *Out, std::initializer_list<uint64_t> Values) {
  for (uint64_t Value : Values)
    *Out++ = Value;
  return Out;
}

inline uint64_t *addIntegerEdges(const Format &F, uint64_t *Out) {
  Out = append(Out, {0, 1, ~0ULL, F.sign(), F.sign() - 1, 31, 32, 5, 2, 8, 16});
  Out = append(Out, {33, 63, 64, 255, 256, ~1ULL, F.sign() + 1, 0x7FFF, 0x8000,
                     0x800000, 0xFFFFFF, 0x5555555555555555, 0x100000000});
  // Ties and their neighbours, for conversions to each float format.
  for (uint32_t Bits : {8, 11, 24, 25, 53, 54})
    for (uint64_t Low : {1, 2, 3})
      Out = append(Out, {(1ULL << Bits) + Low, -(1ULL << Bits) - Low});
  return Out;
}

inline uint64_t *addFloatEdges(const Format &F, uint64_t *Out) {
  const uint64_t Minus = F.sign(), One = F.power(0), Inf = F.infinity();
  const uint64_t Normal = 1ULL << F.FractionBits, Half = Normal / 2;
  Out = append(Out, {0, Minus, One, Minus | (One + 1), Inf, Inf | Half,
                     Normal - 1, Inf - 1, Minus | Inf, Minus | One, Normal,
                     F.power(-1), 1, Minus | 1, One - 1, One + 1, Inf | 1});
  Out = append(Out, {Minus | Normal, Minus | (Inf - 1), F.power(1) | Half,
                     F.power(-1 - F.FractionBits), F.power(1), Normal + 1,
                     Minus | Inf | Half | 5});
  // The limits of the integer types and of the narrower floats.
  for (int Exponent : {-150, -149, -127, -126, -25, -24, -14, -1, 0,  1,   7,
                       8,    15,   16,   23,   31,  32,  52,  63, 64, 127, 128})
    for (uint64_t Sign : {uint64_t(0), Minus}) {
      const uint64_t P = Sign | F.power(Exponent);
      Out = append(Out, {P, P - 1, P + 1, P | Half, P | Half / 2});
    }
  return Out;
}

inline uint64_t randomValue(const Format &F, uint32_t Index) {
  const uint64_t Bits = scramble(Index), Choice = scramble(Bits);
  if (!F.FractionBits)
    return Index % 4 == 0   ? Bits % 70
           : Index % 4 == 1 ? (Bits & F.mask()) >> Choice % F.Width
                            : Bits;
  const uint64_t Sign = Bits & F.sign();
  uint64_t Fraction = Bits & ((1ULL << F.FractionBits) - 1);
  if (Index >= FirstModerateCase)
    return (Index % 4 ? 0 : Sign) | F.power(int(Choice % 8) - 4) | Fraction;
  if (Index % 3 == 0)
    return Bits;
  // Short fractions make ties and exact results.
  if (Index % 3 == 1)
    Fraction &= ~0ULL << (Choice >> 32) % F.FractionBits;
  const int Range = F.bias() < 34 ? F.bias() : 34;
  return Sign | F.power(int(Choice % (2 * Range)) - Range + 1) | Fraction;
}

inline void fillPool(const Format &F, uint64_t (&Pool)[CaseCount]) {
  const uint64_t *End =
      F.FractionBits ? addFloatEdges(F, Pool) : addIntegerEdges(F, Pool);
  for (uint32_t I = 0; I < CaseCount; ++I)
    Pool[I] = (Pool + I < End ? Pool[I] : randomValue(F, I)) & F.mask();
  if (F.Elements == 2)
    for (uint32_t I = 0; I < CaseCount; ++I)
      Pool[I] |= (Pool[I ^ 5] & F.mask()) << F.Width;
}

} // namespace differential

#endif // CUDASAN_TEST_DIFFERENTIAL_INPUTS_H
