// Helpers for virtual memory. Sizes are in granules.

#ifndef CUDASAN_TEST_E2E_DRIVER_API_INPUTS_MAPPINGS_H
#define CUDASAN_TEST_E2E_DRIVER_API_INPUTS_MAPPINGS_H

#include "Driver.h"

inline CUmemAllocationProp onFirstDevice() {
  CUmemAllocationProp Kind = {};
  Kind.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  Kind.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
  return Kind;
}

inline size_t granule() {
  const CUmemAllocationProp Kind = onFirstDevice();
  size_t Size;
  DRIVER(cuMemGetAllocationGranularity(&Size, &Kind,
                                       CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  return Size;
}

inline CUdeviceptr reserve(size_t Granules) {
  CUdeviceptr Begin;
  startDriver();
  DRIVER(cuMemAddressReserve(&Begin, Granules * granule(), 0, 0, 0));
  return Begin;
}

inline CUmemGenericAllocationHandle createGranule() {
  const CUmemAllocationProp Kind = onFirstDevice();
  CUmemGenericAllocationHandle Handle;
  DRIVER(cuMemCreate(&Handle, granule(), &Kind, 0));
  return Handle;
}

inline void allow(CUdeviceptr At, CUmemAccess_flags Access) {
  const CUmemAccessDesc Rule = {onFirstDevice().location, Access};
  DRIVER(cuMemSetAccess(At, granule(), &Rule, 1));
}

inline void map(CUdeviceptr At, CUmemGenericAllocationHandle Handle) {
  DRIVER(cuMemMap(At, granule(), 0, Handle, 0));
  allow(At, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
}

/// The mapping keeps the memory alive.
inline void mapFresh(CUdeviceptr At) {
  const CUmemGenericAllocationHandle Handle = createGranule();
  map(At, Handle);
  DRIVER(cuMemRelease(Handle));
}

#endif
