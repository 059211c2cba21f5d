// Which kernels are marked as ones that may wait for a flag.
// RUN: %kernel-ir -O0 %s | FileCheck %s --implicit-check-not=_polls_never
// RUN: %kernel-ir -fno-sanitize=cuda-uninit -O2 %s | FileCheck %s --implicit-check-not=_polls_never

// CHECK-DAG: _polls_volatileLoop =
extern "C" __global__ void volatileLoop(const volatile int *Flag) {
  while (*Flag == 0) {
  }
}

__device__ __attribute__((noinline)) int peek(int *Flag) {
  return __nvvm_atom_add_gen_i(Flag, 0);
}

// CHECK-DAG: _polls_loopOfCalls =
extern "C" __global__ void loopOfCalls(int *Flag) {
  while (peek(Flag) == 0) {
  }
}

// CHECK-DAG: _polls_inPtx =
extern "C" __global__ void inPtx(int *Flag) {
  for (int Seen = 0; Seen == 0;) // NOLINT(bugprone-infinite-loop): asm sets it.
    asm volatile("ld.acquire.gpu.s32 %0, [%1];" : "=r"(Seen) : "l"(Flag));
}

// CHECK-DAG: _polls_throughPointer =
extern "C" __global__ void throughPointer(void (*Wait)()) { Wait(); }

extern "C" __global__ void neverReadsTwice(int *Flag, int *Out) {
  *Out = peek(Flag);
}

extern "C" __global__ void neverWithTickets(int *Next, int *Out, int Count) {
  for (int I = 0; I < Count; ++I)
    Out[__nvvm_atom_add_gen_i(Next, 1)] = I;
}

extern "C" __global__ void neverBeyondItsBlock() {
  __shared__ volatile int Flag;
  while (Flag == 0) {
  }
}
