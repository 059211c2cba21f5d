// Correct code pays nothing for the checks on members and scopes, and code that
// cannot free pays nothing for the device heap.
// RUN: %kernel-ir -O2 %s | FileCheck %s

extern "C" __device__ void *malloc(unsigned long);
extern "C" __device__ void free(void *);

struct Cell {
  int Items[4];
  int Last;
};
__device__ Cell Result;

// CHECK: @__cudasan_{{.*}}uses_heap

// CHECK-LABEL: define {{.*}}provenMembers
// CHECK-NOT: {{alloca|@__cudasan_check|@llvm.annotation}}
// CHECK: ret void
__global__ void provenMembers(int X) {
  Cell Local;
  for (int I = 0; I < 4; ++I)
    Local.Items[I] = X * I;
  int Sum = 0;
  for (int *Item = Local.Items; Item != Local.Items + 4; ++Item)
    Sum += *Item;
  Result.Items[threadIdx.x % 4] = Sum;
}

// CHECK-LABEL: define {{.*}}capturedLocals
// CHECK-NOT: {{alloca|@__cudasan_check|@llvm.annotation}}
// CHECK: ret void
__global__ void capturedLocals(int Count) {
  int Sum = 0;
  for (int I = 0; I < Count; ++I) {
    const int Square = I * I;
    const auto Add = [&] { Sum ^= Square; };
    const auto Call = [&] { Add(); };
    Call();
  }
  Result.Last = Sum;
}

// CHECK-LABEL: define {{.*}}unusedBlock
// CHECK: call {{.*}}@__cudasan_malloc(
// CHECK: store i32 1
// CHECK-NOT: renew_bounds
// CHECK: call {{.*}}@__cudasan_free(
// CHECK: ret void
__global__ void unusedBlock() {
  int *Block = (int *)malloc(sizeof(int));
  *Block = 1;
  free(Block);
}

// CHECK-LABEL: define {{.*}}asmAfterFree
// CHECK: call {{.*}}@__cudasan_free(
// CHECK: call void asm sideeffect "pmevent 0;"
__global__ void asmAfterFree(int *Block) {
  free(Block);
  asm volatile("pmevent 0;");
}
