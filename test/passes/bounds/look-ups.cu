// Bounds are looked up once for each root pointer, however often it is used. The
// look-up is inlined, and leaves its name on a block.
// RUN: %kernel-ir -O0 %s | FileCheck %s --implicit-check-not='{{^}}__cudasan_find_bounds'
// RUN: %kernel-ir -O2 %s | FileCheck %s --implicit-check-not='{{^}}__cudasan_find_bounds'

// CHECK-LABEL: define {{.*}}oneRoot
// CHECK: {{^}}__cudasan_find_bounds
__global__ void oneRoot(int *A, int I, int J) {
  A[I] = 1;
  if (J > 0)
    reinterpret_cast<char *>(A + I)[J] = 2;
  __syncthreads();
  A[J] = 3;
}

// CHECK-LABEL: define {{.*}}twoRoots
// CHECK-COUNT-2: {{^}}__cudasan_find_bounds
__global__ void twoRoots(int *A, int *B, int *Unused, int I) {
  A[I] = B[I];
  (I % 2 ? A : B)[threadIdx.x] = Unused != nullptr;
}

// CHECK-LABEL: define {{.*}}steppedInALoop
// CHECK: {{^}}__cudasan_find_bounds
__global__ void steppedInALoop(int *A) {
  for (int *P = A; *P; P += *P)
    P[1] = 0;
}

// CHECK-LABEL: define {{.*}}loadedRoot
// CHECK-COUNT-2: {{^}}__cudasan_find_bounds
__global__ void loadedRoot(int **Rows, int I, int J) {
  int *Row = Rows[I];
  Row[I] = Row[J];
}

__device__ int Table[8];

// CHECK-LABEL: define {{.*}}knownBounds
// CHECK: call void @__cudasan_check(
// CHECK-LABEL: define {{.*}}@__cudasan_check(
__global__ void knownBounds(int I) {
  __shared__ int Tile[8];
  Tile[I] = I;
  __syncthreads();
  Table[I] = Tile[threadIdx.x];
}
