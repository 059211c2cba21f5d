// On the CPU device, plain gdb stops in a kernel, steps, and prints its values.
// RUN: %sanitize -fcudasan-device=cpu -g %s -o %t
// RUN: timeout 60 gdb -batch -nx %t -ex 'set scheduler-locking step' \
// RUN:   -ex 'tbreak scale' -ex run -ex 'print blockDim' -ex 'print gridDim' \
// RUN:   -ex 'tbreak %(line+18) if threadIdx.x == 2 && blockIdx.y == 1' \
// RUN:   -ex continue -ex 'print threadIdx' -ex 'print blockIdx' \
// RUN:   -ex next -ex 'print Mine' -ex 'print Tile' -ex 'print Offset' \
// RUN:   -ex step -ex 'backtrace 2' -ex continue | FileCheck %s

struct Vector {
  float X, Y, Z;
};

__constant__ float Offset = 0.25f;

__device__ float sum(const Vector &V) { return V.X + V.Y + V.Z; }

__global__ void scale(float *Out, float By) {
  __shared__ float Tile[4];
  Tile[threadIdx.x] = threadIdx.x * By;
  __syncthreads();
  float Own = Tile[threadIdx.x];
  Vector Mine = {Own, By, Offset};
  Out[blockIdx.y * blockDim.x + threadIdx.x] = sum(Mine);
}

// CHECK:      breakpoint 1, scale (Out=0x{{.*}}, By=1.5) at {{.*}}gdb.cu:20
// CHECK:      = {x = 4, y = 1, z = 1}
// CHECK-NEXT: = {x = 1, y = 2, z = 1}
// CHECK:      breakpoint 2, scale
// CHECK-NEXT: Vector Mine =
// CHECK-NEXT: = {x = 2, y = 0, z = 0}
// CHECK-NEXT: = {x = 0, y = 1, z = 0}
// CHECK-NEXT: = sum(Mine);
// CHECK-NEXT: = {X = 3, Y = 1.5, Z = 0.25}
// CHECK-NEXT: = {0, 1.5, 3, 4.5}
// CHECK-NEXT: = 0.25
// CHECK:      #0 sum (V=...) at {{.*}}gdb.cu:16
// CHECK-NEXT: #1 {{.*}} in scale ({{.*}}gdb.cu:24
// CHECK:      exited normally

int main() {
  float *Out;
  cudaMallocManaged(&Out, 8 * sizeof(float));
  scale<<<dim3(1, 2), 4>>>(Out, 1.5f);
  cudaDeviceSynchronize();
  return Out[6] != 4.75f;
}
