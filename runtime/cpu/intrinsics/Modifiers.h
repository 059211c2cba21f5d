// Reads an instruction's modifiers from its intrinsic's name at compile time,
// so that a name and its behaviour cannot disagree.

#ifndef CUDASAN_CPU_INTRINSICS_MODIFIERS_H
#define CUDASAN_CPU_INTRINSICS_MODIFIERS_H

#include "runtime/cpu/intrinsics/Intrinsic.h"

namespace cudasan::cpu {

enum class Rounding : uint8_t { NearestEven, Zero, Down, Up };

struct Modifiers {
  Rounding Mode = Rounding::NearestEven;
  bool FlushesSubnormals = false;
  bool Saturates = false;
  bool Rectifies = false;
  bool StaysFinite = false;
  bool PropagatesNan = false;
  bool XorsSigns = false;
};

constexpr bool hasWord(const char *Name, const char *Word) {
  for (; *Name; ++Name) {
    if (*Name != '_')
      continue;
    const char *N = Name + 1, *W = Word;
    while (*W && *N == *W)
      ++N, ++W;
    if (!*W && (!*N || *N == '_'))
      return true;
  }
  return false;
}

constexpr Modifiers modifiersOf(const char *Name) {
  Modifiers M;
  M.Mode = hasWord(Name, "rz")   ? Rounding::Zero
           : hasWord(Name, "rm") ? Rounding::Down
           : hasWord(Name, "rp") ? Rounding::Up
                                 : Rounding::NearestEven;
  M.FlushesSubnormals = hasWord(Name, "ftz");
  M.Saturates = hasWord(Name, "sat");
  M.Rectifies = hasWord(Name, "relu");
  M.StaysFinite = hasWord(Name, "satfinite");
  M.PropagatesNan = hasWord(Name, "nan");
  M.XorsSigns = hasWord(Name, "xorsign");
  return M;
}

} // namespace cudasan::cpu

// These define an intrinsic as an expression of its arguments A, B and C, and
// its modifiers M.
#define DEFINE(Name, Result, Parameters, ...)                                  \
  extern "C" Result NVVM(Name) Parameters {                                    \
    [[maybe_unused]] constexpr Modifiers M = modifiersOf(#Name);               \
    return __VA_ARGS__;                                                        \
  }
#define UNARY(Name, Result, T, ...) DEFINE(Name, Result, (T A), __VA_ARGS__)
#define BINARY(Name, Result, T, ...)                                           \
  DEFINE(Name, Result, (T A, T B), __VA_ARGS__)
#define TERNARY(Name, Result, T, ...)                                          \
  DEFINE(Name, Result, (T A, T B, T C), __VA_ARGS__)

// Applies one of the above to Prefix_rn_Suffix, Prefix_rz_Suffix and so on.
// clang-format off
#define EACH_ROUNDING(Define, Prefix, Suffix, ...)                             \
  Define(Prefix##_rn##Suffix, __VA_ARGS__)                                     \
  Define(Prefix##_rz##Suffix, __VA_ARGS__)                                     \
  Define(Prefix##_rm##Suffix, __VA_ARGS__)                                     \
  Define(Prefix##_rp##Suffix, __VA_ARGS__)
// clang-format on

#endif // CUDASAN_CPU_INTRINSICS_MODIFIERS_H
