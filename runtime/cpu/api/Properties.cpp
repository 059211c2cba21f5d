// How a device describes itself. Whatever is not listed is zero, which is how
// CUDA says that a feature, such as textures or clusters, is missing.

#include "runtime/cpu/api/Device.h"

#include <cstdio>
#include <cstring>

using namespace cudasan::cpu::api;

// Each row is an attribute, its field in cudaDeviceProp, and their value.
#define DEVICE_PROPERTIES(ROW)                                                 \
  ROW(ComputeCapabilityMajor, major, 9)                                        \
  ROW(MultiProcessorCount, multiProcessorCount,                                \
      configuration().Multiprocessors)                                         \
  ROW(PciBusId, pciBusID, D.Ordinal + 1)                                       \
  ROW(WarpSize, warpSize, cudasan::abi::WarpSize)                              \
  ROW(MaxThreadsPerBlock, maxThreadsPerBlock, MaxBlockThreads)                 \
  ROW(MaxBlockDimX, maxThreadsDim[0], MaxBlockThreads)                         \
  ROW(MaxBlockDimY, maxThreadsDim[1], MaxBlockThreads)                         \
  ROW(MaxBlockDimZ, maxThreadsDim[2], MaxBlockDepth)                           \
  ROW(MaxGridDimX, maxGridSize[0], MaxGridWidth)                               \
  ROW(MaxGridDimY, maxGridSize[1], MaxGridHeight)                              \
  ROW(MaxGridDimZ, maxGridSize[2], MaxGridHeight)                              \
  ROW(MaxThreadsPerMultiProcessor, maxThreadsPerMultiProcessor,                \
      MaxMultiprocessorThreads)                                                \
  ROW(MaxBlocksPerMultiprocessor, maxBlocksPerMultiProcessor,                  \
      MaxMultiprocessorBlocks)                                                 \
  ROW(MaxSharedMemoryPerBlock, sharedMemPerBlock, DefaultSharedLimit)          \
  ROW(MaxSharedMemoryPerBlockOptin, sharedMemPerBlockOptin, OptInSharedLimit)  \
  ROW(MaxSharedMemoryPerMultiprocessor, sharedMemPerMultiprocessor,            \
      SharedPerMultiprocessor)                                                 \
  ROW(ReservedSharedMemoryPerBlock, reservedSharedMemPerBlock,                 \
      ReservedSharedPerBlock)                                                  \
  ROW(MaxRegistersPerBlock, regsPerBlock, RegistersPerMultiprocessor)          \
  ROW(MaxRegistersPerMultiprocessor, regsPerMultiprocessor,                    \
      RegistersPerMultiprocessor)                                              \
  ROW(TotalConstantMemory, totalConstMem, 64 << 10)                            \
  ROW(MaxPitch, memPitch, MaxPitch)                                            \
  ROW(TextureAlignment, textureAlignment, AllocationAlignment)                 \
  ROW(SurfaceAlignment, surfaceAlignment, AllocationAlignment)                 \
  ROW(TexturePitchAlignment, texturePitchAlignment, 32)                        \
  ROW(GlobalMemoryBusWidth, memoryBusWidth, 64)                                \
  ROW(L2CacheSize, l2CacheSize, 4 << 20)                                       \
  ROW(MaxPersistingL2CacheSize, persistingL2CacheMaxSize, 2 << 20)             \
  ROW(MaxAccessPolicyWindowSize, accessPolicyMaxWindowSize, 128 << 20)         \
  ROW(AsyncEngineCount, asyncEngineCount, 2)                                   \
  ROW(NumaId, deviceNumaId, -1)                                                \
  ROW(CanMapHostMemory, canMapHostMemory, 1)                                   \
  ROW(CanUseHostPointerForRegisteredMem, canUseHostPointerForRegisteredMem, 1) \
  ROW(ComputePreemptionSupported, computePreemptionSupported, 1)               \
  ROW(ConcurrentKernels, concurrentKernels, 1)                                 \
  ROW(ConcurrentManagedAccess, concurrentManagedAccess, 1)                     \
  ROW(CooperativeLaunch, cooperativeLaunch, 1)                                 \
  ROW(GlobalL1CacheSupported, globalL1CacheSupported, 1)                       \
  ROW(LocalL1CacheSupported, localL1CacheSupported, 1)                         \
  ROW(HostRegisterSupported, hostRegisterSupported, 1)                         \
  ROW(ManagedMemory, managedMemory, 1)                                         \
  ROW(MemoryPoolsSupported, memoryPoolsSupported, 1)                           \
  ROW(StreamPrioritiesSupported, streamPrioritiesSupported, 1)                 \
  ROW(UnifiedAddressing, unifiedAddressing, 1)

static int attributeOf(const Device &D, cudaDeviceAttr Attribute) {
  switch (Attribute) {
#define ROW(Name, Field, Value)                                                \
  case cudaDevAttr##Name:                                                      \
    return Value;
    DEVICE_PROPERTIES(ROW) // NOLINT(bugprone-branch-clone)
#undef ROW
  // In kHz: clock() counts nanoseconds.
  case cudaDevAttrClockRate:
  case cudaDevAttrMemoryClockRate:
    return 1000000;
  case cudaDevAttrSingleToDoublePrecisionPerfRatio:
  case cudaDevAttrGpuOverlap:
  case cudaDevAttrMemSyncDomainCount:
    return 1;
  default:
    require(Attribute > 0 && Attribute < cudaDevAttrMax);
    return 0;
  }
}

cudaError_t cudaDeviceGetAttribute(int *Value, cudaDeviceAttr Attribute,
                                   int Ordinal) {
  return call(
      [&] { deref(Value) = attributeOf(deviceAt(Ordinal), Attribute); });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *Properties, int Ordinal) {
  return call([&] {
    const Device &D = deviceAt(Ordinal);
    cudaDeviceProp &P = deref(Properties) = {};
    std::snprintf(P.name, sizeof P.name, "cudasan CPU device");
    std::snprintf(P.uuid.bytes, sizeof P.uuid.bytes, "cudasan-cpu-%c",
                  'a' + Ordinal);
    P.totalGlobalMem = configuration().DeviceMemorySize;
#define ROW(Name, Field, Value) P.Field = Value;
    DEVICE_PROPERTIES(ROW)
#undef ROW
  });
}

static std::string busIdOf(const Device &D) {
  char Text[32];
  std::snprintf(Text, sizeof Text, "0000:%02X:00.0",
                attributeOf(D, cudaDevAttrPciBusId));
  return Text;
}

cudaError_t cudaDeviceGetPCIBusId(char *Text, int Size, int Ordinal) {
  return call([&] {
    require(Text && Size > 0);
    std::snprintf(Text, Size, "%s", busIdOf(deviceAt(Ordinal)).c_str());
  });
}

cudaError_t cudaDeviceGetByPCIBusId(int *Ordinal, const char *Text) {
  return call([&] {
    require(Ordinal && Text);
    for (const auto &D : allDevices())
      if (strcasecmp(busIdOf(*D).c_str(), Text) == 0) {
        *Ordinal = D->Ordinal;
        return;
      }
    fail(cudaErrorInvalidDevice);
  });
}

cudaError_t cudaRuntimeGetVersion(int *Version) {
  return call([&] { deref(Version) = CUDART_VERSION; });
}

cudaError_t cudaDriverGetVersion(int *Version) {
  return cudaRuntimeGetVersion(Version);
}

cudaChannelFormatDesc cudaCreateChannelDesc(int X, int Y, int Z, int W,
                                            cudaChannelFormatKind Kind) {
  return {X, Y, Z, W, Kind};
}
