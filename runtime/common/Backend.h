// The seam between the runtime and whatever runs kernels. Apart from passing on
// the program's own calls, the runtime reaches CUDA only through these classes.
//
// Any thread may call them. Unless it says so, a call neither waits for the
// program's work, nor disturbs a stream capture, nor changes the error that the
// program will read next. Once a context has ended, its calls do nothing. Any
// other failure that a call cannot return is fatal.

#ifndef CUDASAN_COMMON_BACKEND_H
#define CUDASAN_COMMON_BACKEND_H

#include "runtime/abi/Contents.h"
#include "runtime/abi/Host.h"

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace cudasan {

// A device's address space, until it is reset.
struct ContextId {
  // A reset context may come back with the same handle, but not the same
  // serial.
  void *Handle = nullptr;
  uint64_t Serial = 0;
};

// The runtime's own memory on a device. It lasts as long as the context.
class DeviceStorage {
public:
  virtual ~DeviceStorage() = default;

  // Zeroed, even while a kernel fills the device. Returns 0 if neither the
  // device nor the host has room.
  virtual uint64_t allocate(size_t Size) = 0;
  // Writes take effect in order. Data may change as soon as this returns.
  virtual void write(uint64_t Address, const void *Data, size_t Size) = 0;
  virtual void finishWrites() = 0;
};

// All zeros if there is none.
struct ModuleVariable {
  uint64_t Address = 0, Size = 0;
};

// A kernel that is launched in the place of another.
class KernelStandIn {
public:
  virtual ~KernelStandIn() = default;
  // All later work on the device may then wait for all earlier work.
  virtual void load() {}
  // Does nothing and returns false if it is not loaded, if the stream is being
  // captured, or if the other kernel's launch might have failed or meant
  // something else.
  virtual bool launch(dim3 Grid, dim3 Block, void **Arguments, size_t Shared,
                      cudaStream_t Stream) = 0;
};

namespace direct {
class DirectKernel;
} // namespace direct

struct KernelInfo {
  std::string Symbol;
  std::vector<size_t> ParameterSizes;
  // Of its module's abi::ModuleState; 0 if the kernel is not sanitized.
  uint64_t StateAddress = 0;
  bool HasUnboundedStack = false;
  bool MayRecurse = false;
  bool UsesHeap = false;
  bool ChecksThreads = false;
  bool UsesDumps = false;
  // See Pollers.h. A kernel without checks may, for all we know.
  bool MayPoll = false;
  // The bytes of stack that it is known to need.
  size_t FrameSize = 0;
  // Its abi::KernelStores, the type table of its parameters, and the plan of
  // its direct copy.
  ModuleVariable StoresVariable = {}, TypesVariable = {}, PlanVariable = {};
  // See abi::RemainingChecksPrefix.
  ModuleVariable ChecksVariable = {};
  // What is there. The backend leaves these empty.
  std::optional<abi::KernelStores> Stores = {};
  std::vector<abi::Grain> ParameterGrains = {};
  std::string Types = {};
  std::shared_ptr<direct::DirectKernel> Direct = nullptr;
  uint32_t SymbolDigest = 0;
  uint8_t RemainingChecks = UINT8_MAX;
};

struct StreamInfo {
  cudaStream_t Handle = nullptr;
  // The number of the capture in progress. If it is not zero, Id and the flags
  // are unset, since asking for them would end the capture.
  uint64_t Capture = 0;
  // As in ContextId::Handle.
  void *Context = nullptr;
  uint64_t Id = 0;
  bool IsLegacy = false;
  // The legacy stream and the other blocking ones wait for each other.
  bool IsBlocking = false;
};

// A point in a stream. It may be destroyed, but not asked, after a reset.
class Milestone {
public:
  virtual ~Milestone() = default;
  virtual bool isReached(bool Waits) = 0;
};

struct MemoryRange {
  uint64_t Begin;
  uint64_t Size;
  // Device memory of its own: not a variable, a pool's block or a mapping.
  bool IsPlainAllocation;
};

// A graph's kernel nodes, those of its child graphs included.
struct GraphListing {
  // Each kernel is as Backend::loadKernel gives it.
  std::map<cudaGraphNode_t, void *> Kernels;
  // CUDA does not list the body of a conditional node.
  bool HasHiddenNodes = false;
};

enum class Residence : uint8_t { Pageable, Pinned, Managed, Device };

// Zeros for a device whose kernels do not compete for room.
struct Capacity {
  unsigned Multiprocessors = 0;
  uint64_t ResidentThreads = 0;
};

class BackendContext : public DeviceStorage {
public:
  // Returns the device's address for the host memory, or 0.
  virtual uint64_t mapHostMemory(void *Memory, size_t Size) = 0;
  virtual KernelInfo describe(void *Kernel) = 0;
  // For the kernel of that symbol in Kernel's module. It may be null.
  virtual std::unique_ptr<KernelStandIn>
  findStandIn(void * /*Kernel*/, const std::string & /*Symbol*/) {
    return nullptr;
  }
  virtual Capacity capacity() { return {}; }
  // The bytes that a thread's calls can take at this cudaLimitStackSize.
  virtual size_t usableStack(size_t Limit) { return Limit; }
  // Whether cuda-race and cuda-sync may leave out blocks, to save time.
  virtual bool samplesBlocks() { return true; }
  virtual bool reachesPageableMemory() { return false; }
  // Whether the host may touch managed memory while a kernel runs.
  virtual bool sharesManagedMemory() { return true; }

  // Not zeroed; returns 0 if the device has no room.
  virtual uint64_t allocateOnDevice(size_t Size) = 0;
  virtual size_t freeBytes() = 0;
  // It counts as a write, but waits for a kernel that fills the device.
  virtual void fill(uint64_t Address, uint32_t Word, size_t Count) = 0;

  // Fails once the context has.
  virtual bool read(uint64_t Address, void *Data, size_t Size) = 0;

  // These two may wait for the device.
  virtual size_t limit(cudaLimit Which) = 0;
  virtual bool setLimit(cudaLimit Which, size_t Bytes) = 0;

  // Waits for what cudaFree waits for, and fails where cudaFree would.
  virtual bool synchronizeLikeFree() = 0;
  // Frees the program's memory, which waits in the same way.
  virtual void release(uint64_t Address, bool IsHostMemory) = 0;
  // Returns the error that a kernel has ended the context with, if any.
  virtual cudaError_t waitUntilIdle() = 0;
  // For device memory that nothing uses any more. It counts as a write.
  virtual void releaseWithoutWaiting(uint64_t Address) = 0;

  // Before the first task. It may wait for the device.
  virtual bool prepareMarkTasks() { return true; }

  // These four add work to the program's stream. The first sets one byte in
  // each of Count consecutive shadow entries. The second returns false if the
  // device may not write the memory, as with a pool on the host.
  virtual void markEntries(uint64_t FirstByte, size_t Count, uint8_t Value,
                           cudaStream_t Stream) = 0;
  virtual bool fillInStream(uint64_t Address, uint32_t Word, size_t Count,
                            cudaStream_t Stream) = 0;
  virtual void runMarkTask(const abi::MarkTask &Task, cudaStream_t Stream) = 0;
  virtual std::unique_ptr<Milestone> recordMilestone(cudaStream_t Stream) = 0;

  // Whether a kernel has touched a bad address, and so ended the context.
  virtual bool hasFaulted() = 0;
  // The number that cudaSetDevice takes.
  virtual int ordinal() = 0;
};

class Backend {
public:
  virtual ~Backend() = default;

  // For when a kernel traps or faults. It must come before CUDA starts. Returns
  // false if the device has no such thing.
  virtual bool enableCoreDump(const std::string & /*Path*/) { return false; }

  virtual std::optional<ContextId> currentContext() = 0;
  virtual std::unique_ptr<BackendContext> open(ContextId Context) = 0;
  // Loads the kernel into the current context, creating that if need be.
  // Returns null if there is no such kernel.
  virtual void *loadKernel(const abi::CudaRuntime &Runtime,
                           const void *HostFunction) = 0;

  virtual void listKernels(cudaGraph_t /*Graph*/, GraphListing &Into) {
    Into.HasHiddenNodes = true;
  }

  // Stream is not null.
  virtual std::optional<StreamInfo> describeStream(cudaStream_t Stream) = 0;
  // A number that no other allocation will have, or 0 if none holds Address.
  // Empty if CUDA cannot say.
  virtual std::optional<uint64_t> identify(uint64_t Address) = 0;
  virtual std::optional<MemoryRange> findRange(uint64_t Address) = 0;
  virtual Residence locate(uint64_t Address) = 0;
  // Empty if the array is not made of plain channels.
  virtual std::optional<size_t> elementSize(cudaArray_const_t /*Array*/) {
    return std::nullopt;
  }
};

std::unique_ptr<Backend> createGpuBackend();

// libcudasan_cpu.so exports one of these; the caller owns the result.
using CpuBackendFactory = Backend *();
#define CUDASAN_CPU_BACKEND_FACTORY CUDASAN_SYMBOL(create_cpu_backend)

// The CPU device's backend if the program is linked with it, else the GPU's.
std::unique_ptr<Backend> chooseBackend();
// Ends the process if the CPU device has been loaded since the first call.
void requireSameDevice();
// Has the CPU device, if it is loaded, send the calls that it gets to Hooks.
void hookCpuDevice(const abi::Hooks &Hooks);

} // namespace cudasan

#endif // CUDASAN_COMMON_BACKEND_H
