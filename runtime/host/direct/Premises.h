// Does the host's part in testing the premises of a copy's fast body (see
// runtime/abi/Direct.h). Any thread may call it.

#ifndef CUDASAN_HOST_DIRECT_PREMISES_H
#define CUDASAN_HOST_DIRECT_PREMISES_H

#include "runtime/abi/Contents.h"
#include "runtime/host/direct/Evaluator.h"
#include "runtime/host/support/FunctionRef.h"

#include <mutex>
#include <set>

namespace cudasan::direct {

// What came before a launch.
struct LaunchHistory {
  // The address of the MarksHeader::State of the pointer's allocation, or 0.
  // It may first queue a scan.
  FunctionRef<uint64_t(uint64_t Pointer)> FindScanState;
  // A StreamInfo::Id. A launch can only repeat one in its own stream, since any
  // other may not have finished.
  uint64_t Stream = 0;
  // For a graph's node, in place of Stream: whether a replay has run it.
  std::optional<bool> HasRun = std::nullopt;
};

using FindBounds =
    FunctionRef<std::optional<abi::ShadowEntry>(uint64_t Pointer)>;

class Premises {
public:
  // Scratch is a device address.
  Premises(std::vector<abi::Premise> All, const abi::ContentsScratch *Scratch)
      : All(std::move(All)), Scratch(Scratch) {}

  // Fills in the flags, which are zero, and returns whether the fast body may
  // run. The caller must go on to launch the copy or its kernel.
  bool mayHold(const LaunchFacts &Launch, const LaunchHistory &History,
               FindBounds Bounds, abi::DirectArguments &Last);

private:
  bool isRepeat(const LaunchFacts &Launch, uint64_t Stream);
  bool areApart(const LaunchFacts &Launch, FindBounds Bounds) const;

  const std::vector<abi::Premise> All;
  const abi::ContentsScratch *const Scratch;
  std::mutex Mutex;
  // What a repeat must have in common with each earlier launch.
  std::set<std::string> Launched;
};

} // namespace cudasan::direct

#endif // CUDASAN_HOST_DIRECT_PREMISES_H
