// What Clang compiles only once cudasan-nvcc has rewritten it.
// RUN: %nvcc-compile %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t sharedBarrier 2>&1 | FileCheck %S/Inputs/NvccOnly.cuh

#include "Scenario.h"

#include "Inputs/NvccOnly.cuh"

SCENARIO(sharedBarrier) {
  int *Data = iota(64);
  reverse<<<1, 64>>>(Data, 63 + Bug);
  EXPECT(fetch(Data) == 63 && sum(Data, 64) == triangle(64));
}

SCENARIO(others) {
  int *Out = zeros(32);
  addLanes<<<1, 32>>>(Out);
  EXPECT(sum(Out, 32) == 4 * triangle(32) + 32);
}
