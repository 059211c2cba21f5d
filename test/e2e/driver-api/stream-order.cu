// The driver's streams, events and waits order the uses of stream-ordered
// memory.
// RUN: %compile -O2 %s -lcuda -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t streamWaits 2>&1 | FileCheck %s --check-prefixes=FILL,EARLY
// RUN: not %t hostWaitsForStream 2>&1 | FileCheck %s --check-prefixes=FILL,EARLY
// RUN: not %t hostWaitsForEvent 2>&1 | FileCheck %s --check-prefixes=FILL,EARLY
// RUN: not %t hostWaitsForContext 2>&1 | FileCheck %s --check-prefixes=FILL,EARLY
// RUN: not %t mixedApis 2>&1 | FileCheck %s --check-prefixes=FILL,EARLY
// RUN: not %t freedElsewhere 2>&1 | FileCheck %s --check-prefixes=FILL,LATE
// RUN: not %t setWords 2>&1 | FileCheck %s --check-prefix=SET-WORDS

#include "Inputs/Driver.h"

// EARLY: nothing orders this after the allocation
// EARLY: allocated by cuMemAllocAsync here:
// LATE: nothing orders this before the free
// LATE: freed by cuMemFreeAsync here:
__global__ void fill(int *Out) {
  // FILL: SUMMARY: CudaSanitizer: stream-order-violation {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x] = 1;
}

namespace {
struct TwoStreams {
  TwoStreams() { DRIVER(cuMemAllocAsync(&Out, 32 * sizeof(int), Home)); }
  TwoStreams(const TwoStreams &) = delete;
  ~TwoStreams() {
    DRIVER(cuCtxSynchronize());
    DRIVER(cuStreamDestroy(Home));
    DRIVER(cuStreamDestroy(Other));
  }

  void fillInOther() const {
    launch(Fill, 32, Out, Other);
    EXPECT(sum(ints(Out), 32) == 32);
  }

  CUstream Home = makeStream(), Other = makeStream();
  CUfunction Fill = functionOf(fill);
  CUdeviceptr Out = 0;
};
} // namespace

static CUevent record(CUstream Stream) {
  CUevent Event;
  DRIVER(cuEventCreate(&Event, CU_EVENT_DISABLE_TIMING));
  DRIVER(cuEventRecord(Event, Stream));
  return Event;
}

SCENARIO(streamWaits) {
  const TwoStreams S;
  DRIVER(cuStreamWaitEvent(S.Other, record(Bug ? S.Other : S.Home), 0));
  S.fillInOther();
}

SCENARIO(hostWaitsForStream) {
  const TwoStreams S;
  DRIVER(cuStreamSynchronize(Bug ? S.Other : S.Home));
  S.fillInOther();
}

SCENARIO(hostWaitsForEvent) {
  const TwoStreams S;
  DRIVER(cuEventSynchronize(record(Bug ? S.Other : S.Home)));
  S.fillInOther();
}

SCENARIO(hostWaitsForContext) {
  const TwoStreams S;
  if (!Bug)
    DRIVER(cuCtxSynchronize());
  S.fillInOther();
}

SCENARIO(mixedApis) {
  const TwoStreams S;
  CUDA(cudaStreamWaitEvent(S.Other, record(Bug ? S.Other : S.Home)));
  fill<<<1, 32, 0, S.Other>>>(ints(S.Out));
  EXPECT(sum(ints(S.Out), 32) == 32);
}

SCENARIO(freedElsewhere) {
  const TwoStreams S;
  launch(S.Fill, 32, S.Out, S.Home);
  if (!Bug)
    DRIVER(cuStreamWaitEvent(S.Other, record(S.Home), 0));
  DRIVER(cuMemFreeAsync(S.Out, S.Other));
}

SCENARIO(setWords) {
  const TwoStreams S;
  // SET-WORDS: SUMMARY: CudaSanitizer: stream-order-violation {{.*}}.cu:[[@LINE+1]] in
  DRIVER(cuMemsetD32Async(S.Out, 1, 32, Bug ? S.Other : S.Home));
  EXPECT(sum(ints(S.Out), 32) == 32);
}
