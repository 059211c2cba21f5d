// A library that is loaded again has new kernels at its old addresses.
// RUN: %compile -O2 -fcudasan-direct-launch -DLIBRARY -fPIC -shared %s -o %t.first.so
// RUN: %compile -O2 -fcudasan-direct-launch -DLIBRARY -fPIC -shared %s -o %t.second.so
// RUN: %compile -O2 %s -o %t
// RUN: env CUDASAN_OPTIONS=verbosity=1 %t %t.first.so %t.second.so 32 2>&1 | FileCheck %s --check-prefix=FITS
// RUN: not %t %t.first.so %t.second.so 33 2>&1 | FileCheck %s

// FITS: 9 of the launches were direct

#ifdef LIBRARY
static __global__ void fill(int *Out) {
  // CHECK: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x] = 1;
}

extern "C" void launch(int *Out, int Threads) { fill<<<1, Threads>>>(Out); }
#else
#include <cstdlib>
#include <dlfcn.h>

static void launchFrom(const char *Path, int *Out, int Threads) {
  void *Library = dlopen(Path, RTLD_NOW);
  if (!Library)
    abort();
  reinterpret_cast<void (*)(int *, int)>(dlsym(Library, "launch"))(Out,
                                                                   Threads);
  cudaDeviceSynchronize();
  dlclose(Library);
}

int main(int, char **Arguments) {
  int *Out = nullptr;
  cudaMalloc(&Out, 32 * sizeof(int));
  // Others may bind to the first library's symbols, which keeps it loaded.
  launchFrom(Arguments[1], Out, 32);
  for (int Round = 0; Round < 7; ++Round)
    launchFrom(Arguments[2], Out, 32);
  launchFrom(Arguments[2], Out, int(strtol(Arguments[3], nullptr, 10)));
  return cudaFree(Out);
}
#endif
