// A copy or fill by the host that runs past an allocation is reported at the
// call.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t copyIn 2>&1 | FileCheck %s --check-prefix=COPY-IN
// RUN: not %t copyOut 2>&1 | FileCheck %s --check-prefix=COPY-OUT
// RUN: not %t copyAsync 2>&1 | FileCheck %s --check-prefix=COPY-ASYNC
// RUN: not %t setBytes 2>&1 | FileCheck %s --check-prefix=SET-BYTES
// RUN: not %t setAsync 2>&1 | FileCheck %s --check-prefix=SET-ASYNC

#include "Scenario.h"

__global__ void increment(int *Data) { ++Data[threadIdx.x]; }

static int sumIncremented(int *Data) {
  increment<<<1, 8>>>(Data);
  return sum(Data, 8);
}

SCENARIO(copyIn) {
  int Host[9] = {5}, *Device = iota(8);
  // COPY-IN: the 32-byte region
  // COPY-IN: SUMMARY: CudaSanitizer: api-out-of-bounds {{.*}}.cu:[[@LINE+1]] in copyIn(bool)
  CUDA(cudaMemcpy(Device, Host, 32 + Bug, cudaMemcpyHostToDevice));
  EXPECT(sumIncremented(Device) == 5 + 8);
}

SCENARIO(copyOut) {
  int Host[4], *Device = iota(8);
  // COPY-OUT: the 32-byte region
  // COPY-OUT: SUMMARY: CudaSanitizer: api-out-of-bounds {{.*}}.cu:[[@LINE+1]] in copyOut(bool)
  CUDA(cudaMemcpy(Host, Device + 4 + Bug, 16, cudaMemcpyDeviceToHost));
  EXPECT(Host[3] == 7);
}

SCENARIO(copyAsync) {
  int *To = zeros(8), *From = iota(16);
  // COPY-ASYNC: the 32-byte region
  // COPY-ASYNC: SUMMARY: CudaSanitizer: api-out-of-bounds {{.*}}.cu:[[@LINE+1]] in copyAsync(bool)
  CUDA(cudaMemcpyAsync(To, From, 32 + Bug, cudaMemcpyDefault));
  EXPECT(sumIncremented(To) == triangle(8) + 8);
}

SCENARIO(setBytes) {
  int *Device = iota(8);
  // SET-BYTES: the 32-byte region
  // SET-BYTES: SUMMARY: CudaSanitizer: api-out-of-bounds {{.*}}.cu:[[@LINE+1]] in setBytes(bool)
  CUDA(cudaMemset(Device, 0, 32 + Bug));
  EXPECT(sumIncremented(Device) == 8);
}

SCENARIO(setAsync) {
  int *Device = iota(8);
  // SET-ASYNC: the 32-byte region
  // SET-ASYNC: SUMMARY: CudaSanitizer: api-out-of-bounds {{.*}}.cu:[[@LINE+1]] in setAsync(bool)
  CUDA(cudaMemsetAsync(Device, 0, 32 + Bug));
  EXPECT(sumIncremented(Device) == 8);
}

SCENARIO(nothingAtTheEnd) {
  int *Device = iota(8);
  CUDA(cudaMemset(Device + 8, 0, 0));
  EXPECT(sum(Device, 8) == triangle(8));
}
