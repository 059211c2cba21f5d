// The driver's calls that describe and launch kernels. Their handles come from
// cudaGetFuncBySymbol and cudaGetKernel, which give the same one.

#include "runtime/cpu/api/driver/Export.h"

using namespace cudasan::cpu::api;

static void forbidPackedArguments(void **Extra) {
  if (Extra && Extra[0] != CU_LAUNCH_PARAM_END)
    unsupported("kernel arguments that are packed in 'extra'");
}

static cudaError_t
launchPlainly(const void *Function, unsigned GridX, unsigned GridY,
              unsigned GridZ, unsigned BlockX, unsigned BlockY, unsigned BlockZ,
              unsigned Shared, cudaStream_t S, void **Arguments, void **Extra) {
  forbidPackedArguments(Extra);
  return cudaLaunchKernel(Function, {GridX, GridY, GridZ},
                          {BlockX, BlockY, BlockZ}, Arguments, Shared, S);
}
EXPORT_PTSZ(cuLaunchKernel, launchPlainly)

static cudaError_t launchCooperatively(const void *Function, unsigned GridX,
                                       unsigned GridY, unsigned GridZ,
                                       unsigned BlockX, unsigned BlockY,
                                       unsigned BlockZ, unsigned Shared,
                                       cudaStream_t S, void **Arguments) {
  return cudaLaunchCooperativeKernel(Function, {GridX, GridY, GridZ},
                                     {BlockX, BlockY, BlockZ}, Arguments,
                                     Shared, S);
}
EXPORT_PTSZ(cuLaunchCooperativeKernel, launchCooperatively)

static cudaError_t launchWithAttributes(const CUlaunchConfig *How,
                                        const void *Function, void **Arguments,
                                        void **Extra) {
  static_assert(sizeof(CUlaunchAttribute) == sizeof(cudaLaunchAttribute));
  if (!How)
    return cudaErrorInvalidValue;
  forbidPackedArguments(Extra);
  const cudaLaunchConfig_t Config = {
      {How->gridDimX, How->gridDimY, How->gridDimZ},
      {How->blockDimX, How->blockDimY, How->blockDimZ},
      How->sharedMemBytes,
      How->hStream,
      reinterpret_cast<cudaLaunchAttribute *>(How->attrs),
      How->numAttrs};
  return cudaLaunchKernelExC(&Config, Function, Arguments);
}
EXPORT_PTSZ(cuLaunchKernelEx, launchWithAttributes)

static int pickAttribute(const cudaFuncAttributes &All,
                         CUfunction_attribute Which) {
  switch (Which) {
  case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    return All.maxThreadsPerBlock;
  case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
    return int(All.sharedSizeBytes);
  case CU_FUNC_ATTRIBUTE_NUM_REGS:
    return All.numRegs;
  case CU_FUNC_ATTRIBUTE_PTX_VERSION:
  case CU_FUNC_ATTRIBUTE_BINARY_VERSION:
    return All.binaryVersion;
  case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
    return All.maxDynamicSharedSizeBytes;
  case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
    return All.preferredShmemCarveout;
  default:
    require(unsigned(Which) < CU_FUNC_ATTRIBUTE_MAX);
    return 0;
  }
}

static cudaError_t getFunctionAttribute(int *Value, CUfunction_attribute Which,
                                        const void *Function) {
  cudaFuncAttributes All;
  const cudaError_t Result = cudaFuncGetAttributes(&All, Function);
  return Result == cudaSuccess
             ? call([&] { deref(Value) = pickAttribute(All, Which); })
             : Result;
}
EXPORT(cuFuncGetAttribute, getFunctionAttribute)

EXPORT(cuFuncSetAttribute, cudaFuncSetAttribute)
EXPORT(cuFuncSetCacheConfig, cudaFuncSetCacheConfig)
EXPORT(cuFuncGetName, cudaFuncGetName)
EXPORT(cuKernelGetName, cudaFuncGetName)
EXPORT(cuKernelGetFunction, cudaGetFuncBySymbol)
EXPORT(cuOccupancyAvailableDynamicSMemPerBlock,
       cudaOccupancyAvailableDynamicSMemPerBlock)
EXPORT(cuOccupancyMaxActiveBlocksPerMultiprocessor,
       cudaOccupancyMaxActiveBlocksPerMultiprocessor)
EXPORT(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
       cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags)
