// The part of unseen-writers.cu that is built with no checks.

#include <cstddef>

__global__ void copyBytes(char *To, const char *From, size_t Size) {
  for (size_t I = threadIdx.x; I < Size; I += blockDim.x)
    To[I] = From[I];
}

void copyUnchecked(char *To, const char *From, size_t Size) {
  copyBytes<<<1, 64>>>(To, From, Size);
}

static __global__ void storeThrough(int *const *Table, int Index, int Value) {
  Table[0][Index] = Value;
}

void storeUnchecked(int *const *Table, int Index, int Value) {
  storeThrough<<<1, 1>>>(Table, Index, Value);
}
