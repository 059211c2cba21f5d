// -Rpass-missed=cudasan lists and counts the accesses that have no check.
// DEFINE: %{remarks} = %kernel-remarks -Xclang -target-cpu -Xclang sm_100a
// RUN: %{remarks} -O0 -fgpu-rdc -Rpass-missed=cudasan %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=remark:
// RUN: %{remarks} -O2 -fgpu-rdc -Rpass-missed=cudasan %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=remark:
// RUN: %{remarks} -O2 -fgpu-rdc %s 2>&1 | count 0

extern __device__ int Unsized[];
extern __device__ int Sized[8];

__device__ void
storeTensor(__attribute__((address_space(3))) void *, void *, int, int, int,
            int, int, long,
            bool) asm("llvm.nvvm.cp.async.bulk.tensor.s2g.tile.scatter4.2d");

__global__ void hidden(int *P, int I) {
  asm volatile(".reg .pred p; setp.ne.u32 p, %0, 0;" ::"r"(I));
  // CHECK: remarks.cu:[[@LINE+1]]:{{[0-9]+}}: remark: access not checked: inline PTX
  asm volatile("@p st.u32 [%0], 1;" ::"l"(P) : "memory");
  // CHECK: remarks.cu:[[@LINE+1]]:{{[0-9]+}}: remark: access not checked: an extern array of unknown size
  Unsized[I] = 1;
  // CHECK: remarks.cu:[[@LINE+1]]:{{[0-9]+}}: remark: access not checked: llvm.nvvm.cp.async.bulk.tensor.s2g.tile.scatter4.2d
  storeTensor(nullptr, P, I, 0, 1, 2, 3, 0, false);
}
// CHECK: remark: hidden(int*, int): 3 not checked

__global__ void visible(int *P, int I) {
  asm volatile("mov.u32 %0, %%laneid;" : "=r"(P[I]));
  Sized[I] = 1;
  __syncthreads();
}
