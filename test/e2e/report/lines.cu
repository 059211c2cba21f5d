// An access keeps its own line when the optimizer moves or merges it.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t hoisted 2>&1 | FileCheck %s --check-prefix=HOISTED
// RUN: not %t unrolled 2>&1 | FileCheck %s --check-prefix=UNROLLED
// RUN: not %t thenArm 2>&1 | FileCheck %s --check-prefix=THEN-ARM
// RUN: not %t elseArm 2>&1 | FileCheck %s --check-prefix=ELSE-ARM
// RUN: not %t secondOfThree 2>&1 | FileCheck %s --check-prefix=SECOND-OF-THREE

#include "Scenario.h"

__global__ void scale(int *__restrict__ Data, const int *__restrict__ Factors,
                      int Count, int Which) {
  for (int I = 0; I < Count; ++I) {
    // HOISTED: READ of size 4
    // HOISTED: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
    int Factor = Factors[Which];
    Data[I] *= Factor;
  }
}

SCENARIO(hoisted) {
  int *Data = iota(16);
  scale<<<1, 1>>>(Data, iota(4), 16, 3 + Bug);
  EXPECT(sum(Data, 16) == 3 * triangle(16));
}

// The load leaves the inner loop, and is then copied with the outer one.
__global__ void hashRows(const int4 *Rows, unsigned *Out, int Count) {
  unsigned Hash = 0;
#pragma unroll
  for (int Row = 0; Row < 3; ++Row) {
    int I = 0;
#pragma nounroll
    do {
      // UNROLLED: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
      const int4 Value = Rows[Row];
      Hash = Hash * 3 + Value.x + Value.y;
    } while (++I < Count);
  }
  *Out = Hash;
}

SCENARIO(unrolled) {
  int *Out = iota(1);
  hashRows<<<1, 1>>>(reinterpret_cast<int4 *>(iota(Bug ? 8 : 12)),
                     reinterpret_cast<unsigned *>(Out), 1);
  EXPECT(fetch(Out) == (1 * 3 + 9) * 3 + 17);
}

__global__ void partition(int *Evens, int *Odds) {
  unsigned I = threadIdx.x;
  if (I % 2 == 0) {
    // THEN-ARM: by thread (30,0,0)
    // THEN-ARM: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
    Evens[I / 2] = 1;
  } else {
    // ELSE-ARM: by thread (31,0,0)
    // ELSE-ARM: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
    Odds[I / 2] = 2;
  }
}

static void runPartition(int EvenCount, int OddCount) {
  int *Evens = zeros(EvenCount), *Odds = zeros(OddCount);
  partition<<<1, 32>>>(Evens, Odds);
  EXPECT(sum(Evens, 16) == 16 && sum(Odds, 16) == 32);
}

SCENARIO(thenArm) { runPartition(16 - Bug, 16); }

SCENARIO(elseArm) { runPartition(16, 16 - Bug); }

// The three checks may share a branch; the first bad access is the one named.
__global__ void addThree(const int *In, int *Out, int I) {
  int Left = In[I];
  // SECOND-OF-THREE: element 8 of 8
  // SECOND-OF-THREE: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  int Middle = In[I + 1];
  int Right = In[I + 2];
  *Out = Left + Middle + Right;
}

SCENARIO(secondOfThree) {
  int *Out = zeros(1);
  addThree<<<1, 1>>>(iota(8), Out, Bug ? 7 : 5);
  EXPECT(fetch(Out) == 5 + 6 + 7);
}
