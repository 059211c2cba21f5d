// A pointer to shared memory keeps its bounds when it leaves the kernel's body.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t call 2>&1 | FileCheck %s --check-prefix=CALL
// RUN: not %t dynamicCall 2>&1 | FileCheck %s --check-prefix=DYNAMIC-CALL
// RUN: not %t inStruct 2>&1 | FileCheck %s --check-prefix=IN-STRUCT
// RUN: not %t reference 2>&1 | FileCheck %s --check-prefix=REFERENCE
// RUN: not %t virtualCall 2>&1 | FileCheck %s --check-prefix=VIRTUAL-CALL

#include "Scenario.h"

extern __shared__ int Scratch[];

__device__ __noinline__ void store(int *Array, int Index) {
  // CALL: is 0 bytes after the 32-byte shared variable 'Keys'
  // CALL: SUMMARY: CudaSanitizer: shared-buffer-overflow {{.*}}.cu:[[@LINE+3]]:
  // DYNAMIC-CALL: is 0 bytes after the 32-byte dynamic shared memory
  // DYNAMIC-CALL: SUMMARY: CudaSanitizer: shared-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Array[Index] = 1;
}

__global__ void storeToEach(int *Out, int KeyIndex, int ScratchIndex) {
  __shared__ int Keys[8], Values[16];
  store(Values, 15);
  store(Keys, KeyIndex);
  store(Scratch, ScratchIndex);
  *Out = Keys[7] + Values[15] + Scratch[7];
}

SCENARIO(call) {
  int *Out = zeros(1);
  storeToEach<<<1, 1, 32>>>(Out, 7 + Bug, 7);
  EXPECT(fetch(Out) == 3);
}

SCENARIO(dynamicCall) {
  int *Out = zeros(1);
  storeToEach<<<1, 1, 32>>>(Out, 7, 7 + Bug);
  EXPECT(fetch(Out) == 3);
}

struct Stack {
  int *Items;
  int Size = 0;

  __device__ __noinline__ void push(int Item) {
    // IN-STRUCT: is 0 bytes after the 32-byte shared variable 'Storage'
    // IN-STRUCT: SUMMARY: CudaSanitizer: shared-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
    Items[Size++] = Item;
  }
};

__global__ void pushAll(int *Out, int Count) {
  __shared__ int Storage[8];
  // From an initializer list, Clang would make a constant that ptxas rejects.
  Stack Pending;
  Pending.Items = Storage;
  for (int I = 0; I < Count; ++I)
    Pending.push(I);
  *Out = Storage[7];
}

SCENARIO(inStruct) {
  int *Out = zeros(1);
  pushAll<<<1, 1>>>(Out, 8 + Bug);
  EXPECT(fetch(Out) == 7);
}

__device__ __noinline__ int &element(int *Array, int Index) {
  return Array[Index];
}

__global__ void assign(int *Out, int Index) {
  __shared__ int Row[8];
  element(Out, 1) = 1;
  // REFERENCE: is 0 bytes after the 32-byte shared variable 'Row'
  // REFERENCE: SUMMARY: CudaSanitizer: shared-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  element(Row, Index) = 4;
  *Out = Row[7];
}

SCENARIO(reference) {
  int *Out = zeros(2);
  assign<<<1, 1>>>(Out, 7 + Bug);
  EXPECT(sum(Out, 2) == 5);
}

struct Writer {
  __device__ virtual void write(int *Array, int Index) { Array[Index] = 1; }
};

struct LoudWriter : Writer {
  __device__ void write(int *Array, int Index) override {
    // VIRTUAL-CALL: is 0 bytes after the 32-byte shared variable 'Page'
    // VIRTUAL-CALL: SUMMARY: CudaSanitizer: shared-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
    Array[Index] = 100;
  }
};

__global__ void dispatch(int *Out, bool IsLoud, int Index) {
  __shared__ int Page[8];
  Writer Quiet;
  LoudWriter Loud;
  Writer *Chosen = IsLoud ? &Loud : &Quiet;
  Chosen->write(Page, Index);
  *Out = Page[7];
}

SCENARIO(virtualCall) {
  int *Out = zeros(1);
  dispatch<<<1, 1>>>(Out, true, 7 + Bug);
  EXPECT(fetch(Out) == 100);
}
