// Operations among the lanes of a warp. Each is one exchange of values, from
// which every lane works out its own result.

#include "runtime/cpu/intrinsics/Intrinsic.h"

using namespace cudasan;
using namespace cudasan::cpu;

namespace {
template <typename T> struct WithPredicate {
  T Value;
  bool Predicate;
};

enum class Shuffle : uint8_t { Up, Down, Butterfly, Index };
} // namespace

static const abi::WarpValues &exchange(uint32_t Mask, uint64_t Value,
                                       const char *Site) {
  return *__cudasan_cpu_warp_exchange(Mask, Value, Site);
}

static uint32_t lanesWith(const abi::WarpValues &Warp, uint64_t Value) {
  uint32_t Lanes = 0;
  for (uint32_t Lane = 0; Lane < abi::WarpSize; ++Lane)
    Lanes |= uint32_t(Warp.Values[Lane] == Value) << Lane;
  return Lanes & Warp.Mask;
}

static WithPredicate<uint32_t> matchAll(uint32_t Mask, uint64_t Value,
                                        const char *Site) {
  const abi::WarpValues &Warp = exchange(Mask, Value, Site);
  const bool AllMatch = lanesWith(Warp, Value) == Warp.Mask;
  return {AllMatch ? Warp.Mask : 0, AllMatch};
}

// Control holds the last lane in range, and above it the mask of the bits that
// number a segment. A lane whose source is out of range keeps its own value.
static WithPredicate<uint32_t> sourceLane(Shuffle Mode, uint32_t Operand,
                                          uint32_t Control) {
  const int Lane = lane(), Delta = Operand & 31, Segment = Control >> 8 & 31;
  const int Limit = (Lane & Segment) | (Control & 31 & ~Segment);
  const int Source = Mode == Shuffle::Up     ? Lane - Delta
                     : Mode == Shuffle::Down ? Lane + Delta
                     : Mode == Shuffle::Butterfly
                         ? Lane ^ Delta
                         : (Lane & Segment) | (Delta & ~Segment);
  const bool InRange = Mode == Shuffle::Up ? Source >= Limit : Source <= Limit;
  return {uint32_t(InRange ? Source : Lane), InRange};
}

// What a lane that takes no part gives is undefined; here it is zero.
template <typename T>
static WithPredicate<T> shuffle(Shuffle Mode, uint32_t Mask, T Value,
                                uint32_t Operand, uint32_t Control,
                                const char *Site) {
  const auto [Source, InRange] = sourceLane(Mode, Operand, Control);
  const abi::WarpValues &Warp = exchange(Mask, bitCast<uint32_t>(Value), Site);
  const uint32_t Bits = Warp.Mask >> Source & 1 ? Warp.Values[Source] : 0;
  return {bitCast<T>(Bits), InRange};
}

template <typename T>
static T reduce(const abi::WarpValues &Warp, T (*Combine)(T, T)) {
  T Result = Warp.Values[__builtin_ctz(Warp.Mask)];
  for (uint32_t Rest = Warp.Mask; Rest &= Rest - 1;)
    Result = Combine(Result, Warp.Values[__builtin_ctz(Rest)]);
  return Result;
}

#define SHUFFLE(Name, Mode)                                                    \
  uint32_t NVVM(shfl_sync_##Name##_i32)(uint32_t Mask, uint32_t Value,         \
                                        uint32_t Operand, uint32_t Control,    \
                                        const char *Site) {                    \
    return shuffle(Mode, Mask, Value, Operand, Control, Site).Value;           \
  }                                                                            \
  float NVVM(shfl_sync_##Name##_f32)(uint32_t Mask, float Value,               \
                                     uint32_t Operand, uint32_t Control,       \
                                     const char *Site) {                       \
    return shuffle(Mode, Mask, Value, Operand, Control, Site).Value;           \
  }                                                                            \
  void NVVM(shfl_sync_##Name##_i32p)(                                          \
      WithPredicate<uint32_t> * Result, uint32_t Mask, uint32_t Value,         \
      uint32_t Operand, uint32_t Control, const char *Site) {                  \
    *Result = shuffle(Mode, Mask, Value, Operand, Control, Site);              \
  }

#define MATCH(Suffix, T)                                                       \
  uint32_t NVVM(match_any_sync_##Suffix)(uint32_t Mask, T Value,               \
                                         const char *Site) {                   \
    return lanesWith(exchange(Mask, Value, Site), Value);                      \
  }                                                                            \
  void NVVM(match_all_sync_##Suffix##p)(WithPredicate<uint32_t> * Result,      \
                                        uint32_t Mask, T Value,                \
                                        const char *Site) {                    \
    *Result = matchAll(Mask, Value, Site);                                     \
  }

#define REDUCTION(Name, T, Expression)                                         \
  T NVVM(redux_sync_##Name)(T Value, uint32_t Mask, const char *Site) {        \
    return reduce<T>(exchange(Mask, Value, Site),                              \
                     [](T A, T B) { return Expression; });                     \
  }

extern "C" {

SHUFFLE(up, Shuffle::Up)
SHUFFLE(down, Shuffle::Down)
SHUFFLE(bfly, Shuffle::Butterfly)
SHUFFLE(idx, Shuffle::Index)

MATCH(i32, uint32_t)
MATCH(i64, uint64_t)

REDUCTION(add, uint32_t, A + B)
REDUCTION(and, uint32_t, (A & B))
REDUCTION(or, uint32_t, A | B)
REDUCTION(xor, uint32_t, A ^ B)
REDUCTION(min, int32_t, A < B ? A : B)
REDUCTION(max, int32_t, A < B ? B : A)
REDUCTION(umin, uint32_t, A < B ? A : B)
REDUCTION(umax, uint32_t, A < B ? B : A)

uint32_t NVVM(vote_ballot_sync)(uint32_t Mask, bool Vote, const char *Site) {
  return lanesWith(exchange(Mask, Vote, Site), true);
}
bool NVVM(vote_any_sync)(uint32_t Mask, bool Vote, const char *Site) {
  return lanesWith(exchange(Mask, Vote, Site), true) != 0;
}
bool NVVM(vote_all_sync)(uint32_t Mask, bool Vote, const char *Site) {
  return lanesWith(exchange(Mask, Vote, Site), false) == 0;
}
bool NVVM(vote_uni_sync)(uint32_t Mask, bool Vote, const char *Site) {
  return matchAll(Mask, Vote, Site).Predicate;
}

void NVVM(elect_sync)(WithPredicate<uint32_t> *Result, uint32_t Mask,
                      const char *Site) {
  const uint32_t Leader = __builtin_ctz(exchange(Mask, 0, Site).Mask);
  *Result = {Leader, Leader == lane()};
}

void NVVM(bar_warp_sync)(uint32_t Mask, const char *Site) {
  exchange(Mask, 0, Site);
}

uint32_t NVVM(activemask)(const char *Site) {
  return __cudasan_cpu_active_mask(Site);
}

} // extern "C"
