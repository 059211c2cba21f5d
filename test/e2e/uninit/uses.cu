// An unwritten value is reported once it matters, and blamed on its read.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t branch 2>&1 | FileCheck %s --check-prefix=BRANCH
// RUN: not %t address 2>&1 | FileCheck %s --check-prefix=ADDRESS
// RUN: not %t atomicOperand 2>&1 | FileCheck %s --check-prefix=ATOMIC-OPERAND
// RUN: not %t printed 2>&1 | FileCheck %s --check-prefix=PRINTED
// RUN: not %t sharedStore 2>&1 | FileCheck %s --check-prefix=SHARED-STORE
// RUN: not %t arithmetic 2>&1 | FileCheck %s --check-prefix=ARITHMETIC
// RUN: not %t chosen 2>&1 | FileCheck %s --check-prefix=CHOSEN
// RUN: not %t loop 2>&1 | FileCheck %s --check-prefix=LOOP
// RUN: not %t argument 2>&1 | FileCheck %s --check-prefix=ARGUMENT
// RUN: not %t result 2>&1 | FileCheck %s --check-prefix=RESULT
// RUN: not %t localArray 2>&1 | FileCheck %s --check-prefix=LOCAL-ARRAY
// RUN: not %t shuffle 2>&1 | FileCheck %s --check-prefix=SHUFFLE
// RUN: not %t notChosen 2>&1 | FileCheck %s --check-prefix=NOT-CHOSEN
// RUN: not %t masked 2>&1 | FileCheck %s --check-prefix=MASKED
// RUN: not %t shortCircuit 2>&1 | FileCheck %s --check-prefix=SHORT-CIRCUIT
// RUN: not %t sine 2>&1 | FileCheck %s --check-prefix=SINE
// RUN: not %t reduction 2>&1 | FileCheck %s --check-prefix=REDUCTION
// RUN: not %t bitFields 2>&1 | FileCheck %s --check-prefix=BIT-FIELDS

#include "Inputs/Memory.h"

// With the bug, the last thread's input is unwritten.
static void run(void (*Kernel)(const int *, int *), bool Bug, int Expected) {
  int *Out = zeros(32);
  Kernel<<<1, 32>>>(ones(32 - Bug), Out);
  EXPECT(sum(Out, 32) == Expected);
}

__global__ void inBranch(const int *In, int *Out) {
  // BRANCH: READ of size 4 {{.*}} by thread (31,0,0)
  // BRANCH-NEXT: #0 inBranch{{.*}}.cu:[[#READ:@LINE+1]]:
  int Value = In[threadIdx.x];
  // BRANCH: the value is used here:
  // BRANCH-NEXT: #0 inBranch{{.*}}.cu:[[@LINE+1]]:
  if (Value > 0)
    Out[threadIdx.x] = 1;
  // BRANCH: is 124 bytes inside the 128-byte region
  // BRANCH: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[#READ]]:
}

SCENARIO(branch) { run(inBranch, Bug, 32); }

// The pattern is a wild index too, but the cause is the better report.
__global__ void inAddress(const int *In, int *Out) {
  // ADDRESS: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  int Index = In[threadIdx.x];
  Out[threadIdx.x] = In[Index];
}

SCENARIO(address) { run(inAddress, Bug, 32); }

__global__ void inAtomic(const int *In, int *Out) {
  // ATOMIC-OPERAND: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  int Value = In[threadIdx.x];
  atomicAdd(Out, Value);
}

SCENARIO(atomicOperand) { run(inAtomic, Bug, 32); }

// The format prints nothing for zero.
__global__ void inPrintf(const int *In, int *Out) {
  // PRINTED: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  int Value = In[threadIdx.x];
  printf("%.0d", Value - 1);
  Out[threadIdx.x] = 1;
}

SCENARIO(printed) { run(inPrintf, Bug, 32); }

__global__ void inSharedStore(const int *In, int *Out) {
  __shared__ int Tile[32];
  // SHARED-STORE: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  Tile[threadIdx.x] = 2 - In[threadIdx.x];
  __syncthreads();
  Out[threadIdx.x] = Tile[threadIdx.x | 1];
}

SCENARIO(sharedStore) { run(inSharedStore, Bug, 32); }

__global__ void viaArithmetic(const int *In, int *Out) {
  int Written = In[0];
  // ARITHMETIC: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  float Value = In[threadIdx.x];
  Out[threadIdx.x] = int(fminf(Value * 3 + Written, 100)) >> 1;
}

SCENARIO(arithmetic) { run(viaArithmetic, Bug, 64); }

__global__ void viaSelect(const int *In, int *Out) {
  int Other = In[0];
  // CHOSEN: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  int Value = In[threadIdx.x];
  Out[threadIdx.x] = 2 - (threadIdx.x % 2 ? Value : Other);
}

SCENARIO(chosen) { run(viaSelect, Bug, 32); }

// The unwritten value comes first, and many written ones follow.
__global__ void viaPhi(const int *In, int *Out) {
  int Total = 0;
  for (int I = threadIdx.x; I >= 0; --I)
    // LOOP: is 124 bytes inside
    // LOOP: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
    Total += In[I];
  Out[threadIdx.x] = Total;
}

SCENARIO(loop) { run(viaPhi, Bug, triangle(33)); }

__device__ __noinline__ void put(int *To, int Value) { *To = Value + 1; }

__global__ void viaArgument(const int *In, int *Out) {
  // ARGUMENT: the value is used here:
  // ARGUMENT-NEXT: #0 put(int*, int)
  // ARGUMENT: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  put(Out + threadIdx.x, In[threadIdx.x]);
}

SCENARIO(argument) { run(viaArgument, Bug, 64); }

// RESULT: the value is used here:
// RESULT-NEXT: #0 viaResult
// RESULT: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
__device__ __noinline__ int get(const int *From) { return *From + 1; }

__global__ void viaResult(const int *In, int *Out) {
  Out[threadIdx.x] = get(In + threadIdx.x);
}

SCENARIO(result) { run(viaResult, Bug, 64); }

// An index that is not constant keeps the array in memory.
__global__ void viaLocal(const int *In, int *Out) {
  int Kept[4] = {};
  // LOCAL-ARRAY: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  Kept[threadIdx.x % 4] = In[threadIdx.x] + 1;
  Out[threadIdx.x] = Kept[(threadIdx.x + blockDim.x) % 4];
}

SCENARIO(localArray) { run(viaLocal, Bug, 64); }

// The lane that reads drops the value, and another stores it.
__global__ void viaShuffle(const int *In, int *Out) {
  // SHUFFLE: is 124 bytes inside
  // SHUFFLE: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  int Value = In[threadIdx.x];
  Out[threadIdx.x] = 2 - __shfl_xor_sync(~0U, Value, 1);
}

SCENARIO(shuffle) { run(viaShuffle, Bug, 32); }

// From here on, the correct twins read unwritten elements too, and drop them.
// The bug is to take one too many for valid.
constexpr int Written = 20;

static void discard(void (*Kernel)(const int *, int *, unsigned), bool Bug) {
  int *Out = zeros(32);
  Kernel<<<1, 32>>>(ones(Written), Out, Written + Bug);
  EXPECT(sum(Out, 32) == Written);
}

__global__ void dropBySelect(const int *In, int *Out, unsigned Valid) {
  // NOT-CHOSEN: by thread (20,0,0)
  // NOT-CHOSEN: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  int Value = In[threadIdx.x];
  Out[threadIdx.x] = (threadIdx.x < Valid ? Value : 0) != 0;
}

SCENARIO(notChosen) { discard(dropBySelect, Bug); }

__global__ void dropByMask(const int *In, int *Out, unsigned Valid) {
  int Mask = -int(threadIdx.x < Valid);
  // MASKED: by thread (20,0,0)
  // MASKED: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x] = (In[threadIdx.x] & Mask) != 0;
}

SCENARIO(masked) { discard(dropByMask, Bug); }

__global__ void dropByAnd(const int *In, int *Out, unsigned Valid) {
  // SHORT-CIRCUIT: by thread (20,0,0)
  // SHORT-CIRCUIT: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  int Value = In[threadIdx.x];
  if (threadIdx.x < Valid && Value > 0)
    Out[threadIdx.x] = 1;
}

SCENARIO(shortCircuit) { discard(dropByAnd, Bug); }

// sinf branches on its argument, and indexes a table with a large one.
__global__ void dropSine(const int *In, int *Out, unsigned Valid) {
  // SINE: by thread (20,0,0)
  // SINE: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  float Sine = sinf(In[threadIdx.x]);
  Out[threadIdx.x] = threadIdx.x < Valid ? int(2 * Sine) : 0;
}

SCENARIO(sine) { discard(dropSine, Bug); }

__global__ void dropLanes(const int *In, int *Out, unsigned Valid) {
  // REDUCTION: is 80 bytes inside
  // REDUCTION: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  int Total = In[threadIdx.x];
  for (unsigned Step = 1; Step < 32; Step *= 2) {
    int Other = __shfl_down_sync(~0U, Total, Step);
    if (threadIdx.x + Step < Valid)
      Total += Other;
  }
  if (threadIdx.x == 0)
    *Out = Total;
}

SCENARIO(reduction) { discard(dropLanes, Bug); }

struct Flags {
  unsigned Low : 3, High : 7;
};

// Each assignment reads the bits around its field.
__global__ void setFields(Flags *All, unsigned Count) {
  if (threadIdx.x >= Count)
    return;
  All[threadIdx.x].Low = 1;
  All[threadIdx.x].High = threadIdx.x;
}

__global__ void getFields(const Flags *All, int *Out) {
  // BIT-FIELDS: by thread (31,0,0)
  // BIT-FIELDS: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x] = All[threadIdx.x].Low + All[threadIdx.x].High;
}

SCENARIO(bitFields) {
  Flags *All = fresh<Flags>(32);
  int *Out = fresh(32);
  setFields<<<1, 32>>>(All, 32 - Bug);
  getFields<<<1, 32>>>(All, Out);
  EXPECT(sum(Out, 32) == triangle(33));
}
