// Bits that a kernel sets or clears are written, and so is a result that its
// unwritten operand cannot change. The deciding operands come at run time.
// RUN: %compile %level -fcudasan-direct-launch %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t atomics 2>&1 | FileCheck %s --check-prefix=ATOMICS
// RUN: not %t testAndSet 2>&1 | FileCheck %s --check-prefix=TEST-AND-SET
// RUN: not %t swapped 2>&1 | FileCheck %s --check-prefix=SWAPPED
// RUN: not %t lock 2>&1 | FileCheck %s --check-prefix=LOCK
// RUN: not %t plain 2>&1 | FileCheck %s --check-prefix=PLAIN
// RUN: not %t tested 2>&1 | FileCheck %s --check-prefix=TESTED
// RUN: not %t united 2>&1 | FileCheck %s --check-prefix=UNITED
// RUN: not %t product 2>&1 | FileCheck %s --check-prefix=PRODUCT
// RUN: not %t floatProduct 2>&1 | FileCheck %s --check-prefix=FLOAT-PRODUCT
// RUN: not %t masks 2>&1 | FileCheck %s --check-prefix=MASKS
// RUN: not %t extremes 2>&1 | FileCheck %s --check-prefix=EXTREMES
// RUN: not %t cancelled 2>&1 | FileCheck %s --check-prefix=CANCELLED
// RUN: not %t difference 2>&1 | FileCheck %s --check-prefix=DIFFERENCE
// RUN: not %t atomicExtreme 2>&1 | FileCheck %s --check-prefix=ATOMIC-EXTREME

#include "Inputs/Memory.h"
#include <climits>
#include <cuda/atomic>

constexpr unsigned Wanted = 0x12345678;

__global__ void setAtomically(unsigned *Words, unsigned Bits) {
  const unsigned Bit = 1U << threadIdx.x;
  cuda::atomic_ref<unsigned, cuda::thread_scope_device> Third(Words[2]);
  if (Bits & Bit) {
    atomicOr(Words, Bit);
    atomicOr_block(Words + 1, Bit);
    Third.fetch_or(Bit, cuda::memory_order_relaxed);
  } else {
    atomicAnd(Words, ~Bit);
    atomicAnd_block(Words + 1, ~Bit);
    Third.fetch_and(~Bit, cuda::memory_order_relaxed);
  }
}

__global__ void countWanted(const unsigned *Words, int *Count) {
  atomicAdd(Count, Words[threadIdx.x] == Wanted);
}

static void expectWanted(const unsigned *Words, int Count) {
  int *Found = zeros(1);
  countWanted<<<1, Count>>>(Words, Found);
  EXPECT(fetch(Found) == Count);
}

// ATOMICS: is 12 bytes inside
// ATOMICS: SUMMARY: CudaSanitizer: uninitialized-read {{.*}} in countWanted
SCENARIO(atomics) {
  unsigned *Words = fresh<unsigned>(4);
  setAtomically<<<1, 32>>>(Words, Wanted);
  expectWanted(Words, 3 + Bug);
}

// The pattern has this bit, so setting it changes nothing.
__global__ void visit(unsigned *Visited, int *Count, bool Clears) {
  if (Clears)
    atomicAnd(Visited, ~4U);
  // TEST-AND-SET: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  if (!(atomicOr(Visited, 4) & 4))
    atomicAdd(Count, 1);
}

SCENARIO(testAndSet) {
  int *Count = zeros(1);
  visit<<<1, 1>>>(fresh<unsigned>(1), Count, !Bug);
  EXPECT(fetch(Count) == 1);
}

// The bug is to add to the byte.
__global__ void swapByte(unsigned *Word, unsigned Bits, bool Adds) {
  const unsigned Mask = 0xFFU << 8 * threadIdx.x;
  // SWAPPED: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  unsigned Found = *Word, Expected;
  do {
    Expected = Found;
    const unsigned Byte = (Adds * Expected + Bits) & Mask;
    Found = atomicCAS(Word, Expected, (Expected & ~Mask) | Byte);
  } while (Found != Expected);
}

SCENARIO(swapped) {
  unsigned *Word = fresh<unsigned>(1);
  swapByte<<<1, 4>>>(Word, Wanted, Bug);
  expectWanted(Word, 1);
}

__global__ void tryLock(int *Lock, int *Out) {
  // LOCK: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  *Out = atomicCAS(Lock, 1, 2) == 1;
}

SCENARIO(lock) {
  int *Out = zeros(1);
  tryLock<<<1, 1>>>(ones(!Bug), Out);
  EXPECT(fetch(Out) == 1);
}

__device__ __noinline__ unsigned withBit(unsigned Word, int Place, bool Is) {
  return Is ? Word | 1U << Place : Word & ~(1U << Place);
}

__global__ void setPlainly(unsigned *Words, unsigned Bits, int Count) {
  auto *Bytes = reinterpret_cast<uint8_t *>(Words + 5);
  unsigned Held = Words[1], Shifted = Words[4];
  for (int Place = 0; Place < Count; ++Place) {
    const unsigned Bit = 1U << Place, Is = Bits >> Place & 1;
    if (Is) {
      Words[0] |= Bit;
      Held |= Bit;
      Bytes[Place / 8] |= 1 << Place % 8;
    } else {
      Words[0] &= ~Bit;
      Held &= ~Bit;
      Bytes[Place / 8] &= ~(1 << Place % 8);
    }
    Words[2] = withBit(Words[2], Place, Is);
    Words[3] ^= (-Is ^ Words[3]) & Bit;
    Shifted = Shifted >> 1 | Is << 31;
  }
  Words[1] = Held;
  Words[4] = Shifted;
  Words[6] &= 0xFFFF;
  __syncthreads();
  Words[6] = (Words[6] & 0xFFFF0000) | Bits;
  // It sets no bit.
  Words[7] |= blockIdx.x;
}

// PLAIN: is 28 bytes inside
// PLAIN: SUMMARY: CudaSanitizer: uninitialized-read {{.*}} in countWanted
SCENARIO(plain) {
  unsigned *Words = fresh<unsigned>(8);
  setPlainly<<<1, 1>>>(Words, Wanted, 32);
  expectWanted(Words, 7 + Bug);
}

__device__ __noinline__ bool hasBit(unsigned Word, int Place) {
  return Word & 1U << Place;
}

__global__ void testBits(const unsigned *Words, int *Out) {
  // TESTED: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x] = hasBit(Words[threadIdx.x], blockIdx.x);
}

SCENARIO(tested) {
  int *Out = zeros(32);
  testBits<<<1, 32>>>(ones<unsigned>(32 - Bug), Out);
  EXPECT(sum(Out, 32) == 32);
}

__global__ void unite(const unsigned *Words, int *Out, int Count) {
  unsigned All = 0;
  for (int I = 0; I < Count; ++I)
    // UNITED: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
    All |= Words[I];
  *Out = All;
}

SCENARIO(united) {
  int *Out = zeros(1), *Words = ones(4);
  setOnes(Words + 4 + Bug, 8);
  unite<<<1, 1>>>(reinterpret_cast<unsigned *>(Words), Out, 12);
  EXPECT(fetch(Out) == 1);
}

template <typename T, typename Operation>
__global__ void apply(T *Fresh, const T *Operand, Operation Do) {
  Fresh[0] = Do(Fresh[0], *Operand);
}

template <typename T, typename Operation>
static void decide(T Operand, T Expected, Operation Do) {
  T *Loaded = fresh<T>(1), Result;
  CUDA(cudaMemcpy(Loaded, &Operand, sizeof Operand, cudaMemcpyDefault));
  T *Fresh = fresh<T>(1);
  apply<<<1, 1>>>(Fresh, Loaded, Do);
  CUDA(cudaMemcpy(&Result, Fresh, sizeof Result, cudaMemcpyDefault));
  EXPECT(Result == Expected);
}

#define DECIDE(T, Operand, Expected, Expression)                               \
  decide<T>(Operand, Expected,                                                 \
            [] __device__(T X, T Y) -> T { return Expression; })

// PRODUCT: SUMMARY: CudaSanitizer: uninitialized-read
SCENARIO(product) {
  DECIDE(int64_t, 0, 7, Y *X + 7);
  DECIDE(uint8_t, 0, 0, X *Y);
  DECIDE(int, 0, 0, __mul24(X, Y) + __mulhi(X, Y));
  DECIDE(int, Bug, 0, (X + 1) * Y);
}

// FLOAT-PRODUCT: SUMMARY: CudaSanitizer: uninitialized-read
SCENARIO(floatProduct) {
  DECIDE(float, 0, 0, Y == 0 ? 0 : X * Y);
  if (Bug)
    DECIDE(float, 0, 0, X *Y);
}

// MASKS: SUMMARY: CudaSanitizer: uninitialized-read
SCENARIO(masks) {
  DECIDE(int, 0, 1, ((X + 1) & Y) + 1);
  DECIDE(int, 1, 0, X % Y);
  DECIDE(int, 8, 0, ((X + 1) & 0xFF) >> Y);
  DECIDE(int, Bug ? 1 : -1, -1, (X + 1) | Y);
}

// EXTREMES: SUMMARY: CudaSanitizer: uninitialized-read
SCENARIO(extremes) {
  DECIDE(int, INT_MIN, INT_MIN, min(X, Y));
  DECIDE(int, INT_MAX, INT_MAX, max(Y, X));
  DECIDE(unsigned, Bug, 0, min(X, Y));
}

// CANCELLED: SUMMARY: CudaSanitizer: uninitialized-read
SCENARIO(cancelled) {
  DECIDE(int, 0, 0, X - X); // NOLINT(misc-unused-parameters)
  DECIDE(int, 0, 0, X ^ X); // NOLINT(misc-unused-parameters)
  DECIDE(unsigned, 3, 3, X + Y - X);
  if (Bug)
    DECIDE(unsigned, 3, 3, X + Y - 2 * X);
}

__global__ void subtract(int *Data, int *Other) {
  Data[threadIdx.x] ^= Data[threadIdx.x];
  // DIFFERENCE: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  Data[1] = Data[1] - Other[0];
}

SCENARIO(difference) {
  int *Data = fresh(2);
  if (!Bug)
    setOnes(Data + 1, 1);
  subtract<<<1, 1>>>(Data, ones(!Bug));
  EXPECT(sum(Data, 2) == 0);
}

__global__ void clamp(unsigned *Word, unsigned Limit) {
  // ATOMIC-EXTREME: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  atomicMin(Word, Limit);
}

SCENARIO(atomicExtreme) {
  int *Word = fresh(1);
  clamp<<<1, 1>>>(reinterpret_cast<unsigned *>(Word), Bug);
  EXPECT(fetch(Word) == 0);
}
