// What the host or an unchecked kernel wrote counts as written, even where it
// matches the pattern by chance.
// RUN: %compile -fno-sanitize=cuda-address -O2 -c %S/Inputs/Unchecked.cu -o %t.plain.o
// RUN: %compile -O2 -c %s -o %t.o
// RUN: %compile %t.o %t.plain.o -o %t
// RUN: %t 2>&1 | FileCheck %s --check-prefix=SILENT --implicit-check-not=ERROR
// RUN: not %t uncheckedKernel 2>&1 | FileCheck %s --check-prefix=UNCHECKED-KERNEL
// RUN: not %t outOfReach 2>&1 | FileCheck %s --check-prefix=OUT-OF-REACH
// RUN: not %t behindTable 2>&1 | FileCheck %s --check-prefix=BEHIND-TABLE
// RUN: not %t host 2>&1 | FileCheck %s --check-prefix=HOST
// RUN: not %t padded 2>&1 | FileCheck %s --check-prefix=PADDED
// RUN: not %t sparse 2>&1 | FileCheck %s --check-prefix=SPARSE

// SILENT: warning: these kernels ran unchecked:
// SILENT-DAG: copyBytes(char*, char const*, unsigned long)

#include "Inputs/Memory.h"

void copyUnchecked(char *To, const char *From, size_t Size);
void storeUnchecked(int *const *Table, int Index, int Value);

constexpr int Size = 1 << 16;

// Bytes match by the hundred. A half and a whole word are planted.
static const char *randomBytes() {
  static uint32_t Words[Size / 4];
  uint64_t State = 1;
  for (uint32_t &Word : Words) {
    State = State * 6364136223846793005 + 1442695040888963407;
    Word = State >> 32;
  }
  Words[1000] = 0x11117FE5;
  Words[2000] = 0x7FF51111;
  Words[3000] = Pattern;
  return reinterpret_cast<const char *>(Words);
}

template <typename T> __global__ void countOdd(const char *In, int *Count) {
  for (size_t I = threadIdx.x; I < Size / sizeof(T); I += blockDim.x)
    // UNCHECKED-KERNEL: is {{65528|65532}} bytes inside the 65536-byte region
    // UNCHECKED-KERNEL: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+3]]:
    // HOST: is {{65528|65532}} bytes inside the 65536-byte region
    // HOST: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
    if (reinterpret_cast<const T *>(In)[I] % 2)
      atomicAdd(Count, 1);
}

template <typename T> static void readAs(const char *In) {
  const char *Bytes = randomBytes();
  int *Count = zeros(1), Expected = 0;
  for (size_t I = 0; I < Size; I += sizeof(T))
    Expected += Bytes[I] & 1;
  countOdd<T><<<1, 64>>>(In, Count);
  EXPECT(fetch(Count) == Expected);
}

static void readAtEachWidth(const char *In) {
  readAs<uint32_t>(In);
  readAs<uint16_t>(In);
  readAs<uint8_t>(In);
}

__global__ void increment(int *Array) { ++Array[threadIdx.x]; }

// One unwritten word is enough where no unchecked kernel could have stored it.
// OUT-OF-REACH: is 124 bytes inside the 128-byte region
SCENARIO(outOfReach) {
  int *Other = ones(32 - Bug);
  copyUnchecked(fresh<char>(8), reinterpret_cast<char *>(zeros(2)), 8);
  increment<<<1, 32>>>(Other);
  EXPECT(sum(Other, 32) == 64);
}

// The unchecked kernel stores the pattern through a pointer that it loads.
// BEHIND-TABLE: unseen-writers.cu:[[@LINE+9]]
SCENARIO(behindTable) {
  int *Target = ones(15), *Other = ones(32 - Bug), **Table = fresh<int *>(1);
  CUDA(cudaMemcpy(static_cast<void *>(Table), static_cast<void *>(&Target),
                  sizeof Target, cudaMemcpyDefault));
  setOnes(Target + 16, 16);
  storeUnchecked(Table, 15, Pattern);
  increment<<<1, 32>>>(Target);
  EXPECT(fetch(Target + 15) == Pattern + 1);
  increment<<<1, 32>>>(Other);
  EXPECT(sum(Other, 32) == 64);
}

SCENARIO(uncheckedKernel) {
  char *From = fresh<char>(Size), *To = fresh<char>(Size);
  CUDA(cudaMemcpy(From, randomBytes(), Size, cudaMemcpyDefault));
  copyUnchecked(To, From, Size - 8 * Bug);
  readAtEachWidth(To);
}

SCENARIO(host) {
  char *Managed, *Pinned, *Copy = fresh<char>(Size);
  CUDA(cudaMallocManaged(&Managed, Size));
  CUDA(cudaMallocHost(&Pinned, Size));
  for (char *To : {Managed, Pinned}) {
    memcpy(To, randomBytes(), Size - 8 * Bug);
    readAtEachWidth(To);
    CUDA(cudaMemcpy(Copy, To, Size, cudaMemcpyDefault));
    readAtEachWidth(Copy);
  }
}

struct Tagged {
  uint8_t Tag;
  double Weight;
  unsigned IsOdd : 1;
};

__global__ void addTags(const Tagged *In, Tagged *Copies, int *Sum) {
  Tagged Own = In[threadIdx.x];
  Copies[threadIdx.x] = Own;
  atomicAdd(Sum, Own.Tag + In[threadIdx.x].Tag + In[threadIdx.x].IsOdd);
  // PADDED: SUMMARY: CudaSanitizer: uninitialized-read {{.*}} in addTags
  atomicAdd(Sum, In[threadIdx.x].Weight != 1);
}

// One tag, and every other bit-field, leaves its word looking unwritten.
SCENARIO(padded) {
  Tagged *Pinned, *Copy = fresh<Tagged>(256), *Spare = fresh<Tagged>(256);
  CUDA(cudaMallocHost(&Pinned, 256 * sizeof(Tagged)));
  for (int I = 0; I < 256 - 8 * Bug; ++I) {
    Pinned[I].Tag = I;
    Pinned[I].Weight = 1;
    Pinned[I].IsOdd = I % 2;
  }
  CUDA(cudaMemcpy(Copy, Pinned, 256 * sizeof(Tagged), cudaMemcpyDefault));
  for (const Tagged *In : {Pinned, Copy}) {
    int *Sum = zeros(1);
    addTags<<<1, 256>>>(In, Spare, Sum);
    EXPECT(fetch(Sum) == 255 * 256 + 128);
  }
}

struct Slot {
  uint8_t Before[32], Tag, Between[35];
  unsigned IsSet : 1;
  uint8_t After[56];
};

__global__ void addSlots(const Slot *Slots, int Spare, int *Sum) {
  const Slot &Own = Slots[threadIdx.x];
  atomicAdd(Sum, Own.Tag + Own.IsSet);
  for (int I = 0; I < Spare; ++I)
    // SPARSE: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
    atomicAdd(Sum, Own.After[23 + I]);
}

// The host's bytes and bits lie far from any other data.
SCENARIO(sparse) {
  Slot *Slots;
  CUDA(cudaMallocManaged(&Slots, 256 * sizeof(Slot)));
  for (int I = 0; I < 256; ++I) {
    Slots[I].Tag = I;
    Slots[I].IsSet = 1;
  }
  int *Sum = zeros(1);
  addSlots<<<1, 256>>>(Slots, 2 * Bug, Sum);
  EXPECT(fetch(Sum) == triangle(257));
}
