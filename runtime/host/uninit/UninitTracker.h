// The host's part in cuda-uninit (see runtime/abi/Contents.h): which memory is
// tracked, at what store width, and how its marks follow the program's calls.
// Where the tracker cannot follow a writer, it raises the store width, and so
// gives up some reports rather than make a false one. Any thread may call it.

#ifndef CUDASAN_HOST_UNINIT_UNINITTRACKER_H
#define CUDASAN_HOST_UNINIT_UNINITTRACKER_H

#include "runtime/host/events/Observer.h"
#include "runtime/host/uninit/MarkStore.h"

#include <set>

namespace cudasan {

class UninitTracker final : public Observer {
public:
  explicit UninitTracker(AllocationRegistry &Registry) : Registry(Registry) {}

  // Some object was built with the check. Until then, nothing is tracked.
  void enable() { IsEnabled = true; }
  bool isEnabled() const { return IsEnabled; }
  // False once any memory may be given the poison with no change to its marks.
  bool mayScan() const {
    return MayScan && LeastStoreWidth != abi::StoreWidth::Unseen;
  }
  // Call can write any memory, in ways that the runtime cannot follow.
  void noteUnseenWriter(const std::string &Call);
  // Call it before a module is bound to the device.
  void prepare(Device &D);

  // Starts to poison what CUDA has just allocated, and gives it marks if it
  // can. This comes before the registry has A, and onAllocate finishes it.
  void track(Allocation &A);
  // The same for stream-ordered memory. Earlier, if set, had the same addresses
  // and may still be in use.
  void trackInStream(Allocation &A, const StreamInfo &S,
                     const Allocation *Earlier);
  // The same for a mapping, which the registry has already.
  void trackMapping(const Allocation &A);
  // Fills whole words of tracked memory, in the order of S. Returns false if
  // the device may not write the memory.
  static bool poisonInStream(Device &Owner, uint64_t Begin, uint64_t Size,
                             const StreamInfo &S);
  // Waits for the fills that a long run of cudaMalloc calls has only queued:
  // waiting for each is very slow on a GPU that other processes use. Call it
  // before any other CUDA call.
  void finishAllocating();
  // Another process or device can now write the allocation at Address.
  void share(uint64_t Address);
  // Address is going into memory, where any kernel may find it.
  void noteEscape(uint64_t Address);
  // Takes back the marks of freed memory.
  void collect();

  // Each gives CUDA memory on the current device, and says whether it did.
  bool releaseSpares();
  // Ends tracking on the device, if that could leave room for Wanted bytes.
  bool releaseAll(uint64_t Wanted);

  // Take launchCount before a wait for the device, and pass it to markFinished
  // after the wait.
  uint64_t launchCount() const { return MadeLaunches; }
  void markFinished(uint64_t Count) { FinishedLaunches = Count; }
  // Looks for writers that leave no marks, and tells the devices. Call it
  // before memory is judged.
  void review();

  // Marks what a successful copy or fill writes. The arguments are as in
  // CopyCall.
  void follow(const Transfer &T, cudaStream_t Stream, bool Waits);
  // Both work in the legacy stream, and wait. Range is in tracked memory.
  void markWritten(Device &Owner, const Allocation &A, Span Range);
  static void markUnwritten(Device &Owner, Span Range);

  void onAllocate(const Allocation &A) override;
  void onCopy(const Transfer &T, const CopyCall &Call) override {
    findCopiedPointers(T);
    follow(T, Call.Stream, Call.Waits);
  }
  void beforeLibraryCall(const LibraryCall &Call) override;
  void afterLibraryCall() override;
  void beforeLaunch(const LaunchEvent &L) override;
  void afterLaunch(const LaunchEvent &L, cudaError_t Result) override;
  void beforeGraphLaunch(const GraphLaunchEvent &) override;
  void afterGraphLaunch(const GraphLaunchEvent &, cudaError_t Result) override;

private:
  bool mayQueueFills();
  bool mayPostponeTable(const Allocation &A, MarkStore &Store);
  void raiseLeastStoreWidth(abi::StoreWidth G, const std::string &Reason);
  void allowForStores(const KernelInfo &Info, void *const *Arguments);
  // For both, All is locked.
  void allowThrough(AllocationMap &All, uint64_t Pointer,
                    abi::StoreKinds Stores, const KernelInfo &By);
  void allowAnywhere(AllocationMap &All, abi::StoreKinds Stores,
                     const KernelInfo &By);
  void stopFollowing(Device &Owner, const Allocation &A, uint64_t Begin,
                     uint64_t End);
  void findCopiedPointers(const Transfer &T);
  void exposeReachable(const LaunchEvent &L);
  void exposeTensors(const LaunchEvent &L);
  // All is locked.
  void escape(AllocationMap &All, uint64_t Address);
  void expose(AllocationMap &All, uint64_t Address);

  AllocationRegistry &Registry;
  std::atomic<bool> IsEnabled = false, MayScan = true;
  // No allocation is judged at a narrower store width than this.
  std::atomic<abi::StoreWidth> LeastStoreWidth = abi::StoreWidth::Byte;
  std::atomic<bool> HasLaunchedPoller = false;
  std::atomic<uint64_t> AllocationsInARow = 0;
  // BegunLaunches equals FinishedLaunches only if no kernel can be running. A
  // launch that fails keeps the two apart for good.
  std::atomic<uint64_t> BegunLaunches = 0, MadeLaunches = 0,
                        FinishedLaunches = 0;
  // Keeps HasQueuedFills from being set while finishAllocating clears it.
  std::mutex QueueMutex;
  std::atomic<bool> HasQueuedFills = false;

  // Both are guarded by the registry's lock. Until a kernel that leaves no
  // marks has been launched, Escaped has the starts of the allocations that one
  // could reach through memory.
  bool HasUnmarkedKernel = false;
  std::set<uint64_t> Escaped;
};

} // namespace cudasan

#endif // CUDASAN_HOST_UNINIT_UNINITTRACKER_H
