// The driver API's contexts, errors, look-ups and mappings follow CUDA's rules.
// RUN: %compile -O1 %s -lcuda -pthread -o %t
// RUN: timeout 60 %t 2>&1 | %passed
// RUN: %if cpu-device %{ not %t missing 2>&1 | FileCheck %s --check-prefix=MISSING %}
// RUN: %if cpu-device %{ not %t secondContext 2>&1 | FileCheck %s --check-prefix=SECOND %}

#include "../../e2e/driver-api/Inputs/Mappings.h"
#include <thread>

static CUcontext currentContext() {
  CUcontext Context;
  DRIVER(cuCtxGetCurrent(&Context));
  return Context;
}

SCENARIO(contexts) {
  CUcontext Primary = startDriver(), Popped;
  std::thread([&] {
    CUdeviceptr Address;
    EXPECT(currentContext() == nullptr);
    EXPECT(cuMemAlloc(&Address, 8) == CUDA_ERROR_INVALID_CONTEXT);
    DRIVER(cuCtxPushCurrent(Primary));
    DRIVER(cuCtxPushCurrent(Primary));
    DRIVER(cuCtxPopCurrent(&Popped));
    EXPECT(Popped == Primary && currentContext() == Primary);
    DRIVER(cuCtxPopCurrent(&Popped));
    EXPECT(currentContext() == nullptr);
    CUDA(cudaFree(nullptr));
    EXPECT(currentContext() == Primary);
  }).join();
}

SCENARIO(errors) {
  CUdeviceptr Address;
  const char *Text;
  startDriver();
  EXPECT(cuMemAlloc(&Address, 0) == CUDA_ERROR_INVALID_VALUE);
  EXPECT(cuMemAlloc(&Address, size_t(1) << 50) == CUDA_ERROR_OUT_OF_MEMORY);
  CUDA(cudaGetLastError());
  EXPECT(cudaSetDevice(1000) == cudaErrorInvalidDevice);
  DRIVER(cuCtxSynchronize());
  EXPECT(cudaGetLastError() == cudaErrorInvalidDevice);

  DRIVER(cuGetErrorName(CUDA_ERROR_OUT_OF_MEMORY, &Text));
  EXPECT(strcmp(Text, "CUDA_ERROR_OUT_OF_MEMORY") == 0);
  DRIVER(cuGetErrorString(CUDA_ERROR_OUT_OF_MEMORY, &Text));
  EXPECT(strcmp(Text, "out of memory") == 0);
  EXPECT(cuGetErrorName(CUresult(998), &Text) == CUDA_ERROR_INVALID_VALUE);
}

SCENARIO(devices) {
  cudaDeviceProp Properties;
  char Name[256];
  size_t Size;
  CUDA(cudaGetDeviceProperties(&Properties, 0));
  DRIVER(cuDeviceGetName(Name, sizeof Name, 0));
  DRIVER(cuDeviceTotalMem(&Size, 0));
  EXPECT(strcmp(Name, Properties.name) == 0 &&
         Size == Properties.totalGlobalMem);
}

// CUDA 13 gave cuCtxGetDevice a second parameter.
SCENARIO(versions) {
  CUcontext Primary = startDriver();
  void *Old, *New;
  CUdriverProcAddressQueryResult Status;
  DRIVER(cuGetProcAddress("cuCtxGetDevice", &Old, 12000, 0, &Status));
  DRIVER(cuGetProcAddress("cuCtxGetDevice", &New, 13000, 0, &Status));
  EXPECT(Old != New && Status == CU_GET_PROC_ADDRESS_SUCCESS);
  using OfContext = CUresult (*)(CUdevice *, CUcontext);
  CUdevice First = -1, Second = -1;
  DRIVER(reinterpret_cast<decltype(&cuCtxGetDevice)>(Old)(&First));
  DRIVER(reinterpret_cast<OfContext>(New)(&Second, Primary));
  EXPECT(First == 0 && Second == 0);

  cuGetProcAddress("cuMemAllocAsync", &Old, 11000, 0, &Status);
  EXPECT(!Old && Status == CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
  cuGetProcAddress("cuNothing", &New, 13000, 0, &Status);
  EXPECT(!New && Status == CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
}

__global__ void copyOne(int *To, const int *From) { *To = *From; }

SCENARIO(mappings) {
  const CUdeviceptr Begin = reserve(2);
  const CUmemGenericAllocationHandle Handle = createGranule();
  int Value = 7;
  EXPECT(cuMemMap(Begin + 512, granule(), 0, Handle, 0) != CUDA_SUCCESS);
  DRIVER(cuMemMap(Begin, granule(), 0, Handle, 0));
  EXPECT(cuMemMap(Begin, granule(), 0, Handle, 0) != CUDA_SUCCESS);
  EXPECT(cuMemcpyHtoD(Begin, &Value, sizeof Value) != CUDA_SUCCESS);
  allow(Begin, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
  DRIVER(cuMemcpyHtoD(Begin, &Value, sizeof Value));
  EXPECT(cuMemAddressFree(Begin, 2 * granule()) != CUDA_SUCCESS);

  DRIVER(cuMemMap(Begin + granule(), granule(), 0, Handle, 0));
  allow(Begin + granule(), CU_MEM_ACCESS_FLAGS_PROT_READ);
  DRIVER(cuMemRelease(Handle));
  copyOne<<<1, 1>>>(ints(Begin) + 1, ints(Begin + granule()));
  EXPECT(sum(ints(Begin + granule()), 2) == 14);
  DRIVER(cuMemUnmap(Begin, 2 * granule()));
  DRIVER(cuMemAddressFree(Begin, 2 * granule()));
}

SCENARIO(hostFunction) {
  CUstream Stream = makeStream();
  bool WasCalled = false;
  DRIVER(cuLaunchHostFunc(
      Stream, [](void *Flag) { *static_cast<bool *>(Flag) = true; },
      &WasCalled));
  DRIVER(cuStreamSynchronize(Stream));
  EXPECT(WasCalled);
}

// MISSING: CudaSanitizer: fatal: the CPU device does not support cuModuleLoadData
SCENARIO(missing) {
  CUmodule Module;
  if (Bug)
    cuModuleLoadData(&Module, "");
}

// SECOND: CudaSanitizer: fatal: the CPU device does not support a second context
SCENARIO(secondContext) {
  CUcontext Context = startDriver();
  if (Bug)
    createContext(&Context);
}
