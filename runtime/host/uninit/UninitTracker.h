// The host's part in cuda-uninit (see runtime/abi/Contents.h): which memory is
// tracked, at what grain, and how its marks follow the program's calls. Where
// it cannot follow a writer, it gives up reports that it could have made. Any
// thread may call it.

#ifndef CUDASAN_HOST_UNINIT_UNINITTRACKER_H
#define CUDASAN_HOST_UNINIT_UNINITTRACKER_H

#include "runtime/host/memory/AllocationRegistry.h"
#include "runtime/host/memory/Transfer.h"

namespace cudasan {

class Contents {
public:
  explicit Contents(Registry &Known) : Known(Known) {}

  // Some object has the check. Until then, the other calls do nothing.
  void enable() { IsEnabled = true; }
  bool isEnabled() const { return IsEnabled; }
  // The program can write memory through Call, which has no hook.
  void noteUnseenWriter(const std::string &Call);

  // Starts to poison what CUDA has just allocated, and gives it marks if it
  // can.
  void track(Allocation &A);
  // Earlier had the same addresses, and may still be in use.
  void trackInStream(Allocation &A, const StreamInfo &S,
                     const Allocation *Earlier);
  // These finish the two above, once the registry has A. A kernel that is
  // already running may be handed the memory, and must find its marks.
  void publish(const Allocation &A);
  void publishInStream(const Allocation &A);
  // Before any call but cudaMalloc. In a long run of those, the fills are only
  // queued: waiting for each is very slow on a GPU that other processes use.
  void finishAllocating();
  // Another process can write it.
  void share(uint64_t Address);

  // After a free.
  void collect();
  // These two make room on the current device, and say whether they did. The
  // second ends tracking there, if that could leave room for Wanted bytes.
  bool releaseSpares();
  bool releaseAll(uint64_t Wanted);

  // Info is null if the kernel is unknown. The table is flushed afterwards.
  void beforeLaunch(const KernelInfo *Info, void *const *Arguments);
  void afterLaunch(const KernelInfo *Info);
  void beforeGraphLaunch();
  void afterGraphLaunch() { ++MadeLaunches; }
  // Take the count before a wait for the device, and give it back after.
  uint64_t launchCount() const { return MadeLaunches; }
  void markFinished(uint64_t Count) { FinishedLaunches = Count; }
  // Looks for writers that leave no marks. Call it before memory is judged.
  void review();

  // After a call that succeeded. Stream is null for a graph's node, and Waits
  // says that the call is not an asynchronous one.
  void follow(const Transfer &T, cudaStream_t Stream, bool Waits);
  // These two use the legacy stream, and wait. The range is in tracked memory.
  void markWritten(Device &Owner, const Allocation &A, Span Range);
  static void markUnwritten(Device &Owner, Span Range);

private:
  bool mayQueueFills();
  bool mayPostponeTable(const Allocation &A, MarkStore &Store);
  void raiseLeastGrain(abi::Grain G, const std::string &Reason);
  void raiseArguments(const KernelInfo &Info, void *const *Arguments);
  void raiseThrough(AllocationMap &All, uint64_t Pointer, abi::Grain G,
                    const KernelInfo &By);
  void stopFollowing(Device &Owner, const Allocation &A, uint64_t Begin,
                     uint64_t End);

  Registry &Known;
  std::atomic<bool> IsEnabled = false;
  std::atomic<abi::Grain> LeastGrain = abi::Grain::Byte;
  std::atomic<bool> HasMadeCall = false;
  std::atomic<bool> HasLaunchedPoller = false;
  std::atomic<uint64_t> AllocationsInARow = 0;
  // The first and last are equal only if no kernel can be running. A launch
  // that fails keeps them apart for good.
  std::atomic<uint64_t> BegunLaunches = 0, MadeLaunches = 0,
                        FinishedLaunches = 0;
  // Held from a queued fill until it is noted, and while those are finished.
  std::mutex QueueMutex;
  std::atomic<bool> HasQueuedFills = false;
  std::atomic<uint64_t> ReviewedLoads = 0;
};

} // namespace cudasan

#endif // CUDASAN_HOST_UNINIT_UNINITTRACKER_H
