// One device's recent launches. A failing thread cannot know which launch it
// belongs to, so its launch is found by kernel, shape and a digest of the
// arguments. It is not thread-safe.

#ifndef CUDASAN_HOST_DEVICE_LAUNCHLOG_H
#define CUDASAN_HOST_DEVICE_LAUNCHLOG_H

#include "runtime/host/device/KernelCache.h"
#include "runtime/host/support/StackTrace.h"

#include <cstring>
#include <deque>
#include <map>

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

// The digest by which the kernel's fault records name the launch.
inline uint32_t digestLaunch(const KernelInfo &Info, void *const *Arguments) {
  return Info.SymbolDigest + digestArguments(Info.ParameterSizes, Arguments);
}

// Visits the words of an argument that may be addresses, in a struct too.
template <class Visitor>
void forEachPossiblePointer(const void *Argument, size_t Size, Visitor Visit) {
  constexpr uint64_t Lowest = uint64_t(1) << 32, Limit = uint64_t(1) << 47;
  for (size_t At = 0; At + 8 <= Size; At += 8) {
    uint64_t Word = 0;
    std::memcpy(&Word, static_cast<const char *>(Argument) + At, 8);
    if (Lowest <= Word && Word < Limit)
      Visit(Word);
  }
}

struct LaunchArguments {
  static constexpr size_t MaxBytes = 4096;

  LaunchArguments() = default;
  LaunchArguments(const KernelInfo &Info, void *const *Arguments);

  // Null if the arguments are unknown.
  const KernelInfo *Kernel = nullptr;
  // The arguments, one after the other and without padding.
  std::string Bytes;
};

class LaunchLog {
public:
  void add(std::string_view Kernel, const LaunchShape &Shape, uint32_t Digest,
           StackTrace Where, std::string Range = "",
           LaunchArguments Given = {});

  // Launches are numbered from 1.
  uint64_t count() const { return Count; }
  // The device has been idle since launch Number was made. A launch up to that
  // number can still fail later, if it was captured in a graph.
  void markFinished(uint64_t Number) { Finished = std::max(Finished, Number); }

  // The host stacks of the launches that fit best, oldest first.
  std::vector<StackTrace> findPlaces(const std::string &Kernel,
                                     const LaunchShape &Shape,
                                     std::optional<uint32_t> Digest) const;
  // The NVTX range of the oldest launch that fits best.
  std::string findRange(const std::string &Kernel, const LaunchShape &Shape,
                        uint32_t Digest) const;
  // The arguments of the launches that fit best. Empty unless those launches
  // have the digest.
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

  std::map<std::string, std::deque<Entry>, std::less<>> ByKernel;
  uint64_t Count = 0;
  uint64_t Finished = 0;
};

} // namespace cudasan

#endif // CUDASAN_HOST_DEVICE_LAUNCHLOG_H
