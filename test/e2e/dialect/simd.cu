// The intrinsics on packed bytes and halves agree with arithmetic on each lane.
// RUN: %nvcc-compile -O2 %s -o %t
// RUN: %t 2>&1 | %passed

#include "Scenario.h"

namespace {
// A lane of each operand, and the limits of its type.
struct Lane {
  int A, B, Least, Most;
};
} // namespace

__device__ int clamped(int Value, Lane L) {
  return min(max(Value, L.Least), L.Most);
}

template <int Count, bool IsSigned, typename Rule>
__device__ unsigned byLanes(unsigned A, unsigned B, Rule Apply) {
  constexpr int Width = 32 / Count, Mask = (1 << Width) - 1;
  constexpr int Bias = IsSigned ? 1 << (Width - 1) : 0;
  unsigned Result = 0;
  for (int Shift = 0; Shift < 32; Shift += Width) {
    const Lane L = {(int(A >> Shift & Mask) ^ Bias) - Bias,
                    (int(B >> Shift & Mask) ^ Bias) - Bias, -Bias, Mask - Bias};
    Result |= unsigned(Apply(L) & Mask) << Shift;
  }
  return Result;
}

#define AGREES_OF(Name, Count, IsSigned, Value)                                \
  if (__v##Name##Count(A, B) !=                                                \
      byLanes<Count, IsSigned>(A, B, [](Lane L) { return int(Value); }))       \
    atomicMax(FailedLine, __LINE__);
#define AGREES(Name, IsSigned, Value)                                          \
  AGREES_OF(Name, 2, IsSigned, Value) AGREES_OF(Name, 4, IsSigned, Value)
#define AGREES_AS_TEST(Name, IsSigned, Operator)                               \
  AGREES(set##Name, IsSigned, L.A Operator L.B)                                \
  AGREES(cmp##Name, IsSigned, -int(L.A Operator L.B))
#define AGREES_IN_ORDER(Sign, IsSigned)                                        \
  AGREES_AS_TEST(lt##Sign, IsSigned, <)                                        \
  AGREES_AS_TEST(le##Sign, IsSigned, <=)                                       \
  AGREES_AS_TEST(gt##Sign, IsSigned, >)                                        \
  AGREES_AS_TEST(ge##Sign, IsSigned, >=)                                       \
  AGREES(min##Sign, IsSigned, min(L.A, L.B))                                   \
  AGREES(max##Sign, IsSigned, max(L.A, L.B))

// Each lane of bytes sees every pair of values, with others beside it.
__device__ unsigned spread(unsigned Own, unsigned Other) {
  return Own | (Own ^ 0x80) << 8 | (Own + Other * 2) % 256 << 16 | ~Own << 24;
}

__global__ void compare(int *FailedLine) {
  const unsigned A = spread(blockIdx.x, threadIdx.x);
  const unsigned B = spread(threadIdx.x, blockIdx.x);
  AGREES(add, false, L.A + L.B)
  AGREES(sub, false, L.A - L.B)
  AGREES(addus, false, clamped(L.A + L.B, L))
  AGREES(subus, false, clamped(L.A - L.B, L))
  AGREES(addss, true, clamped(L.A + L.B, L))
  AGREES(subss, true, clamped(L.A - L.B, L))
  AGREES(haddu, false, (L.A + L.B) / 2)
  AGREES(avgu, false, (L.A + L.B + 1) / 2)
  AGREES_AS_TEST(eq, false, ==)
  AGREES_AS_TEST(ne, false, !=)
  AGREES_IN_ORDER(s, true)
  AGREES_IN_ORDER(u, false)
}

SCENARIO(everyPair) {
  int *FailedLine = zeros(1);
  compare<<<256, 256>>>(FailedLine);
  EXPECT(fetch(FailedLine) == 0);
}
