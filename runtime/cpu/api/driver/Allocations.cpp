// The driver's calls that allocate and free memory.

#include "runtime/cpu/api/driver/Export.h"

// Unlike the runtime API, the driver refuses an empty allocation on the device.

static cudaError_t allocateLinear(void **Result, size_t Size) {
  return Size ? cudaMalloc(Result, Size) : cudaErrorInvalidValue;
}
EXPORT(cuMemAlloc, allocateLinear)

static cudaError_t allocatePitched(void **Result, size_t *Pitch, size_t Width,
                                   size_t Height, unsigned Element) {
  return Width && Height && (Element == 4 || Element == 8 || Element == 16)
             ? cudaMallocPitch(Result, Pitch, Width, Height)
             : cudaErrorInvalidValue;
}
EXPORT(cuMemAllocPitch, allocatePitched)

static cudaError_t allocateManaged(void **Result, size_t Size, unsigned Flags) {
  return Size ? cudaMallocManaged(Result, Size, Flags) : cudaErrorInvalidValue;
}
EXPORT(cuMemAllocManaged, allocateManaged)

EXPORT(cuMemFree, cudaFree)
EXPORT(cuMemGetInfo, cudaMemGetInfo)
EXPORT(cuMemAdvise, cudaMemAdvise)
EXPORT_PTSZ(cuMemPrefetchAsync, cudaMemPrefetchAsync)
EXPORT_PTSZ(cuStreamAttachMemAsync, cudaStreamAttachMemAsync)

EXPORT(cuMemAllocHost, cudaMallocHost)
EXPORT(cuMemHostAlloc, cudaHostAlloc)
EXPORT(cuMemFreeHost, cudaFreeHost)
EXPORT(cuMemHostRegister, cudaHostRegister)
EXPORT(cuMemHostUnregister, cudaHostUnregister)
EXPORT(cuMemHostGetDevicePointer, cudaHostGetDevicePointer)
EXPORT(cuMemHostGetFlags, cudaHostGetFlags)

EXPORT_PTSZ(cuMemAllocAsync, cudaMallocAsync)
EXPORT_PTSZ(cuMemAllocFromPoolAsync, cudaMallocFromPoolAsync)
EXPORT_PTSZ(cuMemFreeAsync, cudaFreeAsync)
EXPORT(cuDeviceGetDefaultMemPool, cudaDeviceGetDefaultMemPool)
EXPORT(cuDeviceGetMemPool, cudaDeviceGetMemPool)
EXPORT(cuDeviceSetMemPool, cudaDeviceSetMemPool)
EXPORT(cuMemPoolCreate, cudaMemPoolCreate)
EXPORT(cuMemPoolDestroy, cudaMemPoolDestroy)
EXPORT(cuMemPoolTrimTo, cudaMemPoolTrimTo)
EXPORT(cuMemPoolGetAttribute, cudaMemPoolGetAttribute)
EXPORT(cuMemPoolSetAttribute, cudaMemPoolSetAttribute)
EXPORT(cuMemPoolGetAccess, cudaMemPoolGetAccess)
EXPORT(cuMemPoolSetAccess, cudaMemPoolSetAccess)
