// Device arrays that are written only as far as a test wants.

#ifndef CUDASAN_TEST_E2E_UNINIT_INPUTS_MEMORY_H
#define CUDASAN_TEST_E2E_UNINIT_INPUTS_MEMORY_H

#include "Scenario.h"
#include <cstdint>

/// What fresh memory holds.
constexpr uint32_t Pattern = 0x7FF57FE5;

template <typename T = int> T *fresh(size_t Count) {
  T *Array;
  CUDA(cudaMalloc(&Array, Count * sizeof(T)));
  return Array;
}

/// Sets Count elements to 1, with no kernel.
template <typename T> T *setOnes(T *Array, int Count) {
  T *Host = new T[Count];
  for (int I = 0; I < Count; ++I)
    Host[I] = T(1);
  CUDA(cudaMemcpy(Array, Host, Count * sizeof(T), cudaMemcpyDefault));
  CUDA(cudaDeviceSynchronize());
  delete[] Host;
  return Array;
}

/// Returns 32 elements, of which the first Written are 1.
template <typename T = int> T *ones(int Written) {
  return setOnes(fresh<T>(32), Written);
}

#endif
