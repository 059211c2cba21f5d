// Blocks from malloc and new in kernels are checked like any other allocation.
// RUN: %compile %level %s -o %t
// RUN: env CUDASAN_OPTIONS=detect_leaks=1 %t 2>&1 | %passed
// RUN: not %t overflow 2>&1 | FileCheck %s --check-prefix=OVERFLOW
// RUN: not %t underflow 2>&1 | FileCheck %s --check-prefix=UNDERFLOW
// RUN: not %t deleted 2>&1 | FileCheck %s --check-prefix=DELETED
// RUN: not %t list 2>&1 | FileCheck %s --check-prefix=LIST
// RUN: not %t handed 2>&1 | FileCheck %s --check-prefix=HANDED
// RUN: not %t barrier 2>&1 | FileCheck %s --check-prefix=BARRIER
// RUN: not %t twice 2>&1 | FileCheck %s --check-prefix=TWICE
// RUN: not %t interior 2>&1 | FileCheck %s --check-prefix=INTERIOR
// RUN: not %t foreign 2>&1 | FileCheck %s --check-prefix=FOREIGN
// RUN: not %t many 2>&1 | FileCheck %s --check-prefix=MANY
// RUN: env CUDASAN_OPTIONS=detect_leaks=1 not %t leak 2>&1 | FileCheck %s --check-prefix=LEAK

#include "Scenario.h"

#include <new>

static void run(void (*Kernel)(bool, int *), bool Bug, int Expected,
                int Blocks = 1, int Threads = 1) {
  int *Out = zeros(1);
  Kernel<<<Blocks, Threads>>>(Bug, Out);
  EXPECT(fetch(Out) == Expected);
  CUDA(cudaFree(Out));
}

// The optimizer would like to remove this block altogether.
__global__ void writeAndFree(bool Bug, int *) {
  int *Block = (int *)malloc(4 * sizeof(int));
  // OVERFLOW: 0 bytes after the 16-byte device heap block
  // OVERFLOW: SUMMARY: CudaSanitizer: device-heap-overflow {{.*}}.cu:[[@LINE+1]]:
  Block[3 + Bug] = 1;
  free(Block);
}

SCENARIO(overflow) { run(writeAndFree, Bug, 0); }

__global__ void readBefore(bool Bug, int *Out) {
  int *Block = new int[4]{1, 2, 3, 4};
  // UNDERFLOW: SUMMARY: CudaSanitizer: device-heap-overflow {{.*}}.cu:[[@LINE+1]]:
  *Out = Block[-Bug];
  delete[] Block;
}

SCENARIO(underflow) { run(readBefore, Bug, 1); }

struct Node {
  Node *Next;
  int Value;
};

__global__ void readDeleted(bool Bug, int *Out) {
  Node *N = new Node{nullptr, 7};
  if (Bug)
    delete N;
  // DELETED: SUMMARY: CudaSanitizer: use-after-free {{.*}}.cu:[[@LINE+1]]:
  *Out = N->Value;
  if (!Bug)
    delete N;
}

SCENARIO(deleted) { run(readDeleted, Bug, 7); }

__device__ __noinline__ void release(void *Block) { free(Block); }

__global__ void freeList(bool Bug, int *Out) {
  Node *Head = nullptr;
  for (int I = 0; I < *Out + 3; ++I)
    Head = new Node{Head, I};
  while (Head) {
    Node *Next = Head->Next;
    *Out += Head->Value;
    release(Head);
    // LIST: SUMMARY: CudaSanitizer: use-after-free {{.*}}.cu:[[@LINE+1]]:
    Head = Bug ? Head->Next : Next;
  }
}

SCENARIO(list) { run(freeList, Bug, 3); }

__device__ __noinline__ int valueOf(const Node *N) {
  // HANDED: SUMMARY: CudaSanitizer: use-after-free {{.*}}.cu:[[@LINE+1]]:
  return N->Value;
}

__device__ void (*volatile Deleter)(void *) = free;

__global__ void handOn(bool Bug, int *Out) {
  Node *Kept = new Node{nullptr, 1};
  Node *Freed = new Node{nullptr, 2};
  Deleter(Freed);
  *Out = valueOf(Bug ? Freed : Kept);
  Deleter(Kept);
}

SCENARIO(handed) { run(handOn, Bug, 1); }

__global__ void freeForAll(bool Bug, int *Out) {
  __shared__ int *Common;
  if (threadIdx.x == 0)
    Common = new int[32];
  __syncthreads();
  int *Block = Common;
  Block[threadIdx.x] = 1;
  __syncthreads();
  if (Bug && threadIdx.x == 31)
    delete[] Block;
  __syncthreads();
  if (threadIdx.x == 0) {
    // BARRIER: SUMMARY: CudaSanitizer: use-after-free {{.*}}.cu:[[@LINE+1]]:
    *Out = Block[1];
    delete[] Block;
  }
}

SCENARIO(barrier) { run(freeForAll, Bug, 1, 1, 32); }

__global__ void freeTwice(bool Bug, int *) {
  int *Block = new int[4];
  if (Bug)
    delete[] Block;
  // TWICE: SUMMARY: CudaSanitizer: double-free {{.*}}.cu:[[@LINE+1]]:
  delete[] Block;
}

SCENARIO(twice) { run(freeTwice, Bug, 0); }

__global__ void freeInterior(bool Bug, int *) {
  char *Block = (char *)malloc(64);
  // INTERIOR: SUMMARY: CudaSanitizer: invalid-free {{.*}}.cu:[[@LINE+1]]:
  free(Block + 16 * Bug);
}

SCENARIO(interior) { run(freeInterior, Bug, 0); }

__global__ void freeForeign(bool Bug, int *Out) {
  // FOREIGN: SUMMARY: CudaSanitizer: invalid-free {{.*}}.cu:[[@LINE+1]]:
  free(Bug ? Out : nullptr);
}

SCENARIO(foreign) { run(freeForeign, Bug, 0); }

__global__ void allocateEach(bool Bug, int *Out) {
  const int Count = 1 + threadIdx.x % 7;
  int *Block = new int[Count];
  const bool Strays = Bug && blockIdx.x == 5 && threadIdx.x == 40;
  for (int I = 0; I < Count + Strays; ++I)
    // MANY: by thread (40,0,0) of block (5,0,0)
    // MANY: SUMMARY: CudaSanitizer: device-heap-overflow {{.*}}.cu:[[@LINE+1]]:
    Block[I] = 1;
  atomicAdd(Out, Block[Count - 1]);
  delete[] Block;
}

SCENARIO(many) { run(allocateEach, Bug, 16 * 128, 16, 128); }

__global__ void forget(bool Bug, int *) {
  // LEAK: SUMMARY: CudaSanitizer: memory-leak {{.*}}.cu:[[@LINE+1]]
  int *Block = new int[4];
  if (!Bug)
    delete[] Block;
}

SCENARIO(leak) { run(forget, Bug, 0); }
