// A libcuda.so.1 whose answers come from the environment.

#include <cuda.h>

#include <cstdio>
#include <cstdlib>

static int setting(const char *Name, int Default) {
  const char *Value = std::getenv(Name);
  return Value ? static_cast<int>(std::strtol(Value, nullptr, 10)) : Default;
}

CUresult cuDriverGetVersion(int *Version) {
  *Version = setting("FAKE_VERSION", 13010);
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned) { return CUresult(setting("FAKE_INIT", 0)); }

CUresult cuGetErrorName(CUresult, const char **Name) {
  *Name = "FAKE_ERROR";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *Count) {
  *Count = setting("FAKE_COUNT", 2);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *Device, int Ordinal) {
  *Device = Ordinal;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *Name, int Size, CUdevice Device) {
  std::snprintf(Name, Size, "Fake %d", Device);
  return CUDA_SUCCESS;
}

// Device 0 is sm_70 and device 1 is sm_90.
CUresult cuDeviceGetAttribute(int *Value, CUdevice_attribute Attribute,
                              CUdevice Device) {
  bool IsMajor = Attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR;
  *Value = IsMajor ? 7 + 2 * Device : 0;
  return CUDA_SUCCESS;
}
