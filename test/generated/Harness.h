// What the programs of `kernels` share. A program runs the kernels whose seeds
// are its arguments, and prints a line after each.

#ifndef CUDASAN_TEST_GENERATED_HARNESS_H
#define CUDASAN_TEST_GENERATED_HARNESS_H

#include "Prelude.h"

struct Results {
  // A value that the compiler cannot know.
  unsigned Zero;
  unsigned Sum;
  unsigned Path;
};

extern __shared__ uint4 Dynamic[];
static __device__ int Indices[] = {3, 0, 7, 1, 6, 2, 5, 4};

// These use every byte of an element, so that no part of a load is dead. They
// take values, so that each access stays on its own line.
template <typename T> INLINE unsigned fold(T V) { return V; }
INLINE unsigned fold(float V) { return __builtin_bit_cast(unsigned, V); }
INLINE unsigned fold(uint64_t V) { return V + (V >> 32); }
INLINE unsigned fold(uchar3 V) { return V.x + V.y + V.z; }
INLINE unsigned fold(uint2 V) { return V.x + V.y; }
INLINE unsigned fold(uint3 V) { return V.x + V.y + V.z; }
INLINE unsigned fold(uint4 V) { return V.x + V.y + V.z + V.w; }

template <typename T> INLINE T make(unsigned V) {
  if constexpr (__is_class(T))
    return T{decltype(T::x)(V)};
  else
    return T(V);
}

template <typename T> NOINLINE T *pick(bool Test, T *First, T *Second) {
  return Test ? First : Second;
}
template <typename T> INLINE T *pickInline(bool Test, T *First, T *Second) {
  return Test ? First : Second;
}

static NOINLINE void finish(Results *Out, unsigned Sum, unsigned Path) {
  __atomic_fetch_add(&Out->Sum, Sum, __ATOMIC_RELAXED);
  __atomic_fetch_add(&Out->Path, Path, __ATOMIC_RELAXED);
}

inline void *allocateManaged(size_t Size) {
  void *Memory;
  require(cudaMallocManaged(&Memory, Size));
  return Memory;
}

inline void *makeTable(void *First, void *Second) {
  void *const Entries[] = {First, Second};
  void *Table = allocate(sizeof(Entries));
  require(cudaMemcpy(Table, Entries, sizeof(Entries), cudaMemcpyHostToDevice));
  return Table;
}

struct Launcher {
  long Seed;
  void (*Launch)(Results *);
};

inline void runSeed(const Launcher &L, Results *Out) {
  Results Host;
  require(cudaMemset(Out, 0, sizeof(Host)));
  L.Launch(Out);
  require(cudaGetLastError());
  require(cudaMemcpy(&Host, Out, sizeof(Host), cudaMemcpyDeviceToHost));
  printf("seed %ld took path %u\n", L.Seed, Host.Path);
  // A later report ends the process without flushing.
  fflush(stdout);
}

inline int runSeeds(int Count, char **Arguments,
                    std::initializer_list<Launcher> Launchers) {
  auto *Out = static_cast<Results *>(allocate(sizeof(Results)));
  for (int I = 1; I < Count; ++I)
    for (const Launcher &L : Launchers)
      if (L.Seed == atol(Arguments[I]))
        runSeed(L, Out);
  return 0;
}

#endif // CUDASAN_TEST_GENERATED_HARNESS_H
