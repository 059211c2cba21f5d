// The driver API's error codes.

#include "runtime/cpu/api/driver/Export.h"

using namespace cudasan::cpu;
using namespace cudasan::cpu::api;

// Null unless the driver API has an error with that number.
static const char *driverErrorName(int Code) {
  switch (Code) {
#define DRIVER_ERROR(Name)                                                     \
  case Name:                                                                   \
    return #Name;
#include "DriverErrors.def"
#undef DRIVER_ERROR
  default:
    return nullptr;
  }
}

CUresult api::toDriverResult(cudaError_t Code) {
  if (Code == cudaErrorInvalidDeviceFunction)
    return CUDA_ERROR_INVALID_HANDLE;
  // The runtime API's other errors of its own are about bad arguments.
  return driverErrorName(Code) ? CUresult(Code) : CUDA_ERROR_INVALID_VALUE;
}

static cudaError_t getErrorName(int Code, const char **Name) {
  return Name && (*Name = driverErrorName(Code)) ? cudaSuccess
                                                 : cudaErrorInvalidValue;
}
EXPORT(cuGetErrorName, getErrorName)

static cudaError_t getErrorString(int Code, const char **Text) {
  const cudaError_t Result = getErrorName(Code, Text);
  if (Result == cudaSuccess)
    *Text = cudaGetErrorString(cudaError_t(Code));
  return Result;
}
EXPORT(cuGetErrorString, getErrorString)
