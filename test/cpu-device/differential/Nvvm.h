// Calls any llvm.nvvm intrinsic by name, whether or not Clang has a builtin.

#ifndef CUDASAN_TEST_DIFFERENTIAL_NVVM_H
#define CUDASAN_TEST_DIFFERENTIAL_NVVM_H

#include "Harness.h"

// NVVM("name", Result(Parameters), (Arguments)). Each declaration needs an
// identifier of its own.
#define NVVM(Name, ...) NVVM_NUMBERED(__COUNTER__, Name, __VA_ARGS__)
#define NVVM_NUMBERED(N, Name, ...) NVVM_DECLARED(N, Name, __VA_ARGS__)
#define NVVM_DECLARED(N, Name, Type, Arguments)                                \
  ({                                                                           \
    extern __device__ Identity<Type> nvvm##N asm("llvm.nvvm." Name);           \
    nvvm##N Arguments;                                                         \
  })

template <typename T> using Identity = T;
using SharedPointer = __attribute__((address_space(3))) void *;
using GlobalPointer = __attribute__((address_space(1))) void *;

#endif // CUDASAN_TEST_DIFFERENTIAL_NVVM_H
