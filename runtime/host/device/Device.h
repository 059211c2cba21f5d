// The runtime's state on one device: its shadow table, its mailbox, and the
// modules that have been bound to them. Any thread may call it.

#ifndef CUDASAN_HOST_DEVICE_DEVICE_H
#define CUDASAN_HOST_DEVICE_DEVICE_H

#include "runtime/abi/Device.h"
#include "runtime/host/debug/Dumps.h"
#include "runtime/host/device/DeviceStack.h"
#include "runtime/host/device/HeapShadow.h"
#include "runtime/host/device/ShadowTable.h"
#include "runtime/host/support/PendingWork.h"
#include "runtime/host/support/RangeSet.h"
#include "runtime/host/uninit/MarkStore.h"

#include <functional>
#include <map>
#include <mutex>

namespace cudasan {

class Device {
public:
  // Destroy it only after its context, which maps the mailbox.
  Device(ContextId Id, std::unique_ptr<BackendContext> Opened);

  ContextId id() const { return Id; }
  int ordinal() const { return Ordinal; }
  BackendContext &context() const { return *Context; }
  Pollers &pollers() { return Running; }

  // Modules that are bound from now on can check for uninitialized reads.
  MarkStore &setUpMarks();
  // Null until then.
  MarkStore *marks() const { return PublishedMarks; }

  // Null until a kernel may dump.
  DeviceDumps *dumps() const { return PublishedDumps; }
  // The address of the tool's state, or 0. Only the first call gets it.
  uint64_t takeToolState() { return UnreadToolState.exchange(0); }

  // Never waits for CUDA. Updates reach the device at the next flush.
  void post(const std::vector<ShadowUpdate> &Updates);
  void flush();

  // These change the shadow of one allocation when S gets there.
  void markFreed(uint64_t Begin, uint64_t Footprint, const StreamInfo &S);
  void startWatch(uint64_t Begin, uint64_t Footprint, const StreamInfo &S,
                  uint32_t Number, uint32_t LaunchDigest);
  void endWatch(uint64_t Begin, uint64_t Footprint, const StreamInfo &S);

  // Binds the kernel's module to this device's state, and makes room for its
  // checks. Call it wherever CUDA loads the kernel, since this may wait for the
  // device too. The result lives as long as the device.
  const KernelInfo &prepare(const void *HostFunction, void *Kernel);
  void noteUncheckedLaunch() { Heap.noteUncheckedLaunch(); }

  // A limit as the program knows it, if we may have raised it.
  std::optional<size_t> chosenLimit(cudaLimit Which);
  void noteChosenLimit(cudaLimit Which);
  // Calls Allocate while CUDA has the memory that we added to the stack, if
  // there is any.
  void lendStack(const std::function<void()> &Allocate);

  // Idle, Failed or Posted: a probe has either failed or says nothing. It
  // asks CUDA only while a thread is probing.
  abi::MailboxState readMailbox() const;
  const abi::FaultRecord &record() const { return Mailbox->Record; }
  void answer(abi::MailboxState Answer);

  // These two are for an idle device.
  void forgetFaults();
  // Changed has the indices that differ: all of them if the size does.
  void writeRegions(const std::vector<abi::RegionSpan> &Spans,
                    const RangeSet &Changed);

  std::vector<uint64_t> countRecoveredThreads() const;
  abi::ThreadCounts countBlocks();
  std::vector<Report> findHeapLeaks();
  bool sawUntrackedMemory() const;
  size_t deviceBytes();

private:
  struct alignas(4096) MailboxPages : abi::Mailbox {};

  void setUpThreadChecks();
  void setUpTool();
  void readStores(KernelInfo &Info);
  void findDirectCopy(KernelInfo &Info, void *Kernel, uint64_t Unloads);
  void loadDirectCopies(uint64_t Unloads);
  void raiseStack();
  void publishRecursionLimit();
  void mark(uint64_t Begin, uint64_t Footprint, unsigned Byte, uint8_t Value,
            const StreamInfo &S);

  const ContextId Id;
  const std::unique_ptr<BackendContext> Context;
  const std::unique_ptr<MailboxPages> Mailbox;
  const int Ordinal;
  Pollers Running;
  abi::ModuleState State = {};

  // Held across calls to CUDA, so reporting must never need it.
  std::mutex CudaMutex;
  ShadowTable Shadow;
  const uint64_t Scratch;
  HeapShadow Heap;
  DeviceStack Stack;
  uint64_t PublishedRecursionLimit = 0;
  std::optional<MarkStore> Marks;
  std::atomic<MarkStore *> PublishedMarks = nullptr;
  std::optional<DeviceDumps> Dumps;
  std::atomic<DeviceDumps *> PublishedDumps = nullptr;
  std::atomic<uint64_t> UnreadToolState = 0;
  // Once a library is unloaded, other kernels may get the same two addresses.
  // So the key ends with the count of unloads.
  std::map<std::tuple<const void *, void *, uint64_t>, KernelInfo> Kernels;
  // The direct copies that have yet to be loaded, with that count.
  std::vector<std::pair<KernelStandIn *, uint64_t>> UnloadedCopies;
  uint64_t Regions = 0;
  size_t RegionBytes = 0;

  std::mutex PostedMutex;
  std::vector<ShadowUpdate> Posted;
  PendingWork Unsent;
};

} // namespace cudasan

#endif // CUDASAN_HOST_DEVICE_DEVICE_H
