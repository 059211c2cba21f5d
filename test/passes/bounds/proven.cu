// An access that cannot leave its object gets no check; one that just can does.
// RUN: %kernel-ir -O2 -DEXTRA=0 %s | FileCheck %s \
// RUN:   --implicit-check-not=@__cudasan_check
// RUN: %kernel-remarks -O2 -DEXTRA=0 -Rpass=cudasan %s 2>&1 \
// RUN:   | FileCheck %s --check-prefix=SAFE
// RUN: %kernel-ir -O2 -DEXTRA=1 %s | FileCheck %s --check-prefixes=CHECK,UNSAFE

// SAFE-COUNT-7: : 0 checked with 0 branches, 1 proven safe

#ifndef EXTRA
#define EXTRA 0
#endif

__device__ int Table[1024];

// CHECK-LABEL: define {{.*}}constantIndex
// UNSAFE: call void @__cudasan_check(
__global__ void constantIndex() { *(Table + 1023 + EXTRA) = 1; }

// CHECK-LABEL: define {{.*}}masked
// UNSAFE: call void @__cudasan_check(
__global__ void masked(int I) { Table[(I & 1023) + EXTRA] = 1; }

// CHECK-LABEL: define {{.*}}belowTheStart
// UNSAFE: call void @__cudasan_check(
__global__ void belowTheStart(int I) { Table[(I & 1023) - EXTRA] = 1; }

// CHECK-LABEL: define {{.*}}compared
// UNSAFE: call void @__cudasan_check(
__global__ void compared(unsigned I) {
  if (I < 1024 + EXTRA)
    Table[I] = 1;
}

// No block has more than 1024 threads.
// CHECK-LABEL: define {{.*}}threadIndex
// UNSAFE: call void @__cudasan_check(
__global__ void threadIndex() { Table[threadIdx.x + EXTRA] = 1; }

// CHECK-LABEL: define {{.*}}countedLoop
// UNSAFE: call void @__cudasan_check(
__global__ void countedLoop() {
#pragma nounroll
  for (int I = 0; I < 1024 + EXTRA; ++I)
    Table[I] = I;
}

// CHECK-LABEL: define {{.*}}ring
// UNSAFE: call void @__cudasan_check(
__global__ void ring(int Steps) {
  int Current = 0, Next = 1023 + EXTRA, Spare = 5;
#pragma nounroll
  for (int Step = 0; Step < Steps; ++Step) {
    Table[Current] = Step;
    const int Done = Current;
    Current = Next;
    Next = Spare;
    Spare = Done;
  }
}
