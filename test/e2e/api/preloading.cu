// A launch of a kernel that the program has preloaded waits for no other
// kernel, though the runtime has a copy to load or a limit to raise. Only a
// process's first such launch shows it, so each scenario also runs alone.
// REQUIRES: gpu-device
// RUN: %compile -O2 %s %S/Inputs/Setters.cu -o %t
// RUN: %t 2>&1 | %passed
// RUN: %t recursion 2>&1 | %passed
// RUN: %t limitSetAfterwards 2>&1 | %passed
// RUN: %t largeFrame 2>&1 | %passed
// RUN: env CUDA_MODULE_LOADING=EAGER %t notPreloaded 2>&1 | %passed

#include "Scenario.h"
#include <cuda.h>

using Setter = void (*)(int *);

// Giving up after a few seconds turns a deadlock into a failure.
__global__ void await(const volatile int *Flag, int *GaveUp) {
  const long long Deadline = clock64() + 4'000'000'000;
  while (*Flag == 0)
    if (clock64() > Deadline) {
      *GaveUp = 1;
      return;
    }
}

template <int Value> __global__ void set(int *Flag) { atomicExch(Flag, Value); }

// Checks take its frame past the default limit.
__global__ void setFromTable(int *Flag) {
  volatile int Table[250];
  for (int I = 0; I < 250; ++I)
    Table[I] = I + 1;
  atomicExch(Flag, Table[*Flag]);
}

__global__ void setAfterRecursion(int *Flag);

template <class Function> static void handOver(Setter Set, Function Preload) {
  int *Flag = zeros(1), *GaveUp = zeros(1);
  cudaStream_t Waiting, Setting;
  CUDA(cudaStreamCreateWithFlags(&Waiting, cudaStreamNonBlocking));
  CUDA(cudaStreamCreateWithFlags(&Setting, cudaStreamNonBlocking));
  Preload(Set);
  await<<<1, 1, 0, Waiting>>>(Flag, GaveUp);
  Set<<<1, 1, 0, Setting>>>(Flag);
  EXPECT(fetch(GaveUp) == 0);
}

static void getAttributes(Setter Set) {
  cudaFuncAttributes Attributes;
  CUDA(cudaFuncGetAttributes(&Attributes, Set));
}

SCENARIO(attributes) { handOver(set<1>, getAttributes); }

SCENARIO(setAttribute) {
  handOver(set<2>, [](Setter Set) {
    CUDA(cudaFuncSetAttribute(Set, cudaFuncAttributeMaxDynamicSharedMemorySize,
                              1024));
  });
}

SCENARIO(occupancy) {
  handOver(set<3>, [](Setter Set) {
    int Blocks;
    CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&Blocks, Set, 1, 0));
  });
}

SCENARIO(cacheConfig) {
  handOver(set<4>, [](Setter Set) {
    CUDA(cudaFuncSetCacheConfig(Set, cudaFuncCachePreferL1));
  });
}

SCENARIO(bySymbol) {
  handOver(set<5>, [](Setter Set) {
    cudaFunction_t Function;
    CUDA(cudaGetFuncBySymbol(&Function, (const void *)Set));
  });
}

SCENARIO(earlierLaunch) {
  handOver(set<6>, [](Setter Set) { Set<<<1, 1>>>(zeros(1)); });
}

// The runtime does not see this load, so the kernel runs in place of its copy.
SCENARIO(byDriver) {
  handOver(set<8>, [](Setter Set) {
    decltype(&cuKernelGetFunction) Load;
    CUDA(cudaGetDriverEntryPointByVersion("cuKernelGetFunction", (void **)&Load,
                                          12000, 0));
    cudaKernel_t Kernel;
    CUfunction Function;
    CUDA(cudaGetKernel(&Kernel, Set));
    EXPECT(Load(&Function, Kernel) == CUDA_SUCCESS);
  });
}

SCENARIO(largeFrame) { handOver(setFromTable, getAttributes); }

SCENARIO(recursion) { handOver(setAfterRecursion, getAttributes); }

SCENARIO(limitSetAfterwards) {
  handOver(setAfterRecursion, [](Setter Set) {
    getAttributes(Set);
    CUDA(cudaDeviceSetLimit(cudaLimitStackSize, 2048));
  });
}

// For eager loading. Otherwise CUDA's own load would wait.
SCENARIO(notPreloaded) {
  if (getenv("CUDA_MODULE_LOADING"))
    handOver(set<7>, [](Setter) {});
}
