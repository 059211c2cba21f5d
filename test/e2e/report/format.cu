// The whole report, line by line and space by space.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t bug 2>&1 | FileCheck %s \
// RUN:   --match-full-lines --strict-whitespace --implicit-check-not='{{.}}'

#include <cstdio>

//      CHECK:=={{[0-9]+}}==ERROR: CudaSanitizer: global-buffer-overflow
// CHECK-NEXT:WRITE of size 4 at 0x[[#%x,END:]] by thread (32,0,0) of block (0,0,0)
// CHECK-NEXT:    #0 put(int*, int) {{.*}}format.cu:[[#PUT:@LINE+1]]:47
__device__ void put(int *Out, int I) { Out[I] = 1; }

__global__ void fill(int *Out) {
  // CHECK-NEXT:    #1 fill(int*) {{.*}}format.cu:[[#@LINE+1]]:3
  put(Out, threadIdx.x);
}

// CHECK-NEXT:    [[#PUT]] | __device__ void put(int *Out, int I) { Out[I] = 1; }
// CHECK-NEXT:0x[[#END]] is 0 bytes after the 128-byte region [0x[[#END-128]],0x[[#END]]): element 32 of 32

int main(int Argc, char **) {
  int *Out, Last = 0;
  // CHECK-NEXT:allocated by cudaMalloc here:
  // CHECK-NEXT:    #0 main {{.*}}format.cu:[[#@LINE+1]]
  cudaMalloc(&Out, 32 * sizeof(int));
  // CHECK-NEXT:fill<<<(1,1,1),(33,1,1)>>> launched here:
  // CHECK-NEXT:    #0 main {{.*}}format.cu:[[#@LINE+1]]
  fill<<<1, 31 + Argc>>>(Out);
  cudaMemcpy(&Last, Out + 31, sizeof(int), cudaMemcpyDeviceToHost);
  puts(Last == 1 ? "passed" : "wrong result");
}

// CHECK-NEXT:the kernel's arguments were:
// CHECK-NEXT:    int *Out = 0x[[#END-128]]: 32 elements, from cudaMalloc at {{.*}}format.cu:26
// CHECK-NEXT:the access is to Out[32]; the valid indices are [0] to [31]
// CHECK-NEXT:SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}format.cu:[[#PUT]]:47 in put(int*, int)
