// One device's recent launches. A failing thread cannot know which launch it
// belongs to, so it is matched by kernel, shape and a digest of the arguments.
// It is not thread-safe.

#ifndef CUDASAN_HOST_LAUNCHLOG_H
#define CUDASAN_HOST_LAUNCHLOG_H

#include "runtime/host/Backend.h"
#include "runtime/host/StackTrace.h"

#include <deque>
#include <unordered_map>

namespace cudasan {

struct LaunchShape {
  Dimensions GridSize;
  Dimensions BlockSize;

  bool operator==(const LaunchShape &Other) const {
    return GridSize == Other.GridSize && BlockSize == Other.BlockSize;
  }
};

// See abi::digestWeight. Arguments may be null.
uint32_t digestArguments(const std::vector<size_t> &ParameterSizes,
                         void *const *Arguments);

// The words of an argument that may be addresses. A struct is searched too.
std::vector<uint64_t> possiblePointers(const void *Argument, size_t Size);

struct LaunchArguments {
  static constexpr size_t MaxBytes = 4096;

  LaunchArguments() = default;
  LaunchArguments(const KernelInfo &Info, void *const *Arguments);

  // Null if the arguments are unknown.
  const KernelInfo *Kernel = nullptr;
  // One after the other, without padding.
  std::string Bytes;
};

class LaunchLog {
public:
  void add(const std::string &Kernel, const LaunchShape &Shape, uint32_t Digest,
           StackTrace Where, std::string Range = "",
           LaunchArguments Given = {});

  // Launches are numbered from 1.
  uint64_t count() const { return Count; }
  // The device has been idle since launch Number was made. That launch can
  // still fail later, if it was captured in a graph.
  void markFinished(uint64_t Number) { Finished = std::max(Finished, Number); }

  // The places that fit best, oldest first.
  std::vector<StackTrace> findPlaces(const std::string &Kernel,
                                     const LaunchShape &Shape,
                                     std::optional<uint32_t> Digest) const;
  // The NVTX range of the first of them.
  std::string findRange(const std::string &Kernel, const LaunchShape &Shape,
                        uint32_t Digest) const;
  // Those of each launch that fits best, if that means it has the digest.
  std::vector<LaunchArguments> findArguments(const std::string &Kernel,
                                             const LaunchShape &Shape,
                                             uint32_t Digest) const;

private:
  struct Entry {
    uint64_t Number;
    LaunchShape Shape;
    uint32_t Digest;
    StackTrace Where;
    std::string Range;
    LaunchArguments Given;
  };

  std::vector<const Entry *> findBestFits(const std::string &Kernel,
                                          const LaunchShape &Shape,
                                          std::optional<uint32_t> Digest) const;

  std::unordered_map<std::string, std::deque<Entry>> ByKernel;
  uint64_t Count = 0;
  uint64_t Finished = 0;
};

} // namespace cudasan

#endif // CUDASAN_HOST_LAUNCHLOG_H
