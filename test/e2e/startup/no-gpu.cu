// With no GPU the program stops and says why, though it ignores every error.
// RUN: %compile %s -o %t
// RUN: env CUDA_VISIBLE_DEVICES= sh -c '%t; echo status $?' 2>&1 | FileCheck %s
// RUN: env CUDA_VISIBLE_DEVICES= sh -c '%t allocate; echo status $?' 2>&1 \
// RUN:   | FileCheck %s

// CHECK: =={{[0-9]+}}==CudaSanitizer: fatal: no usable GPU: {{.+}}
// CHECK-NOT: finished
// CHECK: status 1{{$}}

#include <cstdio>

__global__ void mark(int *Out) {
  if (Out)
    *Out = 1;
}

int main(int Argc, char **) {
  int *Out = nullptr;
  if (Argc > 1)
    cudaMalloc(&Out, sizeof(int));
  mark<<<1, 1>>>(Out);
  puts("finished");
}
