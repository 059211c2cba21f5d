// nvcc's predefined macros, and the attributes that Clang would ignore.

#ifndef CUDASAN_NVCC_MACROS_H
#define CUDASAN_NVCC_MACROS_H

// Clang defines it as nothing, which `#if` does not take.
#undef __CUDACC__
#define __CUDACC__ 1

#define __CUDA_API_VER_MAJOR__ __CUDACC_VER_MAJOR__
#define __CUDA_API_VER_MINOR__ __CUDACC_VER_MINOR__
#define __CUDACC_DEVICE_ATOMIC_BUILTINS__ 1
#define __NVCC_DIAG_PRAGMA_SUPPORT__ 1
#ifdef __CUDA_ARCH__
#define CUDA_DOUBLE_MATH_FUNCTIONS 1
#endif

#if defined(__CUDA_ARCH_FEAT_SM90_ALL) ||                                      \
    defined(__CUDA_ARCH_FEAT_SM100_ALL) ||                                     \
    defined(__CUDA_ARCH_FEAT_SM103_ALL) ||                                     \
    defined(__CUDA_ARCH_FEAT_SM110_ALL) ||                                     \
    defined(__CUDA_ARCH_FEAT_SM120_ALL) || defined(__CUDA_ARCH_FEAT_SM121_ALL)
#define __CUDA_ARCH_SPECIFIC__ __CUDA_ARCH__
#define __CUDA_ARCH_FAMILY_SPECIFIC__ __CUDA_ARCH__
#undef __CUDA_HAS_ARCH_SPECIFIC
#undef __CUDA_HAS_ARCH_FAMILY_SPECIFIC
#define __CUDA_HAS_ARCH_SPECIFIC(N) (__CUDA_ARCH__ == (N) * 10)
#define __CUDA_HAS_ARCH_FAMILY_SPECIFIC(N)                                     \
  (__CUDA_ARCH__ >= (N) * 10 && __CUDA_ARCH__ / 100 == (N) / 10)
#endif

// CCCL has to know that the compiler is Clang, so it looks before the rest of
// the source is told otherwise.
#if __has_include(<cuda/std/__cccl/compiler.h>)
#include <cuda/std/__cccl/compiler.h>
#endif
#define __NVCC__ 1

// Clang needs no wrapper around a lambda to hand it to a kernel.
#define __nv_is_extended_device_lambda_closure_type(...) false
#define __nv_is_extended_host_device_lambda_closure_type(...) false
#define __nv_is_extended_device_lambda_with_preserved_return_type(...) false

// CUTLASS turns it off for Clang, and tensor maps then land in local memory.
#define CUTLASS_GRID_CONSTANT_SUPPORTED

// The plugin acts on these. Unlike an annotation, a section also reaches the IR
// from an extern declaration.
#undef __managed__
#undef __cluster_dims__
#undef __maxnreg__
#define __managed__ __attribute__((device, section("cudasan.managed")))
#define __cluster_dims__(...)                                                  \
  __attribute__((annotate("nvvm.cluster_dim", ##__VA_ARGS__)))
#define __maxnreg__(...) __attribute__((annotate("nvvm.maxnreg", __VA_ARGS__)))

// Hints, which change no result.
#undef __inline_hint__
#undef __local_maxnreg__
#undef __nv_pure__
#define __inline_hint__
#define __local_maxnreg__(...)
#define __nv_pure__

// It changes what a launch's dimensions mean, so it must not be ignored.
#undef __block_size__
#define __block_size__(...)                                                    \
  _Pragma("GCC error \"cudasan does not support __block_size__\"")

#endif // CUDASAN_NVCC_MACROS_H
