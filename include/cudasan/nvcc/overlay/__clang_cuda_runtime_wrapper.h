// Stands in for the header with which Clang starts each CUDA source, and leaves
// the source with the macros and declarations that nvcc would give it.

#ifndef CUDASAN_NVCC_OVERLAY_RUNTIME_WRAPPER_H
#define CUDASAN_NVCC_OVERLAY_RUNTIME_WRAPPER_H

// Clang's threadIdx and its kin cannot be copied or deduced as a uint3. Its
// header comes first, so that only those variables get other names.
#define threadIdx __clang_threadIdx
#define blockIdx __clang_blockIdx
#define blockDim __clang_blockDim
#define gridDim __clang_gridDim
#include <__clang_cuda_builtin_vars.h>
#undef threadIdx
#undef blockIdx
#undef blockDim
#undef gridDim

// Clang's loads are not volatile, so they would be hoisted out of a loop that
// polls. The toolkit's take their place.
#define __ldcg __clang_ldcg
#define __ldcs __clang_ldcs
#define __ldcv __clang_ldcv
#define __stwt __clang_stwt
// Clang's fast math leaves these precise.
#ifdef __CLANG_GPU_APPROX_TRANSCENDENTALS__
#define __nv_exp10f __nv_fast_exp10f
#define __nv_expf __nv_fast_expf
#define __nv_log10f __nv_fast_log10f
#define __nv_powf __nv_fast_powf
#define __nv_tanf __nv_fast_tanf
#define __nv_tanhf __nv_fast_tanhf
#endif
// Clang would include this with macros that suit only its own threadIdx.
#define CURAND_MTGP32_KERNEL_H
// The toolkit would include <new> before the device's malloc is declared.
#pragma push_macro("__CUDACC_EXTENDED_LAMBDA__")
#undef __CUDACC_EXTENDED_LAMBDA__
#include_next <__clang_cuda_runtime_wrapper.h>
#pragma pop_macro("__CUDACC_EXTENDED_LAMBDA__")
#undef CURAND_MTGP32_KERNEL_H
#undef __ldcg
#undef __ldcs
#undef __ldcv
#undef __stwt

// The plugin turns their uses into reads of special registers.
extern const __device__ uint3 threadIdx, blockIdx;
extern const __device__ dim3 blockDim, gridDim;

// Clang's versions of these are as good, and the optimizer understands them.
#define __ldg __toolkit_ldg
#define __funnelshift_l __toolkit_funnelshift_l
#define __funnelshift_lc __toolkit_funnelshift_lc
#define __funnelshift_r __toolkit_funnelshift_r
#define __funnelshift_rc __toolkit_funnelshift_rc
#undef __SM_32_INTRINSICS_HPP__
#include <sm_32_intrinsics.hpp>
#undef __ldg
#undef __funnelshift_l
#undef __funnelshift_lc
#undef __funnelshift_r
#undef __funnelshift_rc

// Sources count on nvcc to include these.
#include <assert.h>
#include <math.h>
#include <new>
#include <stdio.h>
#include <time.h>
#ifdef __CUDACC_EXTENDED_LAMBDA__
#include <functional>
#include <utility>
#endif

#include <cudasan/nvcc/atomics.h>
#include <cudasan/nvcc/functions.h>
#include <cudasan/nvcc/macros.h>
#include <cudasan/nvcc/simd.h>

#endif // CUDASAN_NVCC_OVERLAY_RUNTIME_WRAPPER_H
