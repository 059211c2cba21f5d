// The pattern is legal data, however it was written and however it is read.
// Each bug leaves the last word out, to show that the reads are still checked.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t global 2>&1 | FileCheck %s --check-prefixes=CHECK,GLOBAL
// RUN: not %t shared 2>&1 | FileCheck %s --check-prefixes=CHECK,SHARED
// RUN: not %t local 2>&1 | FileCheck %s --check-prefixes=CHECK,LOCAL
// RUN: not %t heap 2>&1 | FileCheck %s --check-prefixes=CHECK,HEAP
// RUN: not %t fromHost 2>&1 | FileCheck %s --check-prefixes=CHECK,FROM-HOST
// RUN: not %t columns 2>&1 | FileCheck %s --check-prefixes=CHECK,COLUMNS

#include "Inputs/Memory.h"

constexpr int Words = 16;

template <typename T> __device__ T repeat(uint32_t Word, int Index) {
  __uint128_t Wide = Word * (~__uint128_t(0) / 0xFFFFFFFF);
  return T(Wide >> Index * sizeof(T) % 4 * 8);
}

template <typename T>
__device__ void fillAs(void *To, uint32_t Word, int Size) {
  for (int I = 0; I < Size / int(sizeof(T)); ++I)
    static_cast<T *>(To)[I] = repeat<T>(Word, I);
}

template <typename T> __device__ bool holdsAs(const void *From, uint32_t Word) {
  for (int I = 0; I < 4 * Words / int(sizeof(T)); ++I)
    // CHECK: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
    if (static_cast<const T *>(From)[I] != repeat<T>(Word, I))
      return false;
  return true;
}

__device__ bool holds(const void *From, uint32_t Word) {
  return holdsAs<uint32_t>(From, Word) && holdsAs<uint8_t>(From, Word) &&
         holdsAs<uint16_t>(From, Word) && holdsAs<uint64_t>(From, Word) &&
         holdsAs<__uint128_t>(From, Word);
}

struct Block {
  uint32_t Data[Words];
};

enum Writer {
  Store1,
  Store2,
  Store4,
  Store8,
  Store16,
  Exchange,
  Add,
  Memset,
  Memcpy,
  Writers
};

__device__ __noinline__ void fill(uint32_t *To, uint32_t Word, int Count,
                                  int How, const Block &Source) {
  switch (How) {
  case Store1:
    return fillAs<uint8_t>(To, Word, 4 * Count);
  case Store2:
    return fillAs<uint16_t>(To, Word, 4 * Count);
  case Store4:
    return fillAs<uint32_t>(To, Word, 4 * Count);
  case Store8:
    return fillAs<uint64_t>(To, Word, 4 * Count);
  case Store16:
    return fillAs<__uint128_t>(To, Word, 4 * Count);
  case Exchange:
    for (int I = 0; I < Count; ++I)
      atomicExch(To + I, Word);
    return;
  case Add:
    for (int I = 0; I < Count; ++I) {
      To[I] = 0x01010101;
      atomicAdd(To + I, Word - 0x01010101);
    }
    return;
  case Memset:
    for (int I = 0; I < 4 * Count; ++I)
      memset(reinterpret_cast<char *>(To) + I, repeat<uint8_t>(Word, I),
             blockDim.x);
    return;
  default:
    memcpy(To, &Source, 4 * Count);
  }
}

enum Space { Given, Shared, Local, Heap };

__global__ void roundTrip(Space Where, uint32_t *Global, Block Source,
                          int Count, int How, int *Out) {
  __shared__ __align__(16) uint32_t Tile[Words];
  alignas(16) uint32_t Array[Words];
  uint32_t *To = Where == Given    ? Global
                 : Where == Shared ? Tile
                 : Where == Local  ? Array
                                   : static_cast<uint32_t *>(malloc(4 * Words));
  fill(To, Source.Data[0], Count, How, Source);
  *Out = holds(To, Source.Data[0]);
  if (Where == Heap)
    free(To);
}

static Block blockOf(uint32_t Word) {
  Block Made;
  for (uint32_t &Element : Made.Data)
    Element = Word;
  return Made;
}

// A word that matches in part fools a narrow read.
constexpr uint32_t Samples[] = {Pattern,    0x11117FE5, 0x7FF51111, 0x111111E5,
                                0x11F57F11, 0x7FF57F11, 0x7FE57FF5};

static void everyWriter(Space Where, bool Bug) {
  int *Out = fresh(1);
  for (uint32_t Word : Samples)
    for (int How = 0; How < Writers; ++How) {
      // A GPU has no atomics on local memory.
      if (Where == Local && (How == Exchange || How == Add))
        continue;
      roundTrip<<<1, 1>>>(Where, fresh<uint32_t>(Words), blockOf(Word),
                          Words - Bug, How, Out);
      EXPECT(fetch(Out) == 1);
    }
}

// GLOBAL: in {{.*}}holdsAs<
SCENARIO(global) { everyWriter(Given, Bug); }
// SHARED: in {{.*}}holdsAs<
SCENARIO(shared) { everyWriter(Shared, Bug); }
// LOCAL: in {{.*}}holdsAs<
SCENARIO(local) { everyWriter(Local, Bug); }
// HEAP: in {{.*}}holdsAs<
SCENARIO(heap) { everyWriter(Heap, Bug); }

__global__ void check(const void *From, uint32_t Word, int *Out) {
  *Out = holds(From, Word);
}

static void expectWord(const void *From, uint32_t Word) {
  int *Out = fresh(1);
  check<<<1, 1>>>(From, Word, Out);
  EXPECT(fetch(Out) == 1);
}

// FROM-HOST: in {{.*}}holdsAs<
SCENARIO(fromHost) {
  for (uint32_t Word : Samples) {
    Block Source = blockOf(Word), *First = fresh<Block>(1);
    CUDA(cudaMemcpy(First, &Source, 4 * (Words - Bug), cudaMemcpyDefault));
    expectWord(First, Word);

    // On by an odd distance, and back.
    char *Odd = fresh<char>(sizeof(Block) + 1) + 1;
    Block *Last = fresh<Block>(1);
    CUDA(cudaMemcpy(Odd, First, sizeof(Block), cudaMemcpyDefault));
    CUDA(cudaMemcpy(Last, Odd, sizeof(Block), cudaMemcpyDefault));
    expectWord(Last, Word);
  }
}

// COLUMNS: in {{.*}}holdsAs<
SCENARIO(columns) {
  char *To = fresh<char>(4 * Words);
  for (int Byte = 0; Byte < 4; ++Byte)
    CUDA(
        cudaMemset2D(To + Byte, 4, Pattern >> 8 * Byte & 0xFF, 1, Words - Bug));
  expectWord(To, Pattern);
}

// Once the pattern is data, memory that the host can write is no longer judged.
SCENARIO(hostVisible) {
  uint32_t *Managed, *Pinned;
  CUDA(cudaMallocManaged(&Managed, sizeof(Block)));
  CUDA(cudaMallocHost(&Pinned, sizeof(Block)));
  int *Out = fresh(1);
  for (uint32_t *To : {Managed, Pinned}) {
    roundTrip<<<1, 1>>>(Given, To, blockOf(Pattern), Words, Store4, Out);
    EXPECT(fetch(Out) == 1);
  }
}

__device__ __align__(16) Block Variable;

SCENARIO(variable) {
  Block Source = blockOf(Pattern), *Copy = fresh<Block>(1);
  void *Address;
  CUDA(cudaMemcpyToSymbol(Variable, &Source, sizeof Source));
  CUDA(cudaGetSymbolAddress(&Address, Variable));
  expectWord(Address, Pattern);
  CUDA(cudaMemcpyFromSymbol(Copy, Variable, sizeof Source, 0,
                            cudaMemcpyDefault));
  expectWord(Copy, Pattern);
}
