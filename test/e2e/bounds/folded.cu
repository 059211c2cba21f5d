// Bad accesses that the optimizer can see, and would delete, are still reported.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t maybeNull 2>&1 | FileCheck %s --check-prefix=MAYBE-NULL
// RUN: not %t walk 2>&1 | FileCheck %s --check-prefix=WALK
// RUN: not %t pick 2>&1 | FileCheck %s --check-prefix=PICK
// RUN: not %t alternate 2>&1 | FileCheck %s --check-prefix=ALTERNATE

#include "Scenario.h"

__global__ void storeIfGiven(int *Out, bool IsGiven) {
  int *Target = IsGiven ? Out : nullptr;
  // MAYBE-NULL: SUMMARY: CudaSanitizer: null-dereference {{.*}}.cu:[[@LINE+1]]:
  *Target = 1;
}

SCENARIO(maybeNull) {
  int *Out = zeros(1);
  storeIfGiven<<<1, 1>>>(Out, !Bug);
  EXPECT(sum(Out, 1) == 1);
}

template <int Count> __global__ void walkLocal(int *Out, int Value) {
  int Local[4];
  int *Cursor = Local;
  for (int I = 0; I < Count; ++I)
    // WALK: SUMMARY: CudaSanitizer: local-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
    *Cursor++ = Value;
  *Out = Local[1];
}

SCENARIO(walk) {
  int *Out = zeros(1);
  (Bug ? walkLocal<5> : walkLocal<4>)<<<1, 1>>>(Out, 7);
  EXPECT(sum(Out, 1) == 7);
}

template <int Index> __global__ void pickLocal(int *Out, int Value) {
  const int Even[4] = {Value, 2, 4, 6};
  const int Odd[4] = {Value, 3, 5, 7};
  const int *Picked = Value % 2 ? Odd : Even;
  // PICK: SUMMARY: CudaSanitizer: local-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  *Out = Picked[Index];
}

SCENARIO(pick) {
  int *Out = zeros(1);
  (Bug ? pickLocal<4> : pickLocal<3>)<<<1, 1>>>(Out, 1);
  EXPECT(sum(Out, 1) == 7);
}

template <int Steps> __global__ void alternateLocals(int *Out, int Value) {
  int Short[2] = {Value, Value};
  int Long[4] = {Value, Value, Value, Value};
  int *Front = Short, *Back = Long;
  int Sum = 0;
  for (int I = 0; I < Steps; ++I) {
    // ALTERNATE: SUMMARY: CudaSanitizer: local-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
    Sum += Front[I % 2 ? I : I / 2];
    int *Spare = Front;
    Front = Back;
    Back = Spare;
  }
  *Out = Sum;
}

SCENARIO(alternate) {
  int *Out = zeros(1);
  (Bug ? alternateLocals<5> : alternateLocals<4>)<<<1, 1>>>(Out, 7);
  EXPECT(sum(Out, 1) == 4 * 7);
}
