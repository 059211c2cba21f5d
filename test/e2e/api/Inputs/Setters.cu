// A kernel that sets a flag, and needs more stack than the kernel that waits for
// it. The runtime learns that of a whole module, so it has its own.

__device__ __noinline__ int depthOf(int Levels) {
  return Levels == 0 ? 0 : depthOf(Levels - 1) * 3 % 1009 + 1;
}

__global__ void setAfterRecursion(int *Flag) {
  atomicExch(Flag, depthOf(*Flag + 40));
}
