// What the programs of `correct-kernels` share. A program's first argument is
// the seconds that a kernel may take, and the rest are seeds. After each kernel
// it prints a digest of the kernel's output.

#ifndef CUDASAN_TEST_GENERATED_CORRECTHARNESS_H
#define CUDASAN_TEST_GENERATED_CORRECTHARNESS_H

#include "Prelude.h"

#include <unistd.h>

constexpr unsigned InputWords = 256;
constexpr unsigned MaxThreads = 1024;
constexpr unsigned AllLanes = ~0U;
// cuda-uninit takes its slow path where a program uses this value itself.
constexpr unsigned Poison = 0x7FF57FE5;

// All threads of a launch update these with atomics. They start at zero.
struct Totals {
  unsigned Sum;
  unsigned Bits;
  unsigned Most;
  unsigned Tickets;
  unsigned long long Wide;
};

// In has InputWords words, and End is its end. Out and Scratch are unwritten,
// with a word for each thread, and so is Partials, with one for each block.
#define KERNEL_PARAMETERS                                                      \
  const unsigned *In, const unsigned *End, Totals *All, unsigned N,            \
      unsigned *Out, unsigned *Scratch, unsigned *Partials
#define FUNCTION_PARAMETERS                                                    \
  const unsigned *In, const unsigned *End, Totals *All, unsigned N, unsigned V

#define THREAD (threadIdx.x + blockDim.x * threadIdx.y)
#define ATOMIC(Operation, Address, Value)                                      \
  __scoped_atomic_##Operation(Address, Value, __ATOMIC_RELAXED,                \
                              __MEMORY_SCOPE_DEVICE)

extern __shared__ unsigned Dynamic[];

struct Padded {
  uint8_t Tag;
  unsigned Value;
};

// Floats hold small integers, so that their sums are exact in any order.
template <typename T> INLINE T make(unsigned V) { return V; }
template <> INLINE float make(unsigned V) { return V & 0xFFF; }
template <> INLINE uint64_t make(unsigned V) { return V * 0x100000001; }
template <> INLINE uint2 make(unsigned V) { return {V, ~V}; }
template <> INLINE Padded make(unsigned V) {
  Padded Result;
  Result.Tag = V >> 3;
  Result.Value = V;
  return Result;
}

template <typename T> INLINE unsigned fold(T V) { return V; }
INLINE unsigned fold(uint64_t V) { return V + (V >> 32); }
INLINE unsigned fold(uint2 V) { return V.x * 3 + V.y; }
INLINE unsigned fold(Padded V) { return V.Tag + V.Value; }

INLINE unsigned compareAndSwap(unsigned *At, unsigned Old, unsigned New) {
  return __nvvm_atom_cas_gen_i(reinterpret_cast<int *>(At), Old, New);
}

INLINE void addWithRetries(unsigned *At, unsigned Value) {
  unsigned Expected, Seen = 0;
  do {
    Expected = Seen;
    Seen = compareAndSwap(At, Expected, Expected + Value);
  } while (Seen != Expected);
}

struct Launch {
  long Seed;
  void (*Kernel)(KERNEL_PARAMETERS);
  unsigned Blocks;
  dim3 Block;
  unsigned SharedBytes;
  unsigned N;
};

inline const unsigned *makeInput() {
  unsigned Words[InputWords], State = 1;
  for (unsigned &Word : Words) {
    State = State * 1664525 + 1013904223;
    Word = State >> 29 ? State ^ State >> 15 : Poison;
  }
  auto *In = static_cast<unsigned *>(allocate(sizeof(Words)));
  require(cudaMemcpy(In, Words, sizeof(Words), cudaMemcpyHostToDevice));
  return In;
}

// FNV-1a.
inline uint64_t addToDigest(uint64_t Digest, const void *Device, size_t Size) {
  unsigned char Bytes[MaxThreads * sizeof(unsigned)];
  require(cudaMemcpy(Bytes, Device, Size, cudaMemcpyDeviceToHost));
  for (size_t I = 0; I < Size; ++I)
    Digest = (Digest ^ Bytes[I]) * 0x100000001B3;
  return Digest;
}

inline uint64_t runKernel(Launch L, const unsigned *In) {
  const size_t Size = L.Blocks * L.Block.x * L.Block.y * sizeof(unsigned);
  const unsigned *End = In + InputWords;
  void *All = allocate(sizeof(Totals)), *Out = allocate(Size);
  void *Scratch = allocate(Size);
  void *Partials = allocate(L.Blocks * sizeof(unsigned));
  void *Arguments[] = {&In, &End, &All, &L.N, &Out, &Scratch, &Partials};
  const auto RunOnce = [&] {
    require(cudaMemset(All, 0, sizeof(Totals)));
    require(cudaLaunchKernel(reinterpret_cast<void *>(L.Kernel), L.Blocks,
                             L.Block, Arguments, L.SharedBytes, nullptr));
    require(cudaDeviceSynchronize());
    return addToDigest(addToDigest(0xCBF29CE484222325, Out, Size), All,
                       sizeof(Totals));
  };
  uint64_t Digest = RunOnce();
#ifdef __CUDASAN_UNINIT__
  // By its third launch, a direct copy runs its fast body.
  if (RunOnce() != Digest || RunOnce() != Digest)
    Digest = 0;
#endif
  for (void *Memory : {All, Out, Scratch, Partials})
    require(cudaFree(Memory));
  return Digest;
}

inline int runSeeds(int Count, char **Arguments,
                    std::initializer_list<Launch> Launches) {
  const unsigned *In = makeInput();
  for (int I = 2; I < Count; ++I)
    for (const Launch &L : Launches)
      if (L.Seed == atol(Arguments[I])) {
        // The signal ends the process, and the hung kernel with it.
        alarm(atoi(Arguments[1]));
        printf("seed %ld gave %016lx\n", L.Seed, runKernel(L, In));
        fflush(stdout);
      }
  alarm(0);
  require(cudaFree(const_cast<unsigned *>(In)));
  return 0;
}

#endif // CUDASAN_TEST_GENERATED_CORRECTHARNESS_H
