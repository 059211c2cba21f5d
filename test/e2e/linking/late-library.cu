// A checked library that is loaded after CUDA has started sees less, and says
// so once. Under `cudasan run`, it sees all.
// REQUIRES: gpu-device
// RUN: %compile -O2 -DLIBRARY -fPIC -shared %s -o %t.so
// RUN: %nvcc -ccbin %host-cxx %s -o %t
// RUN: %t %t.so 32 2>&1 | FileCheck %s --check-prefix=LATE --implicit-check-not=CudaSanitizer
// RUN: not %t %t.so 33 2>&1 | FileCheck %s --check-prefixes=LATE,ADOPTED
// RUN: %cudasan-tool run -- %t %t.so 32 2>&1 | FileCheck %s --check-prefix=WHOLE --implicit-check-not=CudaSanitizer
// RUN: not %cudasan-tool run -- %t %t.so 33 2>&1 | FileCheck %s --check-prefix=SEEN
// RUN: %t %t.so 0 2>&1 | FileCheck %s --check-prefixes=LATE,DOUBTED
// RUN: env CUDASAN_OPTIONS=assume_all_syncs_seen=1 not %t %t.so 0 2>&1 | FileCheck %s --check-prefixes=LATE,ASSUMED

// LATE: CudaSanitizer: warning: CUDA was in use before the first checked object
// ADOPTED: 0 bytes after the 128-byte region
// ADOPTED-NEXT: allocated by a call that came before cudasan
// DOUBTED: warning: stream order goes unchecked
// ASSUMED: ERROR: CudaSanitizer: stream-order-violation
// WHOLE: PASSED{{.*}} 1 of 1 launch checked
// SEEN: 0 bytes after the 128-byte region
// SEEN-NEXT: allocated by cudaMalloc here:

#ifdef LIBRARY
static __global__ void fill(int *Out) { Out[threadIdx.x] = 1; }

// With no threads given, it uses memory of its own out of order.
extern "C" void launch(int *Out, int Threads) {
  cudaStream_t Other = nullptr;
  if (!Threads) {
    cudaStreamCreateWithFlags(&Other, cudaStreamNonBlocking);
    cudaMallocAsync(&Out, sizeof(int), nullptr);
  }
  fill<<<1, Threads ? Threads : 1, 0, Other>>>(Out);
}
#else
#include <cstdlib>
#include <dlfcn.h>

int main(int, char **Arguments) {
  int *Out = nullptr;
  cudaMalloc(&Out, 32 * sizeof(int));
  void *Library = dlopen(Arguments[1], RTLD_NOW);
  if (!Library)
    return 2;
  reinterpret_cast<void (*)(int *, int)>(dlsym(Library, "launch"))(
      Out, int(strtol(Arguments[2], nullptr, 10)));
  return cudaFree(Out);
}
#endif
