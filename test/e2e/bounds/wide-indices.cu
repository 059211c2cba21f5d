// In unoptimized code, a signed index that overflows is not wrapped back into
// its array.
// RUN: %compile -O0 %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t product 2>&1 | FileCheck %s --check-prefix=PRODUCT

#include "Scenario.h"

__global__ void markSlice(int *Volume, int Slice, int Size, int Column) {
  const int Index = Slice * Size + Column;
  // PRODUCT: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Volume[Index] = 1;
}

SCENARIO(product) {
  int *Out = zeros(32);
  markSlice<<<1, 1>>>(Out, Bug ? 1 << 16 : 0, 1 << 16, 3);
  markSlice<<<1, 1>>>(Out, -2, 1 << 16, (2 << 16) + 4);
  EXPECT(fetch(Out + 3) == 1 && fetch(Out + 4) == 1);
}

__global__ void markHashed(int *Out, unsigned Key, unsigned Factor) {
  Out[int(Key * Factor + 5)] = 1;
}

SCENARIO(unsignedProduct) {
  int *Out = zeros(32);
  markHashed<<<1, 1>>>(Out, 1 << 16, 1 << 16);
  EXPECT(fetch(Out + 5) == 1);
}
