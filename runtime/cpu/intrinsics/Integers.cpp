// Integer arithmetic and bit manipulation.

#include "runtime/cpu/intrinsics/Modifiers.h"

using namespace cudasan::cpu;

static uint32_t clampShift(uint32_t Count) { return Count < 32 ? Count : 32; }
static uint32_t lowBits(uint32_t Count) { return (1ULL << Count) - 1; }
static uint64_t join(uint32_t High, uint32_t Low) {
  return uint64_t(High) << 32 | Low;
}

static uint32_t signExtend(uint32_t Value, uint32_t Width) {
  return Width ? int32_t(Value << (32 - Width)) >> (32 - Width) : 0;
}

template <typename T> static uint64_t distance(T A, T B) {
  return A < B ? uint64_t(B) - uint64_t(A) : uint64_t(A) - uint64_t(B);
}

// The highest bit that differs from the sign.
template <typename T> static uint32_t findLeading(T Value, bool AsShift) {
  const uint64_t Bits = Value < 0 ? ~Value : Value;
  if (!Bits)
    return ~0U;
  const uint32_t Position = 63 - __builtin_clzll(Bits);
  return AsShift ? 8 * sizeof(T) - 1 - Position : Position;
}

static uint32_t findNthSet(uint32_t Mask, uint32_t Base, int32_t Offset) {
  if (Offset == 0)
    return Base < 32 && (Mask >> Base & 1) ? Base : ~0U;
  const int Step = Offset > 0 ? 1 : -1;
  for (uint32_t Position = Base; Position < 32; Position += Step) {
    if (Mask >> Position & 1)
      Offset -= Step;
    if (Offset == 0)
      return Position;
  }
  return ~0U;
}

// Each nibble of Selector picks a byte, or with its top bit that byte's sign.
static uint32_t permute(uint32_t Low, uint32_t High, uint32_t Selector) {
  uint32_t Result = 0;
  for (unsigned I = 0; I < 4; ++I, Selector >>= 4) {
    const auto Byte = int8_t(join(High, Low) >> 8 * (Selector & 7));
    Result |= uint32_t(uint8_t(Selector & 8 ? Byte >> 7 : Byte)) << 8 * I;
  }
  return Result;
}

// A mode of prmt is a table of four selectors, the first lowest.
static uint32_t selector(uint64_t Table, uint32_t Index) {
  return Table >> 16 * (Index & 3);
}

template <typename ElementOfA, typename ElementOfB>
static uint32_t dotProduct(uint32_t A, uint32_t B, uint32_t Sum) {
  for (unsigned I = 0; I < 4 / sizeof(ElementOfA); ++I)
    Sum += ElementOfA(A >> 8 * sizeof(ElementOfA) * I) * ElementOfB(B >> 8 * I);
  return Sum;
}

#define WIDTH(Suffix, T, Wide)                                                 \
  BINARY(mulhi_##Suffix, T, T, Wide(A) * B >> 8 * sizeof(T))                   \
  TERNARY(sad_##Suffix, T, T, distance(A, B) + C)

WIDTH(s, int16_t, int32_t)
WIDTH(us, uint16_t, uint32_t)
WIDTH(i, int32_t, int64_t)
WIDTH(ui, uint32_t, uint64_t)
WIDTH(ll, int64_t, __int128_t)
WIDTH(ull, uint64_t, __uint128_t)

#define DOT_PRODUCTS(Suffix, SignOfA, SignOfB)                                 \
  TERNARY(idp4a_##Suffix, uint32_t, uint32_t,                                  \
          dotProduct<SignOfA##8_t, SignOfB##8_t>(A, B, C))                     \
  DEFINE(idp2a_##Suffix, uint32_t,                                             \
         (uint32_t A, uint32_t B, bool IsHigh, uint32_t C),                    \
         dotProduct<SignOfA##16_t, SignOfB##8_t>(A, IsHigh ? B >> 16 : B, C))

DOT_PRODUCTS(s_s, int, int)
DOT_PRODUCTS(s_u, int, uint)
DOT_PRODUCTS(u_s, uint, int)
DOT_PRODUCTS(u_u, uint, uint)

DEFINE(flo_s_i32, uint32_t, (int32_t A, bool B), findLeading(A, B))
DEFINE(flo_u_i32, uint32_t, (uint32_t A, bool B), findLeading(A, B))
DEFINE(flo_s_i64, uint32_t, (int64_t A, bool B), findLeading(A, B))
DEFINE(flo_u_i64, uint32_t, (uint64_t A, bool B), findLeading(A, B))

#define OF_TWO(Name, ...) BINARY(Name, uint32_t, uint32_t, __VA_ARGS__)
#define OF_THREE(Name, ...) TERNARY(Name, uint32_t, uint32_t, __VA_ARGS__)

OF_TWO(mul24_i, signExtend(A, 24) * signExtend(B, 24))
OF_TWO(mul24_ui, (A & lowBits(24)) * (B & lowBits(24)))
OF_TWO(bmsk_wrap, lowBits(B % 32) << A % 32)
OF_TWO(bmsk_clamp, uint64_t(lowBits(clampShift(B))) << clampShift(A))
OF_TWO(sext_wrap, signExtend(A, B % 32))
OF_TWO(sext_clamp, signExtend(A, clampShift(B)))
OF_TWO(zext_wrap, lowBits(B % 32) & A)
OF_TWO(zext_clamp, lowBits(clampShift(B)) & A)
OF_THREE(fshl_clamp_i32, join(A, B) << clampShift(C) >> 32)
OF_THREE(fshr_clamp_i32, join(A, B) >> clampShift(C))
OF_THREE(fns, findNthSet(A, B, C))

OF_THREE(prmt, permute(A, B, C))
OF_THREE(prmt_f4e, permute(A, B, selector(0x6543'5432'4321'3210, C)))
OF_THREE(prmt_b4e, permute(A, B, selector(0x0123'7012'6701'5670, C)))
OF_TWO(prmt_rc8, permute(A, 0, selector(0x3333'2222'1111'0000, B)))
OF_TWO(prmt_ecl, permute(A, 0, selector(0x3333'3222'3211'3210, B)))
OF_TWO(prmt_ecr, permute(A, 0, selector(0x3210'2210'1110'0000, B)))
OF_TWO(prmt_rc16, permute(A, 0, selector(0x3232'1010'3232'1010, B)))
