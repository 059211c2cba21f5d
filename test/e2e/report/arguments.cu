// A report shows the kernel's arguments, and the index of the access.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t scalars 2>&1 | FileCheck %s --check-prefix=SCALARS
// RUN: not %t fields 2>&1 | FileCheck %s --check-prefix=FIELDS
// RUN: not %t closure 2>&1 | FileCheck %s --check-prefix=CLOSURE
// RUN: not %t freed 2>&1 | FileCheck %s --check-prefix=FREED
// RUN: not %t tile 2>&1 | FileCheck %s --check-prefix=TILE
// RUN: not %t dynamic 2>&1 | FileCheck %s --check-prefix=DYNAMIC
// RUN: not %t aliased 2>&1 | FileCheck %s --check-prefix=ALIASED
// RUN: not %t queued 2>&1 | FileCheck %s --check-prefix=QUEUED

#include "Scenario.h"

#include <cuda_fp16.h>

enum class Mode : signed char { Fast = -1, Exact };

namespace blas {
template <class T>
__global__ void mix(T *__restrict__ Out, int Index, float Scale, double Bias,
                    __half Small, Mode How, bool Flag, char Letter,
                    const void *Raw, size_t, const char *None) {
  Out[Index] = T(Scale + Bias) + (Raw == None) + Flag + (Letter == 'y') +
               int(How) + int(Small);
}
} // namespace blas

// SCALARS:      the kernel's arguments were:
// SCALARS-NEXT: int *Out = 0x{{.*}}: at element 2 of 8 elements, from cudaMalloc at {{.*}}Scenario.h:
// SCALARS-NEXT: int Index = 6
// SCALARS-NEXT: float Scale = 0.1{{$}}
// SCALARS-NEXT: double Bias = 1e-300
// SCALARS-NEXT: __half Small = 2.5
// SCALARS-NEXT: Mode How = Fast
// SCALARS-NEXT: bool Flag = true
// SCALARS-NEXT: char Letter = 120 'x'
// SCALARS-NEXT: const void *Raw = 0x{{.*}}: 32 bytes, from cudaMalloc
// SCALARS-NEXT: size_t #10 = 18446744073709551615
// SCALARS-NEXT: const char *None = nullptr
// SCALARS-NEXT: the access is to Out[6]; the valid indices are [-2] to [5]
// SCALARS-NEXT: SUMMARY:
SCENARIO(scalars) {
  int *Out = zeros(8);
  blas::mix<<<1, 1>>>(Out + 2, 5 + Bug, 0.1f, 1e-300, 2.5f, Mode::Fast, true,
                      'x', Out, -1, nullptr);
  EXPECT(sum(Out, 8) == 2);
}

struct Particle {
  int X, Y, Z;
};
struct Shape {
  int2 Size;
};
struct Grid : Shape {
  Particle *Cells;
  int Low : 3;
  unsigned High : 9;
  short Weights[10];
};

extern "C" __global__ void nudge(Grid G) { G.Cells[G.Size.y].Y = G.Low; }

// FIELDS:      Grid G:
// FIELDS-NEXT:   int G.Size.x = -7
// FIELDS-NEXT:   int G.Size.y = 4
// FIELDS-NEXT:   Particle *G.Cells = 0x{{.*}}: 4 elements, from cudaMalloc
// FIELDS-NEXT:   int G.Low = -2
// FIELDS-NEXT:   unsigned int G.High = 300
// FIELDS-NEXT:   short[10] G.Weights = {1, -2, 0, 0, 0, 0, 0, 0, <2 more dropped>}
// FIELDS-NEXT: the access is to G.Cells[4]; the valid indices are [0] to [3]
SCENARIO(fields) {
  int *Cells = zeros(12);
  nudge<<<1, 1>>>(
      {{{-7, 3 + Bug}}, reinterpret_cast<Particle *>(Cells), -2, 300, {1, -2}});
  EXPECT(sum(Cells, 12) == -2);
}

template <class Body> __global__ void apply(Body Run) { Run(); }

// CLOSURE:      (lambda) Run:
// CLOSURE-NEXT:   int *Run.Out = 0x{{.*}}: 4 elements
// CLOSURE-NEXT:   int Run.Index = 4
// CLOSURE-NEXT: the access is to Run.Out[4]
SCENARIO(closure) {
  int *Out = zeros(4);
  int Index = 3 + Bug;
  apply<<<1, 1>>>([Out, Index] __device__ { Out[Index] = 1; });
  EXPECT(sum(Out, 4) == 1);
}

static __global__ void touch(int *Old) { Old[1] = 1; }

// FREED: int *Old = 0x{{.*}}: 2 elements, from cudaMalloc at {{.*}}, freed by cudaFree at {{.*}}arguments.cu:[[@LINE+5]]
// FREED-NEXT: the access is to Old[1]{{$}}
SCENARIO(freed) {
  int *Old = zeros(2);
  if (Bug)
    CUDA(cudaFree(Old));
  touch<<<1, 1>>>(Old);
  CUDA(cudaDeviceSynchronize());
}

__global__ void stage(int *Out, int Row) {
  __shared__ int Tile[4][5];
  Tile[Row][threadIdx.x] = 1;
  __syncthreads();
  *Out = Tile[3][threadIdx.x];
}

// TILE: shared variable 'Tile' [
// TILE: the access is to Tile[4][0]; the valid indices are [0][0] to [3][4]
SCENARIO(tile) {
  int *Out = zeros(1);
  stage<<<1, 1>>>(Out, 3 + Bug);
  EXPECT(fetch(Out) == 1);
}

__global__ void spill(int Index) {
  extern __shared__ int3 Points[];
  Points[Index].y = 1;
}

// DYNAMIC: 24-byte dynamic shared memory [{{.*}}){{$}}
// DYNAMIC: the access is to Points[2]; the valid indices are [0] to [1]
SCENARIO(dynamic) {
  spill<<<1, 1, 2 * sizeof(int3)>>>(1 + Bug);
  CUDA(cudaDeviceSynchronize());
}

__device__ int *Hidden;
__global__ void bypass(const int *Other, int Index) { Hidden[Index] = *Other; }

// ALIASED: the address is that of Other[3]; the valid indices are [-1] to [2]
SCENARIO(aliased) {
  int *Out = zeros(4);
  CUDA(cudaMemcpyToSymbol(Hidden, &Out, sizeof(int *)));
  bypass<<<1, 1>>>(Out + 1, 3 + Bug);
  EXPECT(sum(Out, 4) == 0);
}

__global__ void step(int *Out, int3 At) { Out[At.x] = At.y; }

// The thread cannot say which of two such launches it belongs to.
// QUEUED:      int At.x = 0 or 4
// QUEUED-NEXT: int At.y = 9{{$}}
SCENARIO(queued) {
  int *Out = zeros(4);
  step<<<1, 1>>>(Out, {0, 9, 0});
  step<<<1, 1>>>(Out, {3 + Bug, 9, 0});
  EXPECT(sum(Out, 4) == 18);
}
