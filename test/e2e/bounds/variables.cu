// __device__ and __constant__ arrays have bounds, however a kernel reaches them.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t deviceArray 2>&1 | FileCheck %s --check-prefix=DEVICE-ARRAY
// RUN: not %t constantArray 2>&1 | FileCheck %s --check-prefix=CONSTANT-ARRAY
// RUN: not %t throughCall 2>&1 | FileCheck %s --check-prefix=THROUGH-CALL
// RUN: not %t symbolAddress 2>&1 | FileCheck %s --check-prefix=SYMBOL-ADDRESS

#include "Scenario.h"

__device__ int Counts[16];
__device__ int Neighbour[16];
__constant__ int Primes[4] = {2, 3, 5, 7};

__global__ void count(int *Out) {
  // DEVICE-ARRAY: WRITE of size 4 at {{.*}} by thread (16,0,0)
  // DEVICE-ARRAY: is 0 bytes after the 64-byte device variable 'Counts'
  // DEVICE-ARRAY: SUMMARY: CudaSanitizer: device-variable-overflow {{.*}}.cu:[[@LINE+1]]:
  Counts[threadIdx.x] = 1;
  __syncthreads();
  Out[threadIdx.x] = Counts[threadIdx.x / 2] + Neighbour[threadIdx.x / 2];
}

SCENARIO(deviceArray) {
  int *Out = zeros(32);
  count<<<1, 16 + Bug>>>(Out);
  EXPECT(sum(Out, 32) == 16);
}

__global__ void prime(int *Out, int Index) {
  // CONSTANT-ARRAY: READ of size 4
  // CONSTANT-ARRAY: is 0 bytes after the 16-byte constant variable 'Primes'
  // CONSTANT-ARRAY: SUMMARY: CudaSanitizer: device-variable-overflow {{.*}}.cu:[[@LINE+1]]:
  *Out = Primes[Index];
}

SCENARIO(constantArray) {
  int *Out = zeros(1);
  prime<<<1, 1>>>(Out, 3 + Bug);
  EXPECT(fetch(Out) == 7);
}

__device__ __noinline__ void store(int *Array, int Index) {
  // THROUGH-CALL: is 0 bytes after the 64-byte device variable 'Counts'
  // THROUGH-CALL: SUMMARY: CudaSanitizer: device-variable-overflow {{.*}}.cu:[[@LINE+1]]:
  Array[Index] = 9;
}

__global__ void storeToEach(int Index) {
  store(Neighbour, 0);
  store(Counts, Index);
}

SCENARIO(throughCall) {
  int Last;
  storeToEach<<<1, 1>>>(15 + Bug);
  CUDA(cudaMemcpyFromSymbol(&Last, Counts, sizeof(int), 15 * sizeof(int)));
  EXPECT(Last == 9);
}

__global__ void fill(int *Out) {
  // SYMBOL-ADDRESS: is 0 bytes after the 64-byte device variable 'Counts'
  // SYMBOL-ADDRESS: SUMMARY: CudaSanitizer: device-variable-overflow {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x] = 2;
}

SCENARIO(symbolAddress) {
  int *Address;
  CUDA(cudaGetSymbolAddress((void **)&Address, Counts));
  fill<<<1, 16 + Bug>>>(Address);
  EXPECT(sum(Address, 16) == 32);
}
