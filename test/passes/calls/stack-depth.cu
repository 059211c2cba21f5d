// Checks enlarge frames, so a module says if ptxas cannot size its stack.
// RUN: %kernel-ir -O0 -DCALLEE=visit %s | FileCheck %s --check-prefix=UNBOUNDED
// RUN: %kernel-ir -O0 -DCALLEE=Callback %s | FileCheck %s --check-prefix=UNBOUNDED
// RUN: %kernel-ir -O0 %s | FileCheck %s --implicit-check-not=unbounded_stack

// UNBOUNDED: @__cudasan_v{{[0-9]+}}_unbounded_stack =
// CHECK: @__cudasan_v{{[0-9]+}}_state =

#ifndef CALLEE
#define CALLEE leaf
#endif

__device__ void (*Callback)(int *);
__device__ void leaf(int *Node) { *Node = 1; }

__device__ void visit(int *Node) {
  if (*Node)
    CALLEE(Node + 1);
}
