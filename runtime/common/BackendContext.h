// What the host runtime may ask of one context. The rules at the top of
// Backend.h hold for every call here.

#ifndef CUDASAN_COMMON_BACKENDCONTEXT_H
#define CUDASAN_COMMON_BACKENDCONTEXT_H

#include "runtime/abi/Contents.h"
#include "runtime/abi/Host.h"
#include "runtime/abi/Regions.h"
#include "runtime/common/KernelSymbols.h"

#include <memory>

namespace cudasan {

// The runtime's own memory on a device, which lasts as long as the context.
// Writes go through a private stream.
class DeviceStorage {
public:
  virtual ~DeviceStorage() = default;

  // The memory is zeroed, even while a kernel fills the device. Returns 0 if
  // neither the device nor the host has room.
  virtual uint64_t allocate(size_t Size) = 0;
  // What allocate has given since the last call, as starts and ends, if the
  // program's own allocations may come right after it.
  virtual std::vector<std::pair<uint64_t, uint64_t>> takeNewRanges() {
    return {};
  }
  // Writes take effect in order. The caller may change Data once this returns.
  virtual void write(uint64_t Address, const void *Data, size_t Size) = 0;
  virtual void finishWrites() = 0;
};

class DeviceMemory : public DeviceStorage {
public:
  // The memory is not zeroed. Returns 0 if the device has no room.
  virtual uint64_t allocateOnDevice(size_t Size) = 0;
  // Returns the device's address for the host memory, or 0.
  virtual uint64_t mapHostMemory(void *Memory, size_t Size) = 0;
  virtual size_t freeBytes() = 0;

  // Ordered like a write. Unlike a write, a fill needs a free multiprocessor.
  virtual void fill(uint64_t Address, uint32_t Word, size_t Count) = 0;
  // Returns false once a fault has ended the context.
  virtual bool read(uint64_t Address, void *Data, size_t Size) = 0;

  // Frees the program's memory, and waits for the device as cudaFree does.
  virtual void release(uint64_t Address, bool IsHostMemory) = 0;
  // Frees device memory that nothing uses any more. Ordered like a write.
  virtual void releaseWithoutWaiting(uint64_t Address) = 0;

  virtual bool reachesPageableMemory() { return false; }
  // Whether the host may touch managed memory while a kernel runs.
  virtual bool sharesManagedMemory() { return true; }
};

// Those of either API, which lay them out alike.
struct LaunchAttributes {
  const cudaLaunchAttribute *First = nullptr;
  unsigned Count = 0;

  const cudaLaunchAttributeValue *find(cudaLaunchAttributeID Id) const {
    for (unsigned I = 0; First && I < Count; ++I)
      if (First[I].id == Id)
        return &First[I].val;
    return nullptr;
  }
};

// Launches a kernel's direct or traced copy in place of the original.
class KernelCopy {
public:
  virtual ~KernelCopy() = default;

  // Loading may make all later work on the device wait for all earlier work.
  virtual void load() {}
  // Returns the copy's handle. Null if the copy is not loaded, or if the
  // original's launch might have failed or meant something else.
  virtual void *prepare(dim3 Block, size_t Shared) = 0;
  // Does nothing and returns false if prepare fails. Stream must not be being
  // captured.
  virtual bool launch(dim3 Grid, dim3 Block, void **Arguments, size_t Shared,
                      cudaStream_t Stream, LaunchAttributes Attributes) = 0;
};

// Each Kernel is a handle in this context: a CUfunction on a GPU.
class ModuleLoader {
public:
  virtual ~ModuleLoader() = default;

  virtual KernelSymbols describe(void *Kernel) = 0;
  // The copy is the kernel named Symbol in Kernel's module. May return null.
  virtual std::unique_ptr<KernelCopy> findCopy(void * /*Kernel*/,
                                               const std::string & /*Symbol*/) {
    return nullptr;
  }
  // Loads the kernels that run tasks, unless that is done. It may wait for the
  // device.
  virtual bool prepareTasks() { return true; }
};

// A point in a stream. After a reset of its context, only the destructor may be
// called.
class StreamEvent {
public:
  virtual ~StreamEvent() = default;
  virtual bool isReached(bool Waits) = 0;
  // Makes the stream's later work wait for this point.
  virtual void holdUp(cudaStream_t Stream) = 0;
};

// Adds the runtime's work to one of the program's streams. In a capture, the
// work is a side branch: the program's nodes keep the edges that they would
// have.
class StreamOps {
public:
  virtual ~StreamOps() = default;

  // Sets Count bytes that lie Stride bytes apart.
  virtual void fillStrided(uint64_t FirstByte, size_t Stride, size_t Count,
                           uint8_t Value, cudaStream_t Stream) = 0;
  // Returns false if the device may not write the memory, as with a pool on the
  // host.
  virtual bool fillInStream(uint64_t Address, uint32_t Word, size_t Count,
                            cudaStream_t Stream) = 0;
  // For the runtime's own memory. Size is a multiple of 4.
  virtual void clearInStream(uint64_t Address, size_t Size,
                             cudaStream_t Stream) = 0;
  // With a null Stream, the task is ordered like a write.
  virtual void runMarkTask(const abi::MarkTask &Task, cudaStream_t Stream) = 0;
  // If Stream is being captured, the graph and its copies hold on to Kept.
  virtual void runViewTask(const abi::ViewTask &Task, cudaStream_t Stream,
                           const std::shared_ptr<const void> &Kept) = 0;
  virtual std::unique_ptr<StreamEvent> recordEvent(cudaStream_t Stream) = 0;
  // Stream must not be being captured.
  virtual bool isIdle(cudaStream_t /*Stream*/) { return false; }
};

// All zeros for a device whose kernels do not compete for multiprocessors.
struct Capacity {
  unsigned Multiprocessors = 0;
  uint64_t ResidentThreads = 0;
};

// The context's properties and limits, and the waits for all of its work.
class ContextControl {
public:
  virtual ~ContextControl() = default;

  // The number that cudaSetDevice takes.
  virtual int ordinal() = 0;
  virtual Capacity capacity() { return {}; }
  // Whether cuda-race and cuda-sync may leave out blocks, to save time.
  virtual bool samplesBlocks() { return true; }

  // Reading or setting a limit may wait for the device.
  virtual size_t limit(cudaLimit Which) = 0;
  virtual bool setLimit(cudaLimit Which, size_t Bytes) = 0;
  // The bytes that a thread's calls can take at this cudaLimitStackSize.
  virtual size_t usableStack(size_t Limit) { return Limit; }

  // Waits for what cudaFree waits for, and fails where cudaFree would.
  virtual bool synchronizeLikeFree() = 0;
  // Returns the error that a kernel has ended the context with, if any.
  virtual cudaError_t waitUntilIdle() = 0;
  // Whether a kernel has touched a bad address, and so ended the context.
  virtual bool hasFaulted() = 0;
};

// A backend implements all four interfaces. Code that needs only one of them
// takes that one.
class BackendContext : public DeviceMemory,
                       public ModuleLoader,
                       public StreamOps,
                       public ContextControl {};

} // namespace cudasan

#endif // CUDASAN_COMMON_BACKENDCONTEXT_H
