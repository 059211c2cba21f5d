// Raises one device's limit on a thread's stack, which the program chose for
// frames without checks. It is not thread-safe.

#ifndef CUDASAN_HOST_DEVICE_DEVICESTACK_H
#define CUDASAN_HOST_DEVICE_DEVICESTACK_H

#include "runtime/common/Backend.h"

namespace cudasan {

class DeviceStack {
public:
  explicit DeviceStack(BackendContext &Context) : Context(Context) {}

  // Notes what the kernel needs, and says whether raise() has more to do.
  bool isTooLowFor(const KernelSymbols &Info);
  // Both wait for the device. restore gives CUDA the added memory back until
  // the next raise(), and returns false if none was added.
  void raise();
  bool restore();

  // See abi::Scratch::RecursionLimit.
  uint64_t recursionLimit() const;

  // The limit as the program knows it.
  size_t chosen();
  // The program has set the limit, perhaps to the very value that we did. Says
  // whether raise() has more to do.
  bool noteChoice();

private:
  void refresh();
  size_t wanted() const;

  BackendContext &Context;
  // Chosen is the program's limit, Current is CUDA's limit when we last looked,
  // and Tried the most that raise() has aimed at since the program's choice.
  size_t Chosen = 0, Current = 0, Tried = 0;
  // The most that the kernels so far need. Growth is a factor on the program's
  // limit, for kernels whose depth of calls is unknown. LargestFrame is in
  // bytes.
  size_t Growth = 0, LargestFrame = 0;
  // The largest frame of a kernel that may recurse.
  std::optional<size_t> LargestOuterFrame;
};

} // namespace cudasan

#endif // CUDASAN_HOST_DEVICE_DEVICESTACK_H
