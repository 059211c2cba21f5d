// Of two locals that a branch chooses between, only the chosen one is read.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t unwritten 2>&1 | FileCheck %s --check-prefix=UNWRITTEN
// RUN: not %t expired 2>&1 | FileCheck %s --check-prefix=EXPIRED

#include "Scenario.h"

struct Entry {
  int Key, Value;
};

static __device__ Entry greater(const Entry &X, const Entry &Y) {
  if (Y.Value > X.Value || (X.Value == Y.Value && Y.Key < X.Key))
    return Y;
  return X;
}

// UNWRITTEN: SUMMARY: CudaSanitizer: uninitialized-read
__global__ void chooseKeyless(int *Out, const int *Keys, int Value) {
  const Entry Whole = {Keys[0], 5}, Keyless = {Keys[1], Value};
  Out[greater(Whole, Keyless).Key] = 1;
}

SCENARIO(unwritten) {
  int *Out = zeros(1), *Keys;
  CUDA(cudaMalloc(&Keys, 2 * sizeof(int)));
  CUDA(cudaMemset(Keys, 0, sizeof(int)));
  chooseKeyless<<<1, 1>>>(Out, Keys, Bug ? 6 : 4);
  EXPECT(fetch(Out) == 1);
}

__global__ void chooseInner(int *Out, int Value) {
  const Entry Outer = {1, 5};
  const Entry *Chosen = &Outer;
  if (Value > Outer.Value) {
    const Entry Inner = {2, Value};
    Out[1] = Inner.Value;
    Chosen = &Inner;
  }
  // EXPIRED: SUMMARY: CudaSanitizer: {{.*}}use-after-scope {{.*}}.cu:[[@LINE+1]]:
  Out[0] = Chosen->Key;
}

SCENARIO(expired) {
  int *Out = zeros(2);
  chooseInner<<<1, 1>>>(Out, Bug ? 6 : 4);
  EXPECT(fetch(Out) == 1);
}
