// NVTX's permissions for one device, and for its peers' memory.
// REQUIRES: cpu-device, nvtx-memory
// RUN: %compile -O2 %s -o %t
// RUN: env CUDASAN_CPU_DEVICES=2 %t 2>&1 | %passed
// RUN: env CUDASAN_CPU_DEVICES=2 not %t deviceWide 2>&1 | FileCheck %s
// RUN: env CUDASAN_CPU_DEVICES=2 not %t peer 2>&1 | FileCheck %s

#include "Inputs/Nvtx.h"

__global__ void copy(const int *In, int *Out) {
  // CHECK: SUMMARY: CudaSanitizer: permission-violation {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x] = In[threadIdx.x];
}

static nvtxMemPermissionsHandle_t permissionsOf(int Device) {
  return nvtxMemCudaGetDeviceWidePermissions(Arena::domain(), Device);
}

SCENARIO(deviceWide) {
  int *Out = zeros(4);
  Arena::permit(Out, NVTX_MEM_PERMISSIONS_REGION_FLAGS_READ,
                permissionsOf(Bug ? 0 : 1));
  copy<<<1, 4>>>(iota(4), Out);
  EXPECT(sum(Out, 4) == triangle(4));
}

SCENARIO(peer) {
  CUDA(cudaSetDevice(1));
  int *Remote = iota(4);
  CUDA(cudaSetDevice(0));
  CUDA(cudaDeviceEnablePeerAccess(1, 0));
  int *Local = zeros(4);
  nvtxMemCudaSetPeerAccess(Arena::domain(), permissionsOf(0),
                           NVTX_MEM_CUDA_PEER_ALL_DEVICES,
                           NVTX_MEM_PERMISSIONS_REGION_FLAGS_READ);
  copy<<<1, 4>>>(Remote, Local);
  if (!Bug)
    nvtxMemPermissionsReset(Arena::domain(), permissionsOf(0));
  copy<<<1, 4>>>(Local, Remote);
  EXPECT(sum(Remote, 4) == triangle(4));
}
