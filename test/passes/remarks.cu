// -Rpass-missed=cudasan lists and counts the accesses that have no check.
// RUN: %kernel-remarks -O0 -fgpu-rdc -Rpass-missed=cudasan %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=remark:
// RUN: %kernel-remarks -O2 -fgpu-rdc -Rpass-missed=cudasan %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=remark:
// RUN: %kernel-remarks -O2 -fgpu-rdc %s 2>&1 | count 0

extern __device__ int Unsized[];
extern __device__ int Sized[8];

__global__ void hidden(int *P, int I) {
  // CHECK: remarks.cu:[[@LINE+1]]:{{[0-9]+}}: remark: access not checked: inline PTX
  asm volatile("st.u32 [%0], 1;" ::"l"(P) : "memory");
  // CHECK: remarks.cu:[[@LINE+1]]:{{[0-9]+}}: remark: access not checked: an extern array of unknown size
  Unsized[I] = 1;
  __shared__ long Barrier;
  // CHECK: remarks.cu:[[@LINE+1]]:{{[0-9]+}}: remark: access not checked: llvm.nvvm.mbarrier.init
  __nvvm_mbarrier_init(&Barrier, 1);
}
// CHECK: remark: hidden(int*, int): 3 not checked

__global__ void visible(int *P, int I) {
  asm volatile("mov.u32 %0, %%laneid;" : "=r"(P[I]));
  Sized[I] = 1;
  __syncthreads();
}
