// The kernels of a module that the program loads itself are checked, whichever
// way their arguments are passed.
// REQUIRES: gpu-device
// RUN: %compile -O2 -DMODULE --cuda-device-only --offload-arch=sm_90 -S %s -o %t.ptx
// RUN: %compile -O2 %s -lcuda -o %t
// RUN: env MODULE=%t.ptx %t 2>&1 | %passed
// RUN: env MODULE=%t.ptx not %t module 2>&1 | FileCheck %s
// RUN: env MODULE=%t.ptx not %t library 2>&1 | FileCheck %s

#ifdef MODULE
extern "C" __global__ void fill(int *Out) {
  // CHECK: 0 bytes after the 128-byte region
  // CHECK: int *Out = 0x{{.*}}: 32 elements
  // CHECK: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x] = 1;
}
#else
#include "Inputs/Driver.h"

// Each load may give the kernel the handle of the one before.
SCENARIO(module) {
  int *Out = zeros(32);
  void *Arguments[] = {static_cast<void *>(&Out)};
  for (int Round = 0; Round < 3; ++Round) {
    CUmodule Module;
    CUfunction Fill;
    DRIVER(cuModuleLoad(&Module, getenv("MODULE")));
    DRIVER(cuModuleGetFunction(&Fill, Module, "fill"));
    DRIVER(cuLaunchKernel(Fill, 1, 1, 1, 32 + (Bug && Round == 2), 1, 1, 0,
                          nullptr, Arguments, nullptr));
    EXPECT(sum(Out, 32) == 32);
    DRIVER(cuModuleUnload(Module));
  }
}

SCENARIO(library) {
  int *Out = zeros(32);
  size_t Size = sizeof Out;
  void *Packed[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, static_cast<void *>(&Out),
                    CU_LAUNCH_PARAM_BUFFER_SIZE, &Size, CU_LAUNCH_PARAM_END};
  CUlibrary Library;
  CUkernel Fill;
  DRIVER(cuLibraryLoadFromFile(&Library, getenv("MODULE"), nullptr, nullptr, 0,
                               nullptr, nullptr, 0));
  DRIVER(cuLibraryGetKernel(&Fill, Library, "fill"));
  DRIVER(cuLaunchKernel(reinterpret_cast<CUfunction>(Fill), 1, 1, 1, 32 + Bug,
                        1, 1, 0, nullptr, nullptr, Packed));
  EXPECT(sum(Out, 32) == 32);
}
#endif
