// A direct copy gets its kernel's clusters, however the program asked for them.
// REQUIRES: gpu-device
// RUN: %compile --offload-arch=sm_90 -O2 -fcudasan-dialect=nvcc %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: env CUDASAN_OPTIONS=verbosity=1 %t 2>&1 | FileCheck %s --check-prefix=COUNT
// RUN: not %t declared 2>&1 | FileCheck %s --check-prefix=OVERFLOW
// RUN: not %t launched 2>&1 | FileCheck %s --check-prefix=OVERFLOW
// RUN: not %t set 2>&1 | FileCheck %s --check-prefix=OVERFLOW

// COUNT: [[#LAUNCHES:]] checked launches
// COUNT: [[#LAUNCHES-1]] of the launches were direct

#include "Scenario.h"

#if __CUDA_ARCH__ >= 900
#define CLUSTERS_OF(Blocks) __cluster_dims__(Blocks, 1, 1)
__device__ int clusterSize() { return __clusterSizeInBlocks(); }
#else
#define CLUSTERS_OF(Blocks)
__device__ int clusterSize() { return 0; }
#endif

__device__ void add(int *Out) {
  // OVERFLOW: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Out[blockIdx.x] += clusterSize();
}

__global__ void CLUSTERS_OF(4) addInFours(int *Out) { add(Out); }
template <int Copy> __global__ void addSize(int *Out) { add(Out); }

SCENARIO(declared) {
  int *Out = zeros(8 - Bug);
  addInFours<<<8, 1>>>(Out);
  EXPECT(sum(Out, 8) == 8 * 4);
}

// Sixteen blocks are more than a portable cluster has.
SCENARIO(launched) {
  int *Out = zeros(16 - Bug);
  CUDA(cudaFuncSetAttribute(addSize<0>,
                            cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
  cudaLaunchAttribute Clusters = {cudaLaunchAttributeClusterDimension, {}, {}};
  Clusters.val.clusterDim = {16, 1, 1};
  cudaLaunchConfig_t How = {16, 1, 0, nullptr, &Clusters, 1};
  CUDA(cudaStreamCreate(&How.stream));
  CUDA(cudaLaunchKernelEx(&How, addSize<0>, Out));

  cudaGraph_t Graph;
  cudaGraphExec_t Exec;
  CUDA(cudaStreamBeginCapture(How.stream, cudaStreamCaptureModeGlobal));
  CUDA(cudaLaunchKernelEx(&How, addSize<0>, Out));
  CUDA(cudaStreamEndCapture(How.stream, &Graph));
  CUDA(cudaGraphInstantiate(&Exec, Graph));
  for (int Replay = 0; Replay < 3; ++Replay)
    CUDA(cudaGraphLaunch(Exec, How.stream));
  EXPECT(sum(Out, 16) == 4 * 16 * 16);
}

SCENARIO(set) {
  int *Out = zeros(8 - Bug);
  CUDA(cudaFuncSetAttribute(addSize<1>, cudaFuncAttributeRequiredClusterWidth,
                            2));
  CUDA(cudaFuncSetAttribute(addSize<1>, cudaFuncAttributeRequiredClusterHeight,
                            1));
  CUDA(cudaFuncSetAttribute(addSize<1>, cudaFuncAttributeRequiredClusterDepth,
                            1));
  addSize<1><<<8, 1>>>(Out);
  EXPECT(sum(Out, 8) == 8 * 2);
}
