// Stream-ordered memory may be used only where something orders the use after
// the allocation and before the free. The verdict does not depend on timing.
// RUN: %compile -O2 -fcudasan-direct-launch -c %s -o %t.o
// RUN: %compile %t.o -o %t
// RUN: %t 2>&1 | %passed
// RUN: %host-cxx %t.o %cudart -o %t.host-linked
// RUN: not %t.host-linked beforeAllocation 2>&1 | FileCheck %s --check-prefix=BEFORE-ALLOCATION
// RUN: not %t beforeAllocation 2>&1 | FileCheck %s --check-prefix=BEFORE-ALLOCATION
// RUN: not %t hostWaits 2>&1 | FileCheck %s --check-prefix=HOST-WAITS
// RUN: not %t throughLegacyStream 2>&1 | FileCheck %s --check-prefix=THROUGH-LEGACY-STREAM
// RUN: not %t givenButUnused 2>&1 | FileCheck %s --check-prefix=GIVEN-BUT-UNUSED
// RUN: not %t freedElsewhere 2>&1 | FileCheck %s --check-prefix=FREED-ELSEWHERE
// RUN: not %t freedAtHome 2>&1 | FileCheck %s --check-prefix=FREED-AT-HOME
// RUN: not %t orderedOnlyAtFirst 2>&1 | FileCheck %s --check-prefix=FREED-AT-HOME
// RUN: not %t launchedAfterFreeCall 2>&1 | FileCheck %s --check-prefix=LAUNCHED-AFTER-FREE-CALL
// RUN: not %t freedByHost 2>&1 | FileCheck %s --check-prefix=FREED-BY-HOST
// RUN: not %t setBytes 2>&1 | FileCheck %s --check-prefix=SET-BYTES
// RUN: not %t freedBeforeAllocation 2>&1 | FileCheck %s --check-prefix=FREED-BEFORE-ALLOCATION
// RUN: not %t usedAtHomeToo 2>&1 | FileCheck %s --check-prefix=BEFORE-ALLOCATION
// RUN: not %t fillWaits 2>&1 | FileCheck %s --check-prefix=BEFORE-ALLOCATION
// RUN: not %t copyWaits 2>&1 | FileCheck %s --check-prefix=BEFORE-ALLOCATION
// RUN: not %t symbolCopyWaits 2>&1 | FileCheck %s --check-prefix=BEFORE-ALLOCATION
// RUN: not %t hostCopyWaits 2>&1 | FileCheck %s --check-prefix=BEFORE-ALLOCATION
// RUN: not %t batchWaits 2>&1 | FileCheck %s --check-prefix=BEFORE-ALLOCATION
// RUN: not %t prefetchWaits 2>&1 | FileCheck %s --check-prefix=BEFORE-ALLOCATION
// RUN: not %t peerCopyOrders 2>&1 | FileCheck %s --check-prefix=BEFORE-ALLOCATION
// RUN: not %t kernelPolls 2>&1 | FileCheck %s --check-prefix=BEFORE-ALLOCATION
// RUN: not %t hostPolls 2>&1 | FileCheck %s --check-prefix=BEFORE-ALLOCATION

#include "Scenario.h"

// BEFORE-ALLOCATION: nothing orders this after the allocation
// BEFORE-ALLOCATION: allocated by cudaMallocAsync here:
// BEFORE-ALLOCATION: fill<<<(1,1,1),(32,1,1)>>> launched here:
// FREED-ELSEWHERE: nothing orders this before the free
// FREED-ELSEWHERE: freed by cudaFreeAsync here:
__global__ void fill(int *Out) {
  // BEFORE-ALLOCATION: SUMMARY: CudaSanitizer: stream-order-violation {{.*}}.cu:[[@LINE+7]]:
  // HOST-WAITS: SUMMARY: CudaSanitizer: stream-order-violation {{.*}}.cu:[[@LINE+6]]:
  // THROUGH-LEGACY-STREAM: SUMMARY: CudaSanitizer: stream-order-violation {{.*}}.cu:[[@LINE+5]]:
  // FREED-ELSEWHERE: SUMMARY: CudaSanitizer: stream-order-violation {{.*}}.cu:[[@LINE+4]]:
  // FREED-AT-HOME: SUMMARY: CudaSanitizer: stream-order-violation {{.*}}.cu:[[@LINE+3]]:
  // LAUNCHED-AFTER-FREE-CALL: SUMMARY: CudaSanitizer: stream-order-violation {{.*}}.cu:[[@LINE+2]]:
  // FREED-BY-HOST: SUMMARY: CudaSanitizer: stream-order-violation {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x] = 1;
}

__global__ void fillIf(int *Out, bool IsWanted) {
  if (IsWanted)
    // GIVEN-BUT-UNUSED: SUMMARY: CudaSanitizer: stream-order-violation {{.*}}.cu:[[@LINE+1]]:
    Out[threadIdx.x] = 1;
}

namespace {
struct TwoStreams {
  explicit TwoStreams(unsigned Flags = cudaStreamNonBlocking) {
    CUDA(cudaStreamCreateWithFlags(&Home, Flags));
    CUDA(cudaStreamCreateWithFlags(&Other, Flags));
    CUDA(cudaMallocAsync(&Out, 32 * sizeof(int), Home));
  }
  TwoStreams(const TwoStreams &) = delete;
  ~TwoStreams() { CUDA(cudaDeviceSynchronize()); }

  cudaStream_t Home = nullptr, Other = nullptr;
  int *Out = nullptr;
};
} // namespace

static void order(cudaStream_t First, cudaStream_t Second) {
  cudaEvent_t Event;
  CUDA(cudaEventCreate(&Event));
  CUDA(cudaEventRecord(Event, First));
  CUDA(cudaStreamWaitEvent(Second, Event));
}

SCENARIO(beforeAllocation) {
  TwoStreams S;
  if (!Bug)
    order(S.Home, S.Other);
  fill<<<1, 32, 0, S.Other>>>(S.Out);
}

SCENARIO(hostWaits) {
  TwoStreams S;
  CUDA(cudaStreamSynchronize(Bug ? S.Other : S.Home));
  fill<<<1, 32, 0, S.Other>>>(S.Out);
}

SCENARIO(throughLegacyStream) {
  TwoStreams S(Bug ? cudaStreamNonBlocking : cudaStreamDefault);
  fill<<<1, 32>>>(S.Out);
}

SCENARIO(givenButUnused) {
  TwoStreams S;
  fillIf<<<1, 32, 0, S.Other>>>(S.Out, Bug);
}

SCENARIO(freedElsewhere) {
  TwoStreams S;
  fill<<<1, 32, 0, S.Home>>>(S.Out);
  if (!Bug)
    order(S.Home, S.Other);
  CUDA(cudaFreeAsync(S.Out, S.Other));
}

SCENARIO(freedAtHome) {
  TwoStreams S;
  order(S.Home, S.Other);
  fill<<<1, 32, 0, S.Other>>>(S.Out);
  if (!Bug)
    order(S.Other, S.Home);
  CUDA(cudaFreeAsync(S.Out, S.Home));
}

SCENARIO(orderedOnlyAtFirst) {
  for (volatile int Round = 0; Round < 4; Round = Round + 1) {
    TwoStreams S;
    order(S.Home, S.Other);
    fill<<<1, 32, 0, S.Other>>>(S.Out);
    CUDA(cudaStreamSynchronize(Bug && Round > 0 ? S.Home : S.Other));
    CUDA(cudaFreeAsync(S.Out, S.Home));
  }
}

SCENARIO(launchedAfterFreeCall) {
  TwoStreams S;
  order(S.Home, S.Other);
  if (Bug)
    CUDA(cudaFreeAsync(S.Out, S.Home));
  fill<<<1, 32, 0, S.Other>>>(S.Out);
}

SCENARIO(freedByHost) {
  TwoStreams S;
  fill<<<1, 32, 0, S.Home>>>(S.Out);
  if (!Bug)
    CUDA(cudaStreamSynchronize(S.Home));
  CUDA(cudaFree(S.Out));
}

SCENARIO(setBytes) {
  TwoStreams S;
  // SET-BYTES: SUMMARY: CudaSanitizer: stream-order-violation {{.*}}.cu:[[@LINE+1]] in
  CUDA(cudaMemsetAsync(S.Out, 0, 4, Bug ? S.Other : S.Home));
}

SCENARIO(freedBeforeAllocation) {
  TwoStreams S;
  // FREED-BEFORE-ALLOCATION: SUMMARY: CudaSanitizer: stream-order-violation {{.*}}.cu:[[@LINE+1]] in
  CUDA(cudaFreeAsync(S.Out, Bug ? S.Other : S.Home));
}

// The launches before and after must not disturb the watch on the bad one.
SCENARIO(usedAtHomeToo) {
  TwoStreams S;
  fillIf<<<1, 32, 0, S.Home>>>(S.Out, true);
  fill<<<1, 32, 0, Bug ? S.Other : S.Home>>>(S.Out);
  fillIf<<<1, 32, 0, S.Home>>>(S.Out, true);
}

// In the next scenarios, the bug relies on a call that does not wait.

static cudaStream_t unordered() {
  cudaStream_t Stream;
  CUDA(cudaStreamCreateWithFlags(&Stream, cudaStreamNonBlocking));
  return Stream;
}

static int *pinned() {
  int *Memory;
  CUDA(cudaMallocHost(&Memory, sizeof(int)));
  *Memory = 0;
  return Memory;
}

SCENARIO(fillWaits) {
  int *Target = Bug ? zeros(1) : pinned();
  TwoStreams S(cudaStreamDefault);
  CUDA(cudaMemset(Target, 0, sizeof(int)));
  fill<<<1, 32, 0, unordered()>>>(S.Out);
}

SCENARIO(copyWaits) {
  int *Source = zeros(1), *Target = Bug ? zeros(1) : pinned();
  TwoStreams S(cudaStreamDefault);
  CUDA(cudaMemcpy(Target, Source, sizeof(int), cudaMemcpyDefault));
  fill<<<1, 32, 0, unordered()>>>(S.Out);
}

__device__ int Variable;

SCENARIO(symbolCopyWaits) {
  int *Source = zeros(1), Pageable = 0;
  TwoStreams S;
  if (Bug)
    CUDA(cudaMemcpyToSymbolAsync(Variable, Source, sizeof(int), 0,
                                 cudaMemcpyDefault, S.Home));
  else
    CUDA(cudaMemcpyFromSymbolAsync(&Pageable, Variable, sizeof(int), 0,
                                   cudaMemcpyDefault, S.Home));
  fill<<<1, 32, 0, S.Other>>>(S.Out);
}

SCENARIO(hostCopyWaits) {
  int *Source = Bug ? zeros(1) : pinned(), *Target = pinned();
  TwoStreams S;
  CUDA(cudaMemcpyAsync(Target, Source, sizeof(int), cudaMemcpyDefault, S.Home));
  fill<<<1, 32, 0, S.Other>>>(S.Out);
}

SCENARIO(batchWaits) {
  void *To[] = {zeros(1)};
  void *From[] = {zeros(1)};
  size_t Size = sizeof(int), First = 0;
  cudaMemcpyAttributes How = {};
  How.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
  TwoStreams S;
#if CUDART_VERSION >= 13000
  CUDA(cudaMemcpyBatchAsync(To, From, &Size, 1, &How, &First, 1, S.Home));
#else
  size_t Failed;
  CUDA(cudaMemcpyBatchAsync(To, From, &Size, 1, &How, &First, 1, &Failed,
                            S.Home));
#endif
  fill<<<1, 32, 0, Bug ? S.Other : S.Home>>>(S.Out);
}

SCENARIO(prefetchWaits) {
  int *Managed;
  CUDA(cudaMallocManaged(&Managed, sizeof(int)));
  TwoStreams S;
  CUDA(cudaMemPrefetchAsync(Managed, sizeof(int),
                            {cudaMemLocationTypeDevice, 0}, 0, S.Home));
  fill<<<1, 32, 0, Bug ? S.Other : S.Home>>>(S.Out);
}

SCENARIO(peerCopyOrders) {
  int *Target = zeros(1), *Source = zeros(1);
  TwoStreams S;
  if (Bug)
    CUDA(cudaMemcpyPeerAsync(Target, 0, Source, 0, sizeof(int)));
  else
    CUDA(cudaMemcpyPeer(Target, 0, S.Out, 0, sizeof(int)));
  fill<<<1, 32, 0, S.Other>>>(S.Out);
}

__global__ void raiseFlag(volatile int *Flag) { *Flag = 1; }

__global__ void awaitFlag(const volatile int *Flag) {
  while (*Flag == 0) {
  }
}

SCENARIO(kernelPolls) {
  int *Flag = zeros(1);
  TwoStreams S;
  raiseFlag<<<1, 1, 0, S.Home>>>(Flag);
  if (!Bug)
    awaitFlag<<<1, 1, 0, S.Other>>>(Flag);
  fill<<<1, 32, 0, S.Other>>>(S.Out);
}

SCENARIO(hostPolls) {
  int *Flag = Bug ? zeros(1) : pinned();
  TwoStreams S;
  raiseFlag<<<1, 1, 0, S.Home>>>(Flag);
  while (!Bug && __atomic_load_n(Flag, __ATOMIC_ACQUIRE) == 0) {
  }
  fill<<<1, 32, 0, S.Other>>>(S.Out);
}
