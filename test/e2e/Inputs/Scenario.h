// The main function and helpers of the end-to-end tests.
//
// Compiling is the slow part of a test, so related bugs share a program. Each
// is a SCENARIO whose body is correct unless Bug is set. `program NAME` runs
// one scenario with its bug; `program` runs them all without.

#ifndef CUDASAN_TEST_E2E_INPUTS_SCENARIO_H
#define CUDASAN_TEST_E2E_INPUTS_SCENARIO_H

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_runtime.h>

#define EXPECT(Condition) expect(Condition, #Condition, __FILE__, __LINE__)
#define CUDA(Call) expectSuccess(Call, #Call, __FILE__, __LINE__)

// CUDA 13 added the edges' data to the calls on graphs, and took the index of
// the failed copy from batches.
#if CUDART_VERSION >= 13000
#define NO_EDGE_DATA nullptr,
#define NO_INDEX
#else
#define NO_EDGE_DATA
#define NO_INDEX nullptr,
#endif

#define SCENARIO(Name)                                                         \
  static void Name(bool Bug);                                                  \
  static Scenario Name##Scenario(#Name, Name);                                 \
  static void Name([[maybe_unused]] bool Bug)

inline void expect(bool Holds, const char *What, const char *File, int Line) {
  if (Holds)
    return;
  fprintf(stderr, "%s:%d: failed: %s\n", File, Line, What);
  exit(2);
}

inline void expectSuccess(cudaError_t Error, const char *Call, const char *File,
                          int Line) {
  if (Error != cudaSuccess)
    fprintf(stderr, "%s\n", cudaGetErrorName(Error));
  expect(Error == cudaSuccess, Call, File, Line);
}

/// Returns a device array of zeros.
inline int *zeros(int Count) {
  int *Array;
  CUDA(cudaMalloc(&Array, Count * sizeof(int)));
  CUDA(cudaMemset(Array, 0, Count * sizeof(int)));
  CUDA(cudaDeviceSynchronize());
  return Array;
}

/// Returns a device array that holds 0, 1, 2 and so on.
inline int *iota(int Count) {
  int *Array = zeros(Count);
  int *Host = new int[Count];
  for (int I = 0; I < Count; ++I)
    Host[I] = I;
  CUDA(cudaMemcpy(Array, Host, Count * sizeof(int), cudaMemcpyDefault));
  CUDA(cudaDeviceSynchronize());
  delete[] Host;
  return Array;
}

/// The sum of iota(Count).
constexpr int triangle(int Count) { return Count * (Count - 1) / 2; }

/// Waits for the device, and adds up an array in any kind of memory.
inline int sum(const int *Array, int Count) {
  CUDA(cudaGetLastError());
  CUDA(cudaDeviceSynchronize());
  int *Host = new int[Count];
  CUDA(cudaMemcpy(Host, Array, Count * sizeof(int), cudaMemcpyDefault));
  int Sum = 0;
  for (int I = 0; I < Count; ++I)
    Sum += Host[I];
  delete[] Host;
  return Sum;
}

inline int fetch(const int *Element) { return sum(Element, 1); }

/// A node in the list of the program's scenarios, which is in source order.
struct Scenario {
  Scenario(const char *Name, void (*Run)(bool)) noexcept
      : Name(Name), Run(Run) {
    *Tail = this;
    Tail = &Next;
  }

  const char *Name;
  void (*Run)(bool Bug);
  Scenario *Next = nullptr;

  static inline Scenario *First = nullptr;
  static inline Scenario **Tail = &First;
};

// NOLINTNEXTLINE(misc-definitions-in-headers): one file per program includes it.
int main(int Argc, char **Argv) {
  bool Bug = Argc > 1;
  bool Found = false;
  for (const Scenario *S = Scenario::First; S; S = S->Next) {
    if (Bug && strcmp(S->Name, Argv[1]) != 0)
      continue;
    S->Run(Bug);
    Found = true;
  }
  EXPECT(Found);
  puts("passed");
}

#endif
