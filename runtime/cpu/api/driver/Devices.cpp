// The driver's calls that list and describe devices. A device's handle is its
// ordinal.

#include "runtime/cpu/api/Device.h"
#include "runtime/cpu/api/driver/Export.h"

#include <cstdio>

using namespace cudasan::cpu::api;

static cudaError_t initializeDriver(unsigned Flags) {
  return call([&] { require(Flags == 0); });
}
EXPORT(cuInit, initializeDriver)

EXPORT(cuDriverGetVersion, cudaDriverGetVersion)
EXPORT(cuDeviceGetCount, cudaGetDeviceCount)
EXPORT(cuDeviceGetPCIBusId, cudaDeviceGetPCIBusId)
EXPORT(cuDeviceGetByPCIBusId, cudaDeviceGetByPCIBusId)
EXPORT(cuDeviceCanAccessPeer, cudaDeviceCanAccessPeer)
EXPORT(cuDeviceGetP2PAttribute, cudaDeviceGetP2PAttribute)

static cudaError_t getDeviceHandle(CUdevice *Handle, int Ordinal) {
  return call([&] { deref(Handle) = deviceAt(Ordinal).Ordinal; });
}
EXPORT(cuDeviceGet, getDeviceHandle)

// The runtime API has no name for the attribute of virtual memory.
static cudaError_t getDeviceAttribute(int *Value, int Which, int Ordinal) {
  const cudaError_t Result =
      cudaDeviceGetAttribute(Value, cudaDeviceAttr(Which), Ordinal);
  if (Result == cudaSuccess &&
      Which == CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED)
    *Value = 1;
  return Result;
}
EXPORT(cuDeviceGetAttribute, getDeviceAttribute)

template <class Function>
static cudaError_t readProperties(int Ordinal, Function Read) {
  cudaDeviceProp Properties;
  const cudaError_t Result = cudaGetDeviceProperties(&Properties, Ordinal);
  return Result == cudaSuccess ? call([&] { Read(Properties); }) : Result;
}

static cudaError_t getDeviceName(char *Name, int Size, int Ordinal) {
  return readProperties(Ordinal, [&](const cudaDeviceProp &P) {
    require(Name && Size > 0);
    std::snprintf(Name, Size, "%s", P.name);
  });
}
EXPORT(cuDeviceGetName, getDeviceName)

static cudaError_t getDeviceUuid(CUuuid *Id, int Ordinal) {
  return readProperties(Ordinal,
                        [&](const cudaDeviceProp &P) { deref(Id) = P.uuid; });
}
EXPORT(cuDeviceGetUuid, getDeviceUuid)

static cudaError_t getDeviceMemory(size_t *Size, int Ordinal) {
  return readProperties(Ordinal, [&](const cudaDeviceProp &P) {
    deref(Size) = P.totalGlobalMem;
  });
}
EXPORT(cuDeviceTotalMem, getDeviceMemory)
