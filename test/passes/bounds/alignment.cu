// An access is checked for the alignment that its type needs, unless that is
// certain.
// RUN: %kernel-ir -O0 %s | FileCheck %s
// RUN: %kernel-ir -O2 %s | FileCheck %s

using Vector = float __attribute__((vector_size(16)));

// CHECK-LABEL: define {{.*}}wide
// CHECK: [[LOW:%.+]] = and i{{32|64}} %{{.*}}, 15
// CHECK: icmp {{eq|ne}} i{{32|64}} [[LOW]], 0
// CHECK: call void @__cudasan_check(
__global__ void wide(Vector *Out) { *Out = Vector{1, 2, 3, 4}; }

// CHECK-LABEL: define {{.*}}shifted
// CHECK: [[LOW:%.+]] = and i{{32|64}} %{{.*}}, 15
// CHECK: icmp {{eq|ne}} i{{32|64}} [[LOW]], 12
// CHECK: call void @__cudasan_check(
__global__ void shifted(float *Out) {
  *reinterpret_cast<Vector *>(Out + 1) = Vector{1, 2, 3, 4};
}

struct __attribute__((packed)) Packed {
  int Field;
};

// CHECK-LABEL: define {{.*}}packed
// CHECK-NOT: and i{{32|64}} %{{.*}}, 3{{(,|$)}}
// CHECK: call void @__cudasan_check(
__global__ void packed(Packed *Out) { Out->Field = 1; }

__device__ __attribute__((aligned(4))) char Bytes[512];

// These stay in bounds, so alignment alone decides. Without the variable, Clang
// would see the misalignment and store single bytes.

// CHECK-LABEL: define {{.*}}anyOffset
// CHECK: call void @__cudasan_check(
__global__ void anyOffset(unsigned I) {
  auto *Word = reinterpret_cast<int *>(Bytes + I % 64);
  *Word = 1;
}

// CHECK-LABEL: define {{.*}}oddOffset
// CHECK: call void @__cudasan_check(
__global__ void oddOffset() {
  auto *Word = reinterpret_cast<int *>(Bytes + 2);
  *Word = 1;
}

// CHECK-LABEL: define {{.*}}wholeWords
// CHECK-NOT: call void @__cudasan_check(
// CHECK: ret void
__global__ void wholeWords(unsigned I) {
  auto *Word = reinterpret_cast<int *>(Bytes + I % 64 * 4);
  *Word = 1;
}
