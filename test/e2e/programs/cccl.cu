// Thrust and CUB run in silence, and a bug in a functor that they call is blamed
// on the functor.
// RUN: %compile -O2 %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t functor 2>&1 | FileCheck %s --check-prefix=FUNCTOR
// RUN: not %t shortOutput 2>&1 | FileCheck %s --check-prefix=SHORT-OUTPUT

#include "Scenario.h"
#include <cub/device/device_scan.cuh>
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>

// Not a whole number of tiles.
constexpr int Count = 10007;

struct LookUp {
  const int *Table;

  __device__ void operator()(int &Element) const {
    // FUNCTOR: element 10006 of 10006
    // FUNCTOR: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:{{[0-9]+}} in LookUp::operator()
    Element = 2 * Table[Element];
  }
};

SCENARIO(functor) {
  int *Data = iota(Count);
  thrust::for_each_n(thrust::device, Data, Count, LookUp{iota(Count - Bug)});
  EXPECT(sum(Data, Count) == 2 * triangle(Count));
}

// SHORT-OUTPUT: ERROR: CudaSanitizer: global-buffer-overflow
// SHORT-OUTPUT-NEXT: WRITE of size
// SHORT-OUTPUT: the 40024-byte region
SCENARIO(shortOutput) {
  int *In = iota(Count), *Out = zeros(Count - Bug);
  void *Temporary = nullptr;
  size_t Size = 0;
  CUDA(cub::DeviceScan::InclusiveSum(Temporary, Size, In, Out, Count));
  CUDA(cudaMalloc(&Temporary, Size));
  CUDA(cub::DeviceScan::InclusiveSum(Temporary, Size, In, Out, Count));
  EXPECT(fetch(Out + Count - 1) == triangle(Count));
}
