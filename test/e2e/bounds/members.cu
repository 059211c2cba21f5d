// An array member ends where the next field begins, unless the program means to
// treat the struct as something else.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t nextField 2>&1 | FileCheck %s --check-prefix=NEXTFIELD
// RUN: not %t method 2>&1 | FileCheck %s --check-prefix=METHOD
// RUN: not %t accessor 2>&1 | FileCheck %s --check-prefix=ACCESSOR
// RUN: not %t decayed 2>&1 | FileCheck %s --check-prefix=DECAYED
// RUN: not %t cursor 2>&1 | FileCheck %s --check-prefix=CURSOR
// RUN: not %t atomic 2>&1 | FileCheck %s --check-prefix=ATOMIC
// RUN: not %t shared 2>&1 | FileCheck %s --check-prefix=SHARED
// RUN: not %t variable 2>&1 | FileCheck %s --check-prefix=VARIABLE
// RUN: not %t element 2>&1 | FileCheck %s --check-prefix=ELEMENT
// RUN: not %t local 2>&1 | FileCheck %s --check-prefix=LOCAL
// RUN: not %t flat 2>&1 | FileCheck %s --check-prefix=FLAT
// RUN: not %t far 2>&1 | FileCheck %s --check-prefix=FAR
// RUN: not %t nested 2>&1 | FileCheck %s --check-prefix=NESTED
// RUN: not %t before 2>&1 | FileCheck %s --check-prefix=BEFORE

#include "Scenario.h"

#include <cstddef>

struct Cell {
  int First[4];
  int Middle;
  int Second[3];
  int Last;

  __device__ int get(int I) const {
    // METHOD: SUMMARY: CudaSanitizer: intra-object-overflow {{.*}}.cu:[[@LINE+1]]:
    return Second[I];
  }
  __device__ int &operator[](int I) { return First[I]; }
};

template <class T> static T *zeroed(int Count = 1) {
  return reinterpret_cast<T *>(zeros(Count * sizeof(T) / sizeof(int)));
}

__global__ void fill(Cell *C) {
  // NEXTFIELD: WRITE of size 4 {{.*}} by thread (4,0,0)
  // NEXTFIELD: 0 bytes after the 16-byte member array 'First'
  // NEXTFIELD: SUMMARY: CudaSanitizer: intra-object-overflow {{.*}}.cu:[[@LINE+1]]:
  C->First[threadIdx.x] = 1;
}

SCENARIO(nextField) {
  Cell *C = zeroed<Cell>();
  fill<<<1, 4 + Bug>>>(C);
  EXPECT(sum(C->First, 5) == 4);
}

__global__ void callMethod(const Cell *C, int I, int *Out) { *Out = C->get(I); }

SCENARIO(method) { callMethod<<<1, 1>>>(zeroed<Cell>(), -Bug, zeros(1)); }

__global__ void callAccessor(Cell *C, int I) {
  // ACCESSOR: SUMMARY: CudaSanitizer: intra-object-overflow {{.*}}.cu:[[@LINE+1]]:
  (*C)[I] = 1;
}

SCENARIO(accessor) { callAccessor<<<1, 1>>>(zeroed<Cell>(), 3 + Bug); }

__global__ void decay(Cell *C, int I) {
  int *Items = C->Second;
  // DECAYED: SUMMARY: CudaSanitizer: intra-object-overflow {{.*}}.cu:[[@LINE+1]]:
  Items[I] = 1;
}

SCENARIO(decayed) { decay<<<1, 1>>>(zeroed<Cell>(), 2 + Bug); }

__global__ void walk(Cell *C, int Count) {
  for (int *Item = C->First; Item != &C->First[Count]; ++Item)
    // CURSOR: SUMMARY: CudaSanitizer: intra-object-overflow {{.*}}.cu:[[@LINE+1]]:
    *Item = Count;
}

SCENARIO(cursor) { walk<<<1, 1>>>(zeroed<Cell>(), 4 + Bug); }

__global__ void count(Cell *C, int Bin) {
  // ATOMIC: SUMMARY: CudaSanitizer: intra-object-overflow {{.*}}.cu:[[@LINE+1]]:
  atomicAdd(&C->First[Bin], 1);
}

SCENARIO(atomic) { count<<<1, 1>>>(zeroed<Cell>(), 3 + Bug); }

__global__ void fillShared(int I, int *Out) {
  __shared__ Cell Tile;
  // SHARED: SUMMARY: CudaSanitizer: intra-object-overflow {{.*}}.cu:[[@LINE+1]]:
  Tile.First[I] = I;
  *Out = Tile.First[3];
}

SCENARIO(shared) { fillShared<<<1, 1>>>(3 + Bug, zeros(1)); }

struct Grid {
  Cell Cells[2];
  Cell Spare;
  int Rows[2][3];
  int Last;
};
__device__ Grid Variable;

__global__ void fillVariable(int I, int J) {
  // VARIABLE: SUMMARY: CudaSanitizer: intra-object-overflow {{.*}}.cu:[[@LINE+1]]:
  Variable.Cells[0].First[I] = 1;
  // ELEMENT: SUMMARY: CudaSanitizer: intra-object-overflow {{.*}}.cu:[[@LINE+1]]:
  Variable.Cells[J].Middle = 1;
}

SCENARIO(variable) { fillVariable<<<1, 1>>>(3 + Bug, 1); }
SCENARIO(element) { fillVariable<<<1, 1>>>(3, 1 + Bug); }

template <int Count> __global__ void fillLocal(int *Out) {
  Cell Local = {};
#pragma unroll
  for (int I = 0; I < Count; ++I)
    // LOCAL: SUMMARY: CudaSanitizer: intra-object-overflow {{.*}}.cu:[[@LINE+1]]:
    Local.First[I] = Out[0];
  Out[0] = Local.First[1] + Local.Middle;
}

SCENARIO(local) { (Bug ? fillLocal<5> : fillLocal<4>)<<<1, 1>>>(zeros(1)); }

__global__ void walkFlat(Grid *G, int I) {
  G->Rows[0][I % 6] = 1;
  int *Flat = &G->Rows[0][0];
  // FLAT: SUMMARY: CudaSanitizer: intra-object-overflow {{.*}}.cu:[[@LINE+1]]:
  Flat[I] = 1;
}

SCENARIO(flat) { walkFlat<<<1, 1>>>(zeroed<Grid>(), 5 + Bug); }

__global__ void leaveObject(Cell *C, int I) {
  // FAR: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  C->First[I] = 1;
}

SCENARIO(far) { leaveObject<<<1, 1>>>(zeroed<Cell>(), Bug ? 9 : 3); }

struct Packet {
  int Count;
  int Items[2];
};
struct Followed {
  Packet Head;
  int Next;
};

__global__ void fillPackets(Followed *F, int I, int J) {
  // NESTED: SUMMARY: CudaSanitizer: intra-object-overflow {{.*}}.cu:[[@LINE+1]]:
  F->Head.Items[I] = 1;
  // BEFORE: SUMMARY: CudaSanitizer: intra-object-overflow {{.*}}.cu:[[@LINE+1]]:
  reinterpret_cast<Packet *>(F)->Items[J] = 1;
}

SCENARIO(nested) { fillPackets<<<1, 1>>>(zeroed<Followed>(), 1 + Bug, 0); }
SCENARIO(before) { fillPackets<<<1, 1>>>(zeroed<Followed>(), 1, -Bug); }

struct alignas(16) Padded {
  int Count;
  int Items[2];
};
struct Unaligned {
  Unaligned();
  long Count;
  char Items[3];
};
struct NestedLast {
  int Tag;
  Packet Body;
};
struct Header {
  int Count;
  int Items[1];
};
struct WithStorage {
  Header Head;
  int Storage[15];
};

__global__ void growTails(void *Memory, int I) {
  static_cast<Packet *>(Memory)->Items[I] = 1;
  static_cast<Padded *>(Memory)->Items[I] = 1;
  static_cast<Unaligned *>(Memory)->Items[I] = 1;
  static_cast<NestedLast *>(Memory)->Body.Items[I] = 1;
  static_cast<WithStorage *>(Memory)->Head.Items[I] = 1;
  __shared__ int Buffer[16];
  reinterpret_cast<Packet *>(Buffer)->Items[I] = 1;
}

SCENARIO(flexible) { growTails<<<1, 1>>>(zeros(16), 12); }

struct Overlaid {
  union {
    int Few[2];
    int Many[8];
  };
  int Last;
};
struct Named {
  int Id;
  char Name[4];
  int Last;
};

__global__ void reinterpret(Cell *C, Overlaid *O, Named *N, int I) {
  O->Few[I] = 1;
  memset(C->First, 0, sizeof(int) * (I + 1));
  __builtin_memcpy(C->First, O->Many, 20);
  *reinterpret_cast<int2 *>(&C->Second[1]) = {1, 1};
  reinterpret_cast<int4 *>(C->First)[I / 4].x = 1;
  reinterpret_cast<char *>(C->First)[4 * I] = 1;
  reinterpret_cast<int *>(C)[I] = 1;
  reinterpret_cast<Named *>(N->Name - offsetof(Named, Name))->Id = 1;
  __shared__ Cell Tile;
  reinterpret_cast<int *>(&Tile)[I] = 1;
}

SCENARIO(reinterpreted) {
  reinterpret<<<1, 1>>>(zeroed<Cell>(), zeroed<Overlaid>(), zeroed<Named>(), 4);
}

struct Left : virtual Cell {
  int Own[2];
};
struct Diamond : Left, virtual Packet {};

__global__ void useVirtualBases(int I, int *Out) {
  Diamond Object;
  Left &Part = Object;
  Part.First[I] = Part.Own[I / 2] = Object.Items[I / 2] = 1;
  *Out = Object.First[I] + Object.Own[I / 2];
}

SCENARIO(virtualBases) {
  int *Out = zeros(1);
  useVirtualBases<<<1, 1>>>(3, Out);
  EXPECT(fetch(Out) == 2);
}

struct Vertex {
  int Position[3], Colour;
};

__global__ void sumPositions(const Vertex *Vertices, int Count, int *Out) {
  const int *X = Vertices->Position;
  for (int I = 0; I < Count; ++I)
    *Out += X[I * (sizeof(Vertex) / sizeof(int))];
}

SCENARIO(sameMemberOfLaterStructs) {
  int *Out = zeros(1);
  sumPositions<<<1, 1>>>((Vertex *)iota(12), 3, Out);
  EXPECT(fetch(Out) == 0 + 4 + 8);
}
