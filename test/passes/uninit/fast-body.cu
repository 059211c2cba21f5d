// Which accesses a direct copy's fast body leaves untested.
// RUN: %kernel-ir -O2 -fcudasan-direct-launch -mllvm -cudasan-debug=trust %s 2>&1 >%t.ll \
// RUN:   | grep 'fast body' | FileCheck %s --implicit-check-not='fast body'
// RUN: FileCheck %s --check-prefix=IR < %t.ll

#define KERNEL extern "C" __global__ void
#define EACH(I, Count)                                                         \
  _Pragma("unroll 1") for (int I = threadIdx.x; I < (Count); I += 32)

// CHECK: addBytes_cudasan_direct has a fast body, which tests 0 of 2
// IR-LABEL: define {{.*}} @addBytes_cudasan_direct(
// IR: call i1 @llvm.nvvm.barrier.cta.red.and.aligned.all(
// IR: .fast:
// IR-NOT: call {{.*}} @__cudasan_
// IR: {{^}}}
KERNEL addBytes(char *Out, const char *In, int Count) {
  EACH(I, Count) Out[I] = In[I] + 1;
}

// Too short a thread gets none.
KERNEL addOnce(int *Out, const int *In) { Out[threadIdx.x] = In[0] + 1; }

// A word that is stored once needs no premise, so its output may be fresh.
// CHECK: sum_cudasan_direct has a fast body, which tests 1 of 2
KERNEL sum(int *Out, const int *In, int Count) {
  int Sum = 0;
  EACH(I, Count) Sum += In[I];
  Out[threadIdx.x] = Sum;
}

// CHECK: oblivious_cudasan_direct has a fast body, which tests 0 of 4
KERNEL oblivious(int *Array, int Count) {
  __shared__ int Tile[32];
  EACH(I, Count) {
    Tile[threadIdx.x] = Array[I];
    __syncthreads();
    Array[I] = Tile[31 - threadIdx.x];
    __syncthreads();
  }
}

// Data decides whether the tile is written, and the tile then feeds Out.
// CHECK: storedOnData_cudasan_direct has a fast body, which tests 3 of 5
KERNEL storedOnData(int *Out, const int *In, const int *Keep, int Count) {
  __shared__ int Tile[32];
  EACH(I, Count) {
    if (Keep[I])
      Tile[threadIdx.x] = In[I];
    __syncthreads();
    Out[I] = Tile[31 - threadIdx.x];
    __syncthreads();
  }
}

// Here the thread has written its element already.
// CHECK: updatedOnData_cudasan_direct has a fast body, which tests 0 of 6
KERNEL updatedOnData(int *Out, const int *In, const int *Keep, int Count) {
  __shared__ int Tile[32];
  EACH(I, Count) {
    Tile[threadIdx.x] = 0;
    __syncthreads();
    if (Keep[I])
      Tile[threadIdx.x] = In[I];
    __syncthreads();
    Out[I] = Tile[31 - threadIdx.x];
    __syncthreads();
  }
}

// Another kernel may write Later while this one waits.
// CHECK: afterWait_cudasan_direct has a fast body, which tests 3 of 5
KERNEL afterWait(int *Out, const int *In, const int *Weights, const int *Later,
                 volatile int *Flag, int Count) {
  int Sum = 0;
  EACH(I, Count) Sum += In[I] * Weights[I];
  while (!*Flag) {
  }
  Out[threadIdx.x] = Sum + Later[threadIdx.x];
}

// An unwritten value may go anywhere, even into In.
KERNEL throughTable(int *const *Table, const int *In, int Count) {
  EACH(I, Count) {
    *Table[I] = *Table[0];
    *Table[1] = In[I];
  }
}
