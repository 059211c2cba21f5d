// The regions of a pool that uses <cudasan/cudasan.h>.
// RUN: %host-cxx -Wall -Wextra -Werror -I%build/include -c %S/Inputs/Bump.cpp -o %t.o
// RUN: %compile -O2 %s %t.o -o %t
// RUN: env CUDASAN_OPTIONS=quarantine_size_mb=0 %t 2>&1 | %passed
// RUN: not %t neighbours 2>&1 | FileCheck %s --check-prefix=NEIGHBOURS
// RUN: not %t reused 2>&1 | FileCheck %s --check-prefix=REUSED
// RUN: not %t replayed 2>&1 | FileCheck %s --check-prefix=REPLAYED
// RUN: %t nested 2>&1 | FileCheck %s --check-prefix=NESTED --implicit-check-not=ERROR
// RUN: not %t releasedUnderGraph 2>&1 | FileCheck %s --check-prefix=GRAPH

#include "Scenario.h"

int *takeFrom(int *&Next, int Count, const char *Name);
void giveBack(const int *Block);

__global__ void fill(int *Out) { Out[threadIdx.x] = 1; }

// NEIGHBOURS: 0 bytes after the 12-byte region 'block' [
// NEIGHBOURS-NEXT: allocated by cudasan_pool_allocate here:
// NEIGHBOURS-NEXT: #0 takeFrom
SCENARIO(neighbours) {
  int *Base = zeros(3000), *Next = Base;
  for (int Block = 0; Block < 1000; ++Block)
    takeFrom(Next, 3, Block == 500 ? "block" : nullptr);
  fill<<<1, 3 + Bug>>>(Base + 1500);
  EXPECT(sum(Base, 3000) == 3);
  CUDA(cudaFree(Base));
  // What takes its place has no regions.
  Base = zeros(3000);
  fill<<<1, 64>>>(Base);
  EXPECT(sum(Base, 64) == 64);
}

// REUSED: ERROR: CudaSanitizer: use-after-free
// REUSED: freed by cudasan_pool_free here:
SCENARIO(reused) {
  int *Base = zeros(64);
  for (int Count = 64; Count; Count /= 2) {
    int *Next = Base, *Block = takeFrom(Next, Count, "block");
    fill<<<1, Count>>>(Block);
    giveBack(Block);
  }
  if (Bug)
    fill<<<1, 1>>>(Base);
  EXPECT(sum(Base, 64) == 64);
}

// NESTED: warning: a new region overlaps a live one
SCENARIO(nested) {
  int *Next = zeros(64), *Outer = takeFrom(Next, 32, "outer");
  int *Inside = Bug ? Outer : Next;
  giveBack(takeFrom(Inside, 8, "inner"));
  fill<<<1, 32>>>(Outer);
  EXPECT(sum(Outer, 32) == 32);
  giveBack(Outer);
  // The pool clears what it has used.
  CUDA(cudaMemset(Outer, 0, 48 * sizeof(int)));
}

static cudaGraphExec_t captureFill(int *Out, int Count) {
  cudaStream_t Stream;
  cudaGraph_t Graph;
  cudaGraphExec_t Exec;
  CUDA(cudaStreamCreate(&Stream));
  CUDA(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  fill<<<1, Count, 0, Stream>>>(Out);
  CUDA(cudaStreamEndCapture(Stream, &Graph));
  CUDA(cudaGraphInstantiate(&Exec, Graph));
  return Exec;
}

// REPLAYED: 0 bytes after the 16-byte region 'first'
SCENARIO(replayed) {
  int *Next = zeros(64), *First = takeFrom(Next, 4, "first");
  CUDA(cudaGraphLaunch(captureFill(First, 4 + Bug), nullptr));
  EXPECT(sum(First, 4) == 4);
}

// A pool may keep what it takes back for the graph's replays.
// GRAPH: 0 bytes after the 16-byte region [
SCENARIO(releasedUnderGraph) {
  int *Next = zeros(64), *Temporary = takeFrom(Next, 4, nullptr);
  cudaGraphExec_t Exec = captureFill(Temporary, 4 + Bug);
  giveBack(Temporary);
  CUDA(cudaGraphLaunch(Exec, nullptr));
  EXPECT(sum(Temporary, 4) == 4);
}
