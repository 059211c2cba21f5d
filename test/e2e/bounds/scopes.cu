// A pointer to a local is good until the local's scope ends, however the
// pointer gets out.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t returned 2>&1 | FileCheck %s --check-prefix=RETURNED
// RUN: not %t block 2>&1 | FileCheck %s --check-prefix=BLOCK
// RUN: not %t branch 2>&1 | FileCheck %s --check-prefix=BRANCH
// RUN: not %t loop 2>&1 | FileCheck %s --check-prefix=LOOP
// RUN: not %t view 2>&1 | FileCheck %s --check-prefix=VIEW
// RUN: not %t capture 2>&1 | FileCheck %s --check-prefix=CAPTURE
// RUN: not %t argument 2>&1 | FileCheck %s --check-prefix=ARGUMENT
// RUN: not %t through 2>&1 | FileCheck %s --check-prefix=THROUGH
// RUN: not %t stored 2>&1 | FileCheck %s --check-prefix=STORED
// RUN: not %t gone 2>&1 | FileCheck %s --check-prefix=GONE

#include "Scenario.h"

__device__ __noinline__ int *fill(int *Table, int Count) {
  for (int I = 0; I < Count; ++I)
    Table[I] = I;
  return Table;
}

__device__ __noinline__ int *makeTable(int *Given, bool Bug) {
  int Own[8];
  return fill(Bug ? Own : Given, 8);
}

__global__ void useReturned(bool Bug, int *Out) {
  int Storage[8];
  const int *Table = makeTable(Storage, Bug);
  // RETURNED: READ of size 4
  // RETURNED: local variable 'Own'
  // RETURNED: SUMMARY: CudaSanitizer: use-after-scope {{.*}}.cu:[[@LINE+1]]:
  *Out = Table[*Out + 5];
}

static void run(void (*Kernel)(bool, int *), bool Bug, int Expected) {
  int *Out = zeros(1);
  Kernel<<<1, 1>>>(Bug, Out);
  EXPECT(fetch(Out) == Expected);
}

SCENARIO(returned) { run(useReturned, Bug, 5); }

template <bool Bug> __global__ void leaveBlock(bool, int *Out) {
  int Outer = 1;
  int *Pointer;
  {
    int Inner = 1;
    Pointer = Bug ? &Inner : &Outer;
  }
  // BLOCK: local variable 'Inner'
  // BLOCK: SUMMARY: CudaSanitizer: use-after-scope {{.*}}.cu:[[@LINE+1]]:
  if (*Pointer)
    *Out = 1;
}

SCENARIO(block) { run(Bug ? leaveBlock<true> : leaveBlock<false>, Bug, 1); }

__global__ void leaveBranch(bool Bug, int *Out) {
  int *Pointer = Out;
  if (Bug) {
    int Inner[4] = {};
    Pointer = Inner;
  }
  // BRANCH: WRITE of size 4
  // BRANCH: SUMMARY: CudaSanitizer: use-after-scope {{.*}}.cu:[[@LINE+1]]:
  *Pointer = 1;
}

SCENARIO(branch) { run(leaveBranch, Bug, 1); }

__global__ void keepPrevious(bool Bug, int *Out) {
  const int *Previous = nullptr;
  for (int I = 0; I < 3; ++I) {
    const int Current = *Out + 1;
    if (!Bug)
      Previous = &Current;
    if (Previous)
      // LOOP: SUMMARY: CudaSanitizer: use-after-scope {{.*}}.cu:[[@LINE+1]]:
      *Out = *Previous;
    Previous = &Current;
  }
}

SCENARIO(loop) { run(keepPrevious, Bug, 3); }

struct View {
  const int *Data;
  int Size;
};

static __device__ void describe(View &V, const int *Given, bool Bug) {
  const int Own[2] = {*Given, *Given};
  V = {Bug ? Own : Given, 1};
}

__global__ void useView(bool Bug, int *Out) {
  View V;
  describe(V, Out, Bug);
  // VIEW: SUMMARY: CudaSanitizer: use-after-scope {{.*}}.cu:[[@LINE+1]]:
  *Out = V.Data[V.Size - 1] + 1;
}

SCENARIO(view) { run(useView, Bug, 1); }

template <class T> static __device__ auto makeAdder(T Amount) {
  // CAPTURE: SUMMARY: CudaSanitizer: use-after-scope {{.*}}.cu:[[@LINE+1]]:
  return [&](int X) { return X + Amount; };
}

__global__ void useCapture(bool Bug, int *Out) {
  const int Amount = *Out + 2;
  *Out = Bug ? makeAdder<int>(Amount)(1) : makeAdder<const int &>(Amount)(1);
}

SCENARIO(capture) { run(useCapture, Bug, 3); }

__device__ __noinline__ int load(const int *Pointer) {
  // ARGUMENT: SUMMARY: CudaSanitizer: use-after-scope {{.*}}.cu:[[@LINE+1]]:
  return *Pointer;
}

__global__ void passOn(bool Bug, int *Out) {
  const int *Pointer = Out;
  {
    int Inner[2];
    fill(Inner, 2);
    *Out = load(Inner + 1);
    if (Bug)
      Pointer = Inner;
  }
  *Out += load(Pointer);
}

SCENARIO(argument) { run(passOn, Bug, 2); }

__global__ void passThrough(bool Bug, int *Out) {
  int Outer[4];
  const int *Table;
  {
    int Inner[4];
    Table = fill(Bug ? Inner : Outer, 4);
    *Out = Table[1];
  }
  // THROUGH: SUMMARY: CudaSanitizer: use-after-scope {{.*}}.cu:[[@LINE+1]]:
  *Out += Table[2];
}

SCENARIO(through) { run(passThrough, Bug, 3); }

__device__ int *volatile Published;

__device__ __noinline__ int readPublished() {
  // STORED: SUMMARY: CudaSanitizer: use-after-scope {{.*}}.cu:[[@LINE+1]]:
  return *Published;
}

__global__ void publishInner(bool Bug, int *Out) {
  {
    int Inner = 1;
    Published = &Inner;
    *Out = readPublished();
  }
  int Later = 2;
  if (!Bug)
    Published = &Later;
  *Out += readPublished();
}

SCENARIO(stored) { run(publishInner, Bug, 3); }

__device__ __noinline__ void publish(int *Given, bool Bug) {
  int Own = 1;
  Published = Bug ? &Own : Given;
}

__global__ void useCalleesLocal(bool Bug, int *Out) {
  int Mine = 1;
  publish(&Mine, Bug);
  // GONE: SUMMARY: CudaSanitizer: use-after-scope {{.*}}.cu:[[@LINE+1]]:
  *Out = *Published;
}

SCENARIO(gone) { run(useCalleesLocal, Bug, 1); }

__device__ __noinline__ int publishParameter(View V) {
  Published = &V.Size;
  return readPublished();
}

__device__ __noinline__ int publishDynamic(int Count) {
  Published = fill((int *)__builtin_alloca(Count * sizeof(int)), Count) + 1;
  return readPublished();
}

__global__ void publishOthers(bool, int *Out) {
  *Out = publishParameter({Out, 2}) + publishDynamic(*Out + 2);
}

SCENARIO(otherLocals) { run(publishOthers, Bug, 3); }

__global__ void jump(bool Skip, int *Out) {
  int Round = 0;
Again: {
  int Table[4];
  const int *Pointer = fill(Table, 4);
  if (++Round < 3)
    goto Again;
  *Out += Pointer[Round];
}
  switch (Round) { // NOLINT(bugprone-switch-missing-default-case)
    int Bypassed[4];
  case 3:
    *Out += fill(Bypassed, 4)[1];
  }
  for (int I = 0; I < 4; ++I) {
    int Table[4];
    const int *Pointer = I % 2 ? fill(Table, 4) : Out;
    if (Skip || I == 0)
      continue;
    if (I == 3)
      break;
    *Out += Pointer[I % 2];
  }
}

SCENARIO(jumps) { run(jump, false, 10); }
