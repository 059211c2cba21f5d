#include "runtime/host/backend/GpuContext.h"

#include "runtime/abi/Device.h"
#include "runtime/host/backend/GpuKernelCopy.h"
#include "runtime/host/backend/GpuTasks.h"
#include "runtime/host/support/Addresses.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <mutex>
#include <utility>

using namespace cudasan;

namespace {
// CUDA events are reused and never destroyed; they end with their context.
struct SpareEvents {
  std::mutex Mutex;
  std::vector<CUevent> Events;
};

class GpuStreamEvent final : public StreamEvent {
public:
  GpuStreamEvent(const Driver &D, CUcontext Context, SpareEvents &Spares,
                 CUstream Stream, const ResultCheck &Check)
      : D(D), Context(Context), Spares(Spares), Check(Check) {
    const QuietScope Scope(D, Context);
    if (const std::lock_guard Lock(Spares.Mutex); !Spares.Events.empty()) {
      Event = Spares.Events.back();
      Spares.Events.pop_back();
    }
    if (Event || Check(D.cuEventCreate(&Event, CU_EVENT_DISABLE_TIMING),
                       "create an event"))
      Check(D.cuEventRecord(Event, Stream), "record an event");
  }
  GpuStreamEvent(const GpuStreamEvent &) = delete;
  ~GpuStreamEvent() override {
    const std::lock_guard Lock(Spares.Mutex);
    if (Event)
      Spares.Events.push_back(Event);
  }

  bool isReached(bool Waits) override {
    const QuietScope Scope(D, Context);
    return (Waits ? D.cuEventSynchronize : D.cuEventQuery)(Event) ==
           CUDA_SUCCESS;
  }

  void holdUp(cudaStream_t Stream) override {
    const QuietScope Scope(D, Context);
    Check(D.cuStreamWaitEvent(Stream, Event, 0), "make a stream wait");
  }

private:
  const Driver &D;
  CUcontext Context;
  SpareEvents &Spares;
  const ResultCheck &Check;
  CUevent Event = nullptr;
};

class GpuContext final : public BackendContext {
public:
  GpuContext(const Driver &D, CUcontext Context) : D(D), Context(Context) {
    const ContextScope Own(D, Context);
    const QuietScope Scope(D, Context);
    Check(D.cuStreamCreate(&Stream, CU_STREAM_NON_BLOCKING), "create a stream");
    Check(D.cuCtxGetDevice(&Ordinal), "name the current device");
    // Keeps a page mapped for synchronizeLikeFree's allocations, if there is
    // room.
    GpuContext::allocateOnDevice(1);
  }

  uint64_t allocate(size_t Size) override {
    Size = (Size + abi::GranuleSize - 1) & -abi::GranuleSize;
    const uint64_t Address = allocateOnDevice(Size);
    if (!Address)
      return allocateOnHost(Size);
    if (Address % abi::GranuleSize == 0) {
      const std::lock_guard Lock(RangesMutex);
      NewRanges.emplace_back(Address, Address + Size);
    }
    // A large memset is a kernel, and a copy needs no multiprocessor.
    const std::vector<char> Zeros(std::min(Size, size_t(1) << 20));
    for (size_t Done = 0; Done < Size; Done += Zeros.size())
      write(Address + Done, Zeros.data(), std::min(Size - Done, Zeros.size()));
    return Address;
  }

  std::vector<std::pair<uint64_t, uint64_t>> takeNewRanges() override {
    const std::lock_guard Lock(RangesMutex);
    return std::exchange(NewRanges, {});
  }

  uint64_t allocateOnDevice(size_t Size) override {
    const QuietScope Scope(D, Context);
    CUdeviceptr Address = 0;
    return D.cuMemAlloc(&Address, dumpableSize(Size)) == CUDA_SUCCESS ? Address
                                                                      : 0;
  }

  size_t freeBytes() override {
    const QuietScope Scope(D, Context);
    size_t Free = 0, Total = 0;
    Check(D.cuMemGetInfo(&Free, &Total), "say how much memory is free");
    return Free;
  }

  void fill(uint64_t Address, uint32_t Word, size_t Count) override {
    const QuietScope Scope(D, Context);
    Check(D.cuMemsetD32Async(Address, Word, Count, Stream), "fill memory");
  }

  void write(uint64_t Address, const void *Data, size_t Size) override {
    const QuietScope Scope(D, Context);
    Check(D.cuMemcpyHtoDAsync(Address, Data, Size, Stream), "write the shadow");
  }

  bool read(uint64_t Address, void *Data, size_t Size) override {
    const QuietScope Scope(D, Context);
    return D.cuMemcpyDtoHAsync(Data, Address, Size, Stream) == CUDA_SUCCESS &&
           D.cuStreamSynchronize(Stream) == CUDA_SUCCESS;
  }

  void finishWrites() override {
    const QuietScope Scope(D, Context);
    Check(D.cuStreamSynchronize(Stream), "finish writing the shadow");
  }

  uint64_t mapHostMemory(void *Memory, size_t Size) override {
    const QuietScope Scope(D, Context);
    CUdeviceptr Address = 0;
    return D.cuMemHostRegister(Memory, Size, CU_MEMHOSTREGISTER_DEVICEMAP) ==
                       CUDA_SUCCESS &&
                   D.cuMemHostGetDevicePointer(&Address, Memory, 0) ==
                       CUDA_SUCCESS
               ? Address
               : 0;
  }

  KernelSymbols describe(void *Kernel) override {
    const QuietScope Scope(D, Context);
    auto *Function = static_cast<CUfunction>(Kernel);
    KernelSymbols Info;
    const char *Name = nullptr;
    CUmodule Module = nullptr;
    if (D.cuFuncGetName(&Name, Function) != CUDA_SUCCESS ||
        D.cuFuncGetModule(&Module, Function) != CUDA_SUCCESS)
      return Info;
    Info.Symbol = Name;
    findKernelVariables(Info, [&](const std::string &Variable) {
      CUdeviceptr Address = 0;
      size_t Bytes = 0;
      return D.cuModuleGetGlobal(&Address, &Bytes, Module, Variable.c_str()) ==
                     CUDA_SUCCESS
                 ? ModuleVariable{Address, Bytes}
                 : ModuleVariable();
    });
    size_t Offset = 0, Size = 0;
    while (D.cuFuncGetParamInfo(Function, Info.ParameterSizes.size(), &Offset,
                                &Size) == CUDA_SUCCESS) {
      Info.ParameterOffsets.push_back(Offset);
      Info.ParameterSizes.push_back(Size);
    }
    if (int Bytes = 0;
        Check(D.cuFuncGetAttribute(&Bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
                                   Function),
              "describe a kernel"))
      Info.FrameSize = Bytes;
    return Info;
  }

  std::unique_ptr<KernelCopy> findCopy(void *Kernel,
                                       const std::string &Symbol) override {
    const QuietScope Scope(D, Context);
    return std::make_unique<GpuKernelCopy>(
        D, Context, static_cast<CUfunction>(Kernel), Symbol);
  }

  int ordinal() override { return Ordinal; }

  Capacity capacity() override {
    const unsigned Count = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    return {Count,
            uint64_t(Count) *
                attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)};
  }

  bool reachesPageableMemory() override {
    return attribute(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS) != 0;
  }

  bool sharesManagedMemory() override {
    return attribute(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS) != 0;
  }

  size_t limit(cudaLimit Which) override {
    const QuietScope Scope(D, Context);
    size_t Bytes = 0;
    Check(D.cuCtxGetLimit(&Bytes, CUlimit(Which)), "read a limit");
    return Bytes;
  }

  bool setLimit(cudaLimit Which, size_t Bytes) override {
    const QuietScope Scope(D, Context);
    return D.cuCtxSetLimit(CUlimit(Which), Bytes) == CUDA_SUCCESS;
  }

  // Synchronizing the context would break another thread's capture, where
  // cudaFree is allowed. A real free has the right meaning by construction.
  bool synchronizeLikeFree() override {
    const ContextScope Scope(D, Context);
    CUdeviceptr Address = 0;
    return D.cuMemAlloc(&Address, 1) == CUDA_SUCCESS &&
           D.cuMemFree(Address) == CUDA_SUCCESS;
  }

  void release(uint64_t Address, bool IsHostMemory) override {
    const QuietScope Scope(D, Context);
    checkFree(IsHostMemory ? D.cuMemFreeHost(reinterpret_cast<void *>(Address))
                           : D.cuMemFree(Address));
  }

  cudaError_t waitUntilIdle() override {
    const ContextScope Scope(D, Context);
    // The two APIs give a fault the same number.
    return cudaError_t(D.cuCtxSynchronize());
  }

  void releaseWithoutWaiting(uint64_t Address) override {
    const QuietScope Scope(D, Context);
    checkFree(D.cuMemFreeAsync(Address, Stream));
  }

  void fillStrided(uint64_t FirstByte, size_t Stride, size_t Count,
                   uint8_t Value, cudaStream_t In) override {
    Check(D.cuMemsetD2D8Async(FirstByte, Stride, Value, 1, Count, In),
          "mark the shadow in a stream");
  }

  bool fillInStream(uint64_t Address, uint32_t Word, size_t Count,
                    cudaStream_t In) override {
    const QuietScope Scope(D, Context);
    const CUresult Status = D.cuMemsetD32Async(Address, Word, Count, In);
    return Status != CUDA_ERROR_INVALID_VALUE && Check(Status, "poison memory");
  }

  void clearInStream(uint64_t Address, size_t Size, cudaStream_t In) override {
    const QuietScope Scope(D, Context);
    Check(D.cuMemsetD32Async(Address, 0, Size / 4, In), "clear a trace");
  }

  bool prepareTasks() override {
    const QuietScope Scope(D, Context);
    return Tasks.load();
  }

  void runMarkTask(const abi::MarkTask &Task, cudaStream_t In) override {
    const QuietScope Scope(D, Context);
    Tasks.run(Task, In ? In : Stream);
  }

  void runViewTask(const abi::ViewTask &Task, cudaStream_t In,
                   const std::shared_ptr<const void> &Kept) override {
    const QuietScope Scope(D, Context);
    Tasks.run(Task, In, Kept);
  }

  bool isIdle(cudaStream_t In) override {
    const QuietScope Scope(D, Context);
    return D.cuStreamQuery(In) != CUDA_ERROR_NOT_READY;
  }

  std::unique_ptr<StreamEvent> recordEvent(cudaStream_t In) override {
    return std::make_unique<GpuStreamEvent>(D, Context, Spares, In, Check);
  }

  bool hasFaulted() override {
    const QuietScope Scope(D, Context);
    const CUresult Status = D.cuStreamQuery(Stream);
    return Status == CUDA_ERROR_ILLEGAL_ADDRESS ||
           Status == CUDA_ERROR_INVALID_ADDRESS_SPACE;
  }

private:
  unsigned attribute(CUdevice_attribute Which) const {
    int Value = 0;
    Check(D.cuDeviceGetAttribute(&Value, Which, Ordinal), "describe a device");
    return Value;
  }

  // A failed free only loses the memory, and the checks are still right.
  void checkFree(CUresult Status) const {
    static std::atomic_flag Warned;
    if (Status != CUDA_SUCCESS && !Check.hasContextEnded() &&
        !Warned.test_and_set())
      warn("CUDA refused to take back memory that the runtime held; other code "
           "may have freed it a second time");
  }

  uint64_t allocateOnHost(size_t Size) {
    const QuietScope Scope(D, Context);
    void *Memory = nullptr;
    if (D.cuMemHostAlloc(&Memory, Size, CU_MEMHOSTALLOC_DEVICEMAP) !=
        CUDA_SUCCESS)
      return 0;
    if (!UsesHostMemory.exchange(true))
      warn("the device is full, so part of the shadow is in host memory, and "
           "checks are slower");
    return reinterpret_cast<uint64_t>(std::memset(Memory, 0, Size));
  }

  const Driver &D;
  CUcontext Context;
  CUstream Stream = nullptr;
  const ResultCheck Check{D, Stream};
  CUdevice Ordinal = 0;
  GpuTasks Tasks{D, Check};
  SpareEvents Spares;
  std::atomic<bool> UsesHostMemory = false;
  std::mutex RangesMutex;
  std::vector<std::pair<uint64_t, uint64_t>> NewRanges;
};

} // namespace

std::unique_ptr<BackendContext> cudasan::openGpuContext(const Driver &D,
                                                        CUcontext Context) {
  return std::make_unique<GpuContext>(D, Context);
}
