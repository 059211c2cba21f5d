// ptxas 13.0 crashes on this kernel if its context is a 64-bit product.
// RUN: %kernel-usage -O1 %s 2>&1 | FileCheck %s
// RUN: %kernel-usage -O2 %s 2>&1 | FileCheck %s

// CHECK: Compiling entry function 'wait'
// CHECK: Used {{[0-9]+}} registers
extern "C" __global__ void wait(const volatile int *Flag) {
  while (!*Flag)
    ;
}
