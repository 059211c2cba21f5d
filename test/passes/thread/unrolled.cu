// In a very large function, only the first and last copies of an unrolled
// access are recorded.
// RUN: %kernel-ir -O2 -fno-sanitize=all -fsanitize=cuda-race %s | FileCheck %s

template <int Copies> __global__ void fill(int *Out) {
#pragma unroll
  for (int I = 0; I < Copies; ++I)
    Out[I * 1024 + threadIdx.x] = I;
}

// CHECK-LABEL: define {{.*}}fillILi100E
// CHECK-COUNT-100: call void @__cudasan_note_write
template __global__ void fill<100>(int *);

// CHECK-LABEL: define {{.*}}fillILi1100E
// CHECK-COUNT-64: call void @__cudasan_note_write
// CHECK-NOT: call void @__cudasan_note_write
template __global__ void fill<1100>(int *);
