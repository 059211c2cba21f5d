// The runtime's state for the process. Any thread may call it, from start-up
// until the last static destructor. A call that finds a bug returns only if the
// program recovers.

#ifndef CUDASAN_HOST_CORE_SANITIZER_H
#define CUDASAN_HOST_CORE_SANITIZER_H

#include "runtime/host/device/LaunchLog.h"
#include "runtime/host/memory/ForeignMemory.h"
#include "runtime/host/memory/StreamOrderedAllocator.h"
#include "runtime/host/pools/UserPools.h"
#include "runtime/host/streams/StreamOrder.h"
#include "runtime/host/tally/BlockTally.h"
#include "runtime/host/tally/GraphKernels.h"
#include "runtime/host/tally/PendingLaunches.h"
#include "runtime/host/uninit/UninitTracker.h"
#include "runtime/host/uninit/UnusedMemory.h"

namespace cudasan {

struct LaunchRequest {
  // Or a cudaKernel_t.
  const void *HostFunction;
  LaunchShape Shape;
  void *const *Arguments;
  // Null for a graph's node.
  cudaStream_t Stream = nullptr;
  // Such a kernel has no checks, even if a device link put it beside some.
  bool IsFromNvcc = false;
  // Set only for a plain launch, which a direct copy can stand in for.
  std::optional<size_t> DynamicSharedSize = std::nullopt;
  // Set when the kernel replaces that of a node in an executable graph.
  cudaGraphExec_t Exec = nullptr;
  cudaGraphNode_t Node = nullptr;
};

// What a launch has come to, just before the program's own call.
enum class LaunchState : uint8_t { Unchecked, Checked, DoneDirectly };

class Sanitizer {
public:
  explicit Sanitizer(std::unique_ptr<Backend> Below);

  Registry &registry() { return Known; }
  Reporter &reporter() { return Reports; }
  ForeignMemory &foreignMemory() { return Foreign; }
  Contents &contents() { return Tracked; }
  Pools &pools() { return Pooled; }
  ProgramPools &programPools() { return Divided; }
  StreamOrder &streamOrder() { return Order; }
  LaunchTally &launchTally() { return Tally; }
  GraphKernels &graphKernels() { return Graphed; }
  PendingLaunches &pendingLaunches() { return Pending; }

  // Gives the quarantines back to CUDA; false if they were empty.
  bool drainQuarantine();
  // Real is called only if the memory cannot be quarantined.
  cudaError_t deallocate(uint64_t Address, MemoryKind Kind, const char *Name,
                         const RealCall &Real);
  void add(Allocation A);
  void addInStream(Allocation A, cudaStream_t Stream);
  cudaError_t deallocateInStream(uint64_t Address, cudaStream_t Stream,
                                 const RealCall &Real);
  // For one side of a copy or a fill, in Stream unless that is null. Returns
  // false if the call must be skipped.
  bool checkRange(uint64_t Address, BadAccess Access, const char *Name,
                  cudaStream_t Stream = nullptr);

  // For a call that takes a range of an allocation without touching it, and
  // which CUDA would refuse but for the redzone or the quarantine.
  bool checkExtent(uint64_t Address, uint64_t Size, const char *Name);

  // The pool's region or the allocation that holds Address, or last did.
  std::optional<Region> findRegion(uint64_t Address);

  // For <cudasan/cudasan.h>.
  void handleRange(abi::RangeRequest Request, Span Range);
  void dumpArray(const char *Type, uint64_t Address, uint64_t Count);

  // Launches may now give Handle in place of HostFunction.
  void nameKernel(cudaKernel_t Handle, const void *HostFunction);
  // CUDA has just loaded the kernel. What must wait for the device happens now,
  // so that the kernel's launch waits for nothing.
  void preload(const abi::CudaRuntime &Runtime, const void *FunctionOrHandle);
  // Makes the kernel ready to run, and has Real carry out what is left.
  cudaError_t launch(const abi::CudaRuntime &Runtime, const LaunchRequest &L,
                     const std::function<cudaError_t(LaunchState)> &Real);
  // Keep the lock until the graph has been launched.
  std::unique_lock<std::mutex> prepareGraphLaunch(cudaStream_t Stream);
  cudaError_t launchGraph(cudaGraphExec_t Exec, cudaStream_t Stream,
                          const RealCall &Real);
  bool followsStreams() { return Order.isActive() || !Pending.isEmpty(); }
  // Tells the stream clocks of a call, once they matter.
  void followStream(
      cudaStream_t Stream,
      const std::function<void(StreamClocks &, const StreamInfo &)> &Change);
  void finishAllStreams();
  // Stream has been given work that may wait for the host.
  void noteBlockingWork(cudaStream_t Stream);

  cudaError_t synchronizeDevice(const RealCall &Real);
  cudaError_t resetDevice(const RealCall &Real);

  void reportDeviceFaults();
  // The same after a call has failed, which may mean that a kernel has faulted.
  void observeError(cudaError_t Error);
  // As reportDeviceFaults, after a wait, when recovered threads can be counted.
  void reportAfterWait();
  // At exit, while CUDA still works: gives running kernels a bounded time to
  // finish or fail.
  void finishKernels();
  // The same for kernels that were launched after that.
  void awaitLastKernels();
  // Looks for leaks, and says what went unchecked.
  void finishProcess();

private:
  // Info is null if CUDA has no such kernel, and On if it has no context.
  struct LoadedKernel {
    const void *HostFunction;
    void *Handle;
    std::shared_ptr<Device> On;
    const KernelInfo *Info;
  };

  const void *hostFunctionOf(const void *FunctionOrHandle);
  LoadedKernel load(const abi::CudaRuntime &Runtime,
                    const void *FunctionOrHandle);
  void beforeLaunch(const LoadedKernel &K, const LaunchShape &Shape,
                    const StreamInfo &S);
  // S is null for a graph's node.
  void afterLaunch(const LoadedKernel &K, const LaunchShape &Shape,
                   const StreamInfo *S);
  void noteSignalsToHost(const std::vector<Allocation> &Given,
                         const StreamInfo &S);
  bool reportRange(const Allocation &A, uint64_t Address, BadAccess Access,
                   const char *Name);
  void findLeaksAtReset(Device &D);
  // Makes the call, and if it succeeds counts Owner's launches as finished.
  bool awaitLaunches(uint64_t Owner, const std::function<bool()> &Wait);
  // Returns false if they have not finished after a bounded time.
  bool awaitKernels();
  void noteLaunched(const KernelCounts &Kernels, StackTrace Where,
                    const StreamInfo &S, uint64_t Context, cudaError_t Result);
  void noteInGraph(const LaunchRequest &L, void *Kernel,
                   const KernelRecord &Record);
  bool markFaulted(std::optional<uint64_t> Context);
  // IsReturned if the error is on its way to the program.
  void reportKernelFault(cudaError_t Error, std::optional<uint64_t> Context,
                         bool IsReturned);
  bool launchDirectly(const KernelInfo &Info, const LaunchRequest &L,
                      const std::vector<Allocation> &Given, const Device &On,
                      uint32_t Digest);
  bool isCapturing(cudaStream_t Stream);
  void selectLaunch(const KernelInfo &Info, cudaStream_t Stream);
  std::unique_lock<std::mutex>
  publishRegions(Device &D, cudaStream_t Stream,
                 const std::vector<uint64_t> &Pointers);
  bool canFree(const std::optional<Allocation> &A, uint64_t Address,
               const CallRecord &Call);
  cudaError_t freeForReal(uint64_t Address, MemoryKind Kind,
                          const CallRecord &Call, const RealCall &Real);
  bool canDump(uint64_t Address, uint64_t Size);
  void finishDevice(Device &D);
  bool trimQuarantine(Device &Owner, uint64_t Limit);
  bool wasShadowStale(const abi::FaultRecord &Record);
  uint64_t countUnwritten(uint64_t Address);
  void assertWritten(Device &Owner, const Allocation &A, Span Range,
                     const char *Name);
  std::vector<LaunchArguments> findArguments(const Device &D,
                                             const abi::FaultRecord &Record);
  Report diagnose(Device &D, const abi::FaultRecord &Record);
  void readMailbox(Device &D);

  Registry Known;
  Reporter Reports;
  ForeignMemory Foreign{Known};
  Pools Pooled{Known};
  ProgramPools Divided{Known, Foreign, Reports};
  StreamOrder Order{Reports};
  Contents Tracked{Known};
  UnusedMemory Unused{Known, Tracked};
  LaunchTally Tally{Reports.filter()};
  GraphKernels Graphed;
  PendingLaunches Pending;
  BlockTally Blocks;

  std::mutex MailboxMutex;
  std::mutex FaultMutex;
  // Guarded by it.
  std::set<uint64_t> FaultedContexts;
  // Guarded by the registry's lock.
  std::map<uint64_t, LaunchLog> Launches;
  std::map<const void *, const void *> HostFunctions;
  std::atomic<bool> HasNamedKernels = false;
  // Those that were found before the end, while their device was still there.
  std::vector<Report> EarlyLeaks;
  std::atomic<uint64_t> DirectLaunches = 0;
};

} // namespace cudasan

#endif // CUDASAN_HOST_CORE_SANITIZER_H
