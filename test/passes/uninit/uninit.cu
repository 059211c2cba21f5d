// What cuda-uninit leaves on the fast path.
// RUN: %kernel-ir -fno-sanitize=cuda-bounds -O2 %s > %t.ll
// RUN: FileCheck %s < %t.ll
// RUN: FileCheck %s --check-prefix=STORES < %t.ll

// One branch serves both loads and the store, whose sum cannot be the poison.
// CHECK-LABEL: define {{.*}}@add(
// CHECK-NOT: br
// CHECK-COUNT-2: icmp eq i32 %{{.*}}, 2146795493
// CHECK-NOT: 2146795493
// CHECK: br i1
// CHECK-NOT: br i1
// CHECK: ret void
// STORES-DAG: @__cudasan_v{{[0-9]+}}_stores_add = {{.*}} c"\01\00\00\00\04\00\01\00\01\00"
extern "C" __global__ void add(float *Out, const float *A, const float *B) {
  Out[threadIdx.x] = A[threadIdx.x] + B[threadIdx.x];
}

// It serves a move too, although the pointers may be equal.
// CHECK-LABEL: define {{.*}}@move(
// CHECK: br i1
// CHECK-NOT: br i1
// CHECK: ret void
extern "C" __global__ void move(float *To, const float *From) {
  To[threadIdx.x] = From[threadIdx.x];
}

// A constant that holds no poison needs no test, and leaves the store width narrow.
// CHECK-LABEL: define {{.*}}@clear(
// CHECK-NOT: br
// CHECK: ret void
// STORES-DAG: @__cudasan_v{{[0-9]+}}_stores_clear = {{.*}} c"\01\00\00\00\01\00"
extern "C" __global__ void clear(int *Out) { Out[threadIdx.x] = 0; }

// A local that is written before it is read leaves no trace.
// CHECK-LABEL: define {{.*}}@written(
// CHECK-NOT: alloca
// CHECK-NOT: @__cudasan_use
// CHECK: ret void
extern "C" __global__ void written(int *Out, int N) {
  int Pair[2], Chosen;
  for (int I = 0; I < 2; ++I)
    Pair[I] = N + I;
  if (N > 3)
    Chosen = Pair[0];
  else
    Chosen = Pair[1] * N;
  *Out = Chosen;
}

// One that is not is reported, though the optimizer would fold its read away.
// CHECK-LABEL: define {{.*}}@unwritten(
// CHECK-NOT: alloca
// CHECK: call void @__cudasan_use(
// CHECK: ret void
extern "C" __global__ void unwritten(int *Out, int N) {
  int Chosen;
  if (N > 3)
    Chosen = 1;
  *Out = Chosen;
}

// Shared memory is filled first.
// CHECK-LABEL: define {{.*}}@tiled(
// CHECK: store {{.*}}2146795493{{.*}} addrspace(3)
// CHECK: call void @llvm.nvvm.barrier
// CHECK: load i32
extern "C" __global__ void tiled(int *Out) {
  __shared__ int Tile[64];
  *Out = Tile[threadIdx.x];
}

// A pointer from memory may lead to any allocation.
// STORES-DAG: @__cudasan_v{{[0-9]+}}_stores_indirect = {{.*}} c"\02\00\00\00\01\00\01\00"
extern "C" __global__ void indirect(short **Rows, const volatile short *In) {
  *Rows[threadIdx.x] = *In;
}

// An update in place loads all its elements before it stores any.
// CHECK-LABEL: define {{.*}}@inPlace(
// CHECK: call i32 @__cudasan_follow_loads(
// CHECK-NOT: @__cudasan_follow_loads(
// CHECK: {{^}}}
extern "C" __global__ void inPlace(int *Array, int Factor) {
  for (int I = 0; I < 4; ++I)
    (Array + threadIdx.x)[32 * I] *= Factor;
}
