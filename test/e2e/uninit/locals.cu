// Locals start unwritten, even those that the optimizer would fold away.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t array 2>&1 | FileCheck %s --check-prefix=ARRAY
// RUN: not %t scalar 2>&1 | FileCheck %s --check-prefix=SCALAR
// RUN: not %t accumulator 2>&1 | FileCheck %s --check-prefix=ACCUMULATOR
// RUN: not %t folded 2>&1 | FileCheck %s --check-prefix=FOLDED
// RUN: not %t flag 2>&1 | FileCheck %s --check-prefix=FLAG
// RUN: not %t scalarAgain 2>&1 | FileCheck %s --check-prefix=SCALAR-AGAIN
// RUN: not %t arrayAgain 2>&1 | FileCheck %s --check-prefix=ARRAY-AGAIN
// RUN: not %t outParameter 2>&1 | FileCheck %s --check-prefix=OUT-PARAMETER
// RUN: not %t member 2>&1 | FileCheck %s --check-prefix=MEMBER

#include "Inputs/Memory.h"

static void run(void (*Kernel)(int *, int), int Argument, int Expected) {
  int *Out = zeros(1);
  Kernel<<<1, 1>>>(Out, Argument);
  EXPECT(fetch(Out) == Expected);
}

__global__ void indexArray(int *Out, int Written) {
  int Squares[8];
  for (int I = 0; I < Written; ++I)
    Squares[I] = I * I;
  // ARRAY: is 28 bytes inside the 32-byte local variable 'Squares'
  // ARRAY-NEXT: 4 of its 32 bytes are unwritten
  // ARRAY: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  *Out = Squares[threadIdx.x + 7] + 1;
}

SCENARIO(array) { run(indexArray, 8 - Bug, 50); }

// The optimizer would take the unset value to be 5.
__global__ void setOnOnePath(int *Out, int Sets) {
  int Value;
  if (Sets)
    Value = 5;
  // SCALAR: READ of size 4
  // SCALAR: local variable 'Value'
  // SCALAR: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  *Out = Value;
}

SCENARIO(scalar) { run(setOnOnePath, !Bug, 5); }

template <bool Clears> __global__ void addUp(int *Out, int Count) {
  float Total;
  if (Clears)
    Total = 0;
  for (int I = 0; I < Count; ++I)
    // ACCUMULATOR: local variable 'Total'
    // ACCUMULATOR: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
    Total += I;
  *Out = Total;
}

SCENARIO(accumulator) { run(Bug ? addUp<false> : addUp<true>, 8, triangle(8)); }

template <int Index> __global__ void readConstantIndex(int *Out, int Value) {
  int Values[4];
  Values[0] = Value;
  // FOLDED: is 8 bytes inside the 16-byte local variable 'Values'
  // FOLDED: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  *Out = Values[Index] + 1;
}

SCENARIO(folded) {
  run(Bug ? readConstantIndex<2> : readConstantIndex<0>, 3, 4);
}

__global__ void testFlag(int *Out, int Sets) {
  bool Found;
  if (Sets)
    Found = true;
  // FLAG: READ of size 1
  // FLAG: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  if (Found)
    *Out = 1;
}

SCENARIO(flag) { run(testFlag, !Bug, 1); }

// Earlier trips leave their values in the same place.
__global__ void scalarInLoop(int *Out, int Sets) {
  for (int Trip = 0; Trip < 3; ++Trip) {
    int Step;
    if (Trip < Sets)
      Step = 2;
    // SCALAR-AGAIN: local variable 'Step'
    // SCALAR-AGAIN: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
    *Out += Step;
  }
}

SCENARIO(scalarAgain) { run(scalarInLoop, 3 - Bug, 6); }

__global__ void arrayInLoop(int *Out, int Sets) {
  for (int Trip = 0; Trip < 3; ++Trip) {
    int Steps[4];
    if (Trip < Sets)
      Steps[threadIdx.x] = 2;
    // ARRAY-AGAIN: local variable 'Steps'
    // ARRAY-AGAIN: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
    *Out += Steps[threadIdx.y];
  }
}

SCENARIO(arrayAgain) { run(arrayInLoop, 3 - Bug, 6); }

__device__ __noinline__ void maybeSet(int *Result, bool Sets) {
  if (Sets)
    *Result = 4;
}

__global__ void trustCallee(int *Out, int Sets) {
  int Result;
  maybeSet(&Result, Sets);
  // OUT-PARAMETER: local variable 'Result'
  // OUT-PARAMETER: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  *Out = Result + 1;
}

SCENARIO(outParameter) { run(trustCallee, !Bug, 5); }

struct Padded {
  char Tag;
  int First, Second;
};

__device__ __noinline__ Padded make(bool SetsSecond) {
  Padded Made;
  Made.Tag = 1;
  Made.First = 2;
  if (SetsSecond)
    Made.Second = 3;
  return Made;
}

__device__ __noinline__ int addMembers(Padded P, bool All) {
  return P.Tag + P.First + (All ? P.Second : 0);
}

// Passing a struct around reads neither its padding nor its members.
// MEMBER: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}locals.cu:
__global__ void passStruct(int *Out, int UsesSecond) {
  Padded Copy = make(threadIdx.x != 0);
  *Out = addMembers(Copy, UsesSecond);
}

SCENARIO(member) { run(passStruct, Bug, 3); }
