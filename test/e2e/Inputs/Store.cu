// The second translation unit of programs/separate-compilation.cu.

__device__ void store(int *Array, int Index) { Array[Index] = 1; }
