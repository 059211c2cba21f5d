// `A + (B - A)` may leave A, so its origin carries abi::OriginIsRebased, which is
// bit 62. Other offsets must not, or far overflows would go unreported.
// RUN: %kernel-ir -O0 -DMOVES %s | FileCheck %s --check-prefixes=CHECK,MOVES
// RUN: %kernel-ir -O2 -DMOVES %s | FileCheck %s --check-prefixes=CHECK,MOVES
// RUN: %kernel-ir -O0 %s | FileCheck %s --check-prefixes=CHECK,STAYS
// RUN: %kernel-ir -O2 %s | FileCheck %s --check-prefixes=CHECK,STAYS

#ifdef MOVES
#define DISTANCE(From, To) ((To) - (From))
#else
// Rounding up to an alignment cannot reach another object.
#define DISTANCE(From, To) (((To) - (From)) & 15)
#endif

// CHECK-LABEL: define {{.*}}direct
// MOVES: or {{.*}}, 4611686018427387904
// STAYS-NOT: 4611686018427387904
// CHECK: call void @__cudasan_check(
__global__ void direct(int *A, int *B, int I) { A[DISTANCE(A, B) + I] = 1; }

__device__ long Saved;

__global__ void save(int *A, int *B) { Saved = DISTANCE(A, B); }

// CHECK-LABEL: define {{.*}}throughMemory
// MOVES: or {{.*}}, 4611686018427387904
// STAYS-NOT: 4611686018427387904
// CHECK: call void @__cudasan_check(
__global__ void throughMemory(int *A) { A[Saved] = 1; }

__global__ void saveLength(int *Length, int *A, int *B) { *Length = B - A; }

// CHECK-LABEL: define {{.*}}byLength
// CHECK-NOT: 4611686018427387904
// CHECK: ret void
__global__ void byLength(int *A, int *Length) { A[*Length] = 1; }

// CHECK-LABEL: define {{.*}}throughCall
static __device__ __attribute__((noinline)) void put(int *A, long I) {
  A[I] = 1;
}
__global__ void throughCall(int *A, int *B) { put(A, DISTANCE(A, B)); }

// CHECK-LABEL: define {{.*}}checked_{{.*}}put
// MOVES: or {{.*}}, 4611686018427387904
// STAYS-NOT: 4611686018427387904
// CHECK: call void @__cudasan_check(
