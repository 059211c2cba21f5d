#include "runtime/host/device/DeviceStack.h"

#include "runtime/host/support/Output.h"

#include <algorithm>

using namespace cudasan;

// A frame from nvcc can be as small as 16 bytes, where a checked frame has
// hundreds. Calls through pointers, without recursion, stack up only a few
// frames.
constexpr size_t GrowthForRecursion = 32, GrowthForPointers = 8;
// CUDA allows a thread 512 KiB of local memory, and keeps a little for itself.
constexpr size_t LargestStack = size_t(500) << 10;

// Code that we do not see may have set the limit.
void DeviceStack::refresh() {
  if (const size_t Now = Context.limit(cudaLimitStackSize); Now != Current)
    Chosen = Current = Tried = Now;
}

size_t DeviceStack::chosen() {
  refresh();
  return Chosen;
}

// CUDA makes room for a frame of known size by itself, but only at the launch,
// which then waits for the device.
size_t DeviceStack::wanted() const {
  constexpr size_t DefaultLimit = 1024;
  const size_t Base = std::max(Chosen, DefaultLimit);
  const size_t ForFrames = std::min(LargestFrame, Base * GrowthForRecursion);
  return std::min(std::max(Base * Growth, ForFrames), LargestStack);
}

bool DeviceStack::isTooLowFor(const KernelSymbols &Info) {
  if (Info.HasUnboundedStack)
    Growth = std::max(Growth,
                      Info.MayRecurse ? GrowthForRecursion : GrowthForPointers);
  LargestFrame = std::max(LargestFrame, Info.FrameSize);
  if (Info.MayRecurse)
    LargestOuterFrame = std::max(LargestOuterFrame.value_or(0), Info.FrameSize);
  if (!Info.HasUnboundedStack && Info.FrameSize <= Current)
    return false;
  refresh();
  return wanted() > Tried;
}

uint64_t DeviceStack::recursionLimit() const {
  // The slow path runs at the very end of the stack.
  constexpr size_t ForReport = 2048;
  if (!LargestOuterFrame)
    return 0;
  const size_t Usable = Context.usableStack(Current);
  const size_t Reserved = *LargestOuterFrame + ForReport;
  // A stack that could not grow may still be enough for the program, so it gets
  // no limit, and can only overflow.
  return Usable > 2 * Reserved ? Usable - Reserved : 0;
}

bool DeviceStack::noteChoice() {
  Chosen = Current = Tried = Context.limit(cudaLimitStackSize);
  return wanted() > Tried;
}

void DeviceStack::raise() {
  refresh();
  if (wanted() <= Tried)
    return;
  Tried = wanted();
  // CUDA reserves the limit for every thread that could be resident, and the
  // program must have memory left.
  size_t Size = Tried;
  if (const uint64_t Threads = Context.capacity().ResidentThreads)
    Size = std::min<size_t>(Size, Current + Context.freeBytes() / 2 / Threads);
  while (Size > Current && !Context.setLimit(cudaLimitStackSize, Size))
    Size = Size / 4 * 3;
  Current = Context.limit(cudaLimitStackSize);
  if (Current < std::min(Tried, Chosen * Growth / 4))
    warn("the device's stack could grow only from " + std::to_string(Chosen) +
         " to " + std::to_string(Current) +
         " bytes a thread, so deep recursion may overflow it");
}

bool DeviceStack::restore() {
  refresh();
  if (Current <= Chosen || !Context.setLimit(cudaLimitStackSize, Chosen))
    return false;
  Current = Tried = Chosen;
  return true;
}
