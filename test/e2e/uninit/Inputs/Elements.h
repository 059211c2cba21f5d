// Inputs on which Thrust and CUB read unwritten bytes, and rightly so.

#ifndef CUDASAN_TEST_E2E_UNINIT_INPUTS_ELEMENTS_H
#define CUDASAN_TEST_E2E_UNINIT_INPUTS_ELEMENTS_H

#include "Memory.h"
#include <algorithm>
#include <cuda_fp16.h>
#include <vector>

/// Part of a warp, part of one tile, and several tiles and a part.
constexpr int Counts[] = {5, 1001, 20011};

/// Has three bytes of padding after Tag, and a whole word at the end.
struct alignas(16) Padded {
  char Tag;
  int Value, Negated;
};

// Each element stands for a number below 256.
__host__ __device__ inline int number(const Padded &P) {
  return P.Tag == 1 && P.Negated == -P.Value ? P.Value : -1;
}
__host__ __device__ inline int number(uint8_t Byte) { return Byte; }
__host__ __device__ inline int number(__half Half) { return int(float(Half)); }

__device__ inline void assign(Padded &P, int Number) {
  P.Tag = 1;
  P.Value = Number;
  P.Negated = -Number;
}
__device__ inline void assign(uint8_t &Byte, int Number) { Byte = Number; }
__device__ inline void assign(__half &Half, int Number) {
  Half = float(Number);
}

/// Takes all 256 values, in runs of three.
constexpr int numberAt(int Index) { return Index / 3 * 101 % 256; }

inline std::vector<int> numbers(int Count) {
  std::vector<int> Numbers(Count);
  for (int I = 0; I < Count; ++I)
    Numbers[I] = numberAt(I);
  return Numbers;
}

template <typename T> __global__ void generate(T *Out, int Count) {
  for (int I = threadIdx.x; I < Count; I += blockDim.x)
    assign(Out[I], numberAt(I));
}

template <typename T> T *elements(int Count, int Unwritten = 0) {
  T *Array = fresh<T>(Count);
  generate<<<1, 64>>>(Array, Count - Unwritten);
  return Array;
}

template <typename T>
__global__ void toNumbers(const T *In, int *Out, int Count) {
  for (int I = threadIdx.x; I < Count; I += blockDim.x)
    Out[I] = number(In[I]);
}

/// A kernel reads the result, which must therefore count as written.
template <typename T>
void expectNumbers(const T *Array, const std::vector<int> &Expected) {
  std::vector<int> Actual(Expected.size());
  int *Numbers = fresh(Actual.size() + 1);
  toNumbers<<<1, 64>>>(Array, Numbers, Actual.size());
  CUDA(cudaMemcpy(Actual.data(), Numbers, Actual.size() * sizeof(int),
                  cudaMemcpyDefault));
  EXPECT(Actual == Expected);
}

/// Calls a CUB algorithm with temporary storage that nothing has written.
template <typename Algorithm> void withStorage(Algorithm Call) {
  size_t Size = 0;
  CUDA(Call(nullptr, Size));
  CUDA(Call(fresh<char>(Size), Size));
}

struct Add {
  template <typename T> __device__ T operator()(const T &A, const T &B) const {
    T Sum;
    assign(Sum, (number(A) + number(B)) & 255);
    return Sum;
  }
};

struct Less {
  template <typename T>
  __device__ bool operator()(const T &A, const T &B) const {
    return number(A) < number(B);
  }
};

struct IsOdd {
  template <typename T> __device__ bool operator()(const T &A) const {
    return number(A) & 1;
  }
};

template <typename T> T zero() { return T(0.0F); }
template <> inline Padded zero() { return {1, 0, 0}; }

inline std::vector<int> sorted(int Count) {
  std::vector<int> Numbers = numbers(Count);
  std::sort(Numbers.begin(), Numbers.end());
  return Numbers;
}

inline std::vector<int> prefixSums(int Count) {
  std::vector<int> Sums = numbers(Count);
  for (int I = 1; I < Count; ++I)
    Sums[I] = (Sums[I - 1] + Sums[I]) % 256;
  return Sums;
}

inline std::vector<int> oddNumbers(int Count) {
  std::vector<int> Odd;
  for (int Number : numbers(Count))
    if (Number % 2)
      Odd.push_back(Number);
  return Odd;
}

#endif
