// The few driver API calls behind `cudasan doctor`.

#include "driver/cudasan/GpuProbe.h"

#include "driver/support/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/DynamicLibrary.h"
#include "llvm/Support/FormatVariadic.h"

#include <cuda.h>

#include <array>
#include <cstdlib>

using namespace llvm;

namespace cudasan::driver {
namespace {

struct DriverApi {
  decltype(&cuDriverGetVersion) GetVersion;
  decltype(&cuInit) Init;
  decltype(&cuGetErrorName) GetErrorName;
  decltype(&cuDeviceGetCount) GetCount;
  decltype(&cuDeviceGet) GetDevice;
  decltype(&cuDeviceGetName) GetName;
  decltype(&cuDeviceGetAttribute) GetAttribute;
};

struct Gpu {
  std::string Name;
  int Architecture; ///< 90 for sm_90.
};

} // namespace

static std::string driverRemedy(const CudaRelease &Release) {
  return "; install NVIDIA driver " + std::to_string(Release.Driver) +
         " or newer (in a container, start it with GPU access)";
}

static Expected<DriverApi> loadDriver() {
  std::string Failure;
  auto Library =
      sys::DynamicLibrary::getPermanentLibrary("libcuda.so.1", &Failure);
  if (!Library.isValid())
    return createStringError("cannot load the NVIDIA driver: " + Failure);

  auto Bind = [&Library](auto &Function, const char *Name) {
    using Pointer = std::remove_reference_t<decltype(Function)>;
    Function = reinterpret_cast<Pointer>(Library.getAddressOfSymbol(Name));
    return Function != nullptr;
  };
  DriverApi Api{};
  if (Bind(Api.GetVersion, "cuDriverGetVersion") && Bind(Api.Init, "cuInit") &&
      Bind(Api.GetErrorName, "cuGetErrorName") &&
      Bind(Api.GetCount, "cuDeviceGetCount") &&
      Bind(Api.GetDevice, "cuDeviceGet") &&
      Bind(Api.GetName, "cuDeviceGetName") &&
      Bind(Api.GetAttribute, "cuDeviceGetAttribute"))
    return Api;
  return createStringError("libcuda.so.1 lacks the CUDA driver API");
}

static Error noGpu() {
  if (const char *Visible = std::getenv("CUDA_VISIBLE_DEVICES"))
    return createStringError("no GPU matches CUDA_VISIBLE_DEVICES=" +
                             quote(Visible) + "; unset or correct it");
  return createStringError(
      "the driver finds no GPU; check that nvidia-smi lists one");
}

static Error check(const DriverApi &Api, CUresult Result) {
  if (Result == CUDA_SUCCESS)
    return Error::success();
  if (Result == CUDA_ERROR_NO_DEVICE)
    return noGpu();
  if (Result == CUDA_ERROR_STUB_LIBRARY)
    return createStringError("libcuda.so.1 is the toolkit's stub; take the "
                             "stubs directory out of LD_LIBRARY_PATH");
  const char *Name = nullptr;
  Api.GetErrorName(Result, &Name);
  return createStringError(
      formatv("the driver fails with error {0} ({1}); check that nvidia-smi "
              "works, and reboot if the driver was just updated",
              static_cast<int>(Result), Name ? Name : "unknown"));
}

Expected<std::string> probeDriver(const CudaRelease &Release) {
  Expected<DriverApi> Api = loadDriver();
  if (!Api)
    return createStringError(toString(Api.takeError()) + driverRemedy(Release));
  int Encoded = 0;
  if (Error E = check(*Api, Api->GetVersion(&Encoded)))
    return E;
  CudaVersion Version{static_cast<unsigned>(Encoded)};
  if (Version.Encoded < Release.DriverSupports.Encoded)
    return createStringError("supports only CUDA " + Version.str() +
                             driverRemedy(Release));
  return "supports CUDA " + Version.str();
}

static Expected<Gpu> queryGpu(const DriverApi &Api, int Ordinal) {
  CUdevice Device = 0;
  if (Error E = check(Api, Api.GetDevice(&Device, Ordinal)))
    return E;
  std::array<char, 256> Name{};
  int Major = 0;
  int Minor = 0;
  for (CUresult Result :
       {Api.GetName(Name.data(), Name.size() - 1, Device),
        Api.GetAttribute(&Major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                         Device),
        Api.GetAttribute(&Minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                         Device)})
    if (Error E = check(Api, Result))
      return E;
  return Gpu{Name.data(), Major * 10 + Minor};
}

Expected<std::string> probeGpus() {
  Expected<DriverApi> Api = loadDriver();
  if (!Api) {
    consumeError(Api.takeError());
    return createStringError("none can be used; fix the driver first");
  }
  if (Error E = check(*Api, Api->Init(0)))
    return E;
  int Count = 0;
  if (Error E = check(*Api, Api->GetCount(&Count)))
    return E;
  if (Count == 0)
    return noGpu();

  SmallVector<std::string> Found;
  bool AnyUsable = false;
  for (int Ordinal = 0; Ordinal < Count; ++Ordinal) {
    Expected<Gpu> G = queryGpu(*Api, Ordinal);
    if (!G)
      return G.takeError();
    bool Usable = G->Architecture >= int(OldestArchitecture);
    AnyUsable |= Usable;
    Found.push_back(formatv("{0} (sm_{1}{2})", G->Name, G->Architecture,
                            Usable ? "" : ", too old"));
  }
  if (!AnyUsable)
    return createStringError(formatv("{0}; use a GPU of sm_{1} or newer",
                                     join(Found, ", "), OldestArchitecture));
  return join(Found, ", ");
}

} // namespace cudasan::driver
