// PTX with no lowering stops the CPU device once it is reached, and no sooner.
// REQUIRES: cpu-device
// RUN: %compile %level %s -o %t
// RUN: %t 0 | FileCheck %s --check-prefix=NONE
// RUN: not %t 1 2>&1 | FileCheck %s --check-prefix=OPCODE
// RUN: not %t 2 2>&1 | FileCheck %s --check-prefix=MODIFIER
// RUN: not %t 3 2>&1 | FileCheck %s --check-prefix=SELECTOR
// RUN: not %t 4 2>&1 | FileCheck %s --check-prefix=SYNTAX
// RUN: not %t 5 2>&1 | FileCheck %s --check-prefix=GUARDED

#include <stdio.h>

__global__ void reach(int Case) {
  int X = Case;
  if (Case == 1)
    // OPCODE: fatal: {{.*}} inline PTX movmatrix.sync.aligned.m8n8.trans.b16 at {{.*}}unsupported-ptx.cu:[[@LINE+1]]
    asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(X));
  if (Case == 2)
    // MODIFIER: fatal: {{.*}} inline PTX vadd.s32.s32.s32.min at
    asm volatile("vadd.s32.s32.s32.min %0, %0, %0, %0;" : "+r"(X));
  if (Case == 3)
    // SELECTOR: fatal: {{.*}} inline PTX vadd.s32.s32.s32 at
    asm volatile("vadd.s32.s32.s32 %0, %0.b1, %0;" : "+r"(X));
  if (Case == 4)
    // SYNTAX: fatal: {{.*}} inline PTX (add.s32: expected ';') at
    asm volatile("add.s32 %0, %0, 4 / 2;" : "+r"(X));
  // GUARDED: fatal: {{.*}} inline PTX brkpt at
  asm volatile("{ .reg .pred p; setp.eq.s32 p, %0, 5; @p brkpt;"
               "add.s32 %0, %0, 7; }"
               : "+r"(X));
  // NONE: result 7
  printf("result %d\n", X);
}

int main(int, char **Arguments) {
  reach<<<1, 1>>>(Arguments[1][0] - '0');
  return cudaDeviceSynchronize();
}
