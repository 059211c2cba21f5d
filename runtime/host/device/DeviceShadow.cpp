#include "runtime/host/device/DeviceShadow.h"

#include "runtime/abi/Device.h"

#include <utility>

using namespace cudasan;

void DeviceShadow::post(const std::vector<ShadowUpdate> &Updates) {
  const std::lock_guard Lock(PostedMutex);
  for (const ShadowUpdate &U : Updates) {
    // A growing run of mappings is posted whole each time.
    while (!Posted.empty() && U.Begin <= Posted.back().Begin &&
           Posted.back().End <= U.End)
      Posted.pop_back();
    Posted.push_back(U);
  }
  Unsent.post();
}

bool DeviceShadow::isFlushed() const {
  bool IsFlushed = Unsent.isDone();
  Features.forEach([&](DeviceAttachment &F) { IsFlushed &= F.isFlushed(); });
  return IsFlushed;
}

void DeviceShadow::flush() {
  if (isFlushed())
    return;
  const std::lock_guard Lock(CudaMutex);
  std::unique_lock PostedLock(PostedMutex);
  std::vector<ShadowUpdate> Updates = std::exchange(Posted, {});
  const uint64_t Taken = Unsent.take();
  PostedLock.unlock();
  // To checked code, the runtime's own memory is a redzone. These bounds hold
  // nothing, and send a root there to the allocation that follows it.
  constexpr auto Redzone =
      abi::ShadowEntry::live(abi::NullPageSize, abi::NullPageSize);
  for (const auto &[Begin, End] : Context.takeNewRanges())
    Updates.push_back({Begin, End, Redzone});
  // The features' writes go between the two halves, to share one wait.
  Table.send(Updates);
  Features.forEach([](DeviceAttachment &F) { F.flush(); });
  Table.finish();
  Unsent.finish(Taken);
}

void DeviceShadow::setEntryByte(uint64_t Begin, uint64_t Footprint,
                                unsigned Byte, uint8_t Value,
                                const StreamInfo &S) {
  // An entry at either end may serve a neighbour too, and is left alone.
  const uint64_t First = (Begin + abi::GranuleSize - 1) & -abi::GranuleSize;
  const uint64_t End = (Begin + Footprint) & -abi::GranuleSize;
  if (First >= End)
    return;
  flush();
  std::unique_lock Lock(CudaMutex);
  const std::vector<EntryRun> Runs = Table.entriesOf(First, End);
  // The program's stream may be full, and make us wait.
  Lock.unlock();
  for (const EntryRun &Run : Runs)
    Context.fillStrided(Run.Address + Byte, sizeof(abi::ShadowEntry), Run.Count,
                        Value, S.Handle);
  RunningPollers.noteOwnWork(S);
}

void DeviceShadow::markFreed(uint64_t Begin, uint64_t Footprint,
                             const StreamInfo &S) {
  setEntryByte(Begin, Footprint, abi::ShadowEntry::FreedByte,
               abi::ShadowEntry::FreedMark, S);
}

void DeviceShadow::setWatch(uint64_t Begin, uint64_t Footprint,
                            const StreamInfo &S, uint32_t Number) {
  setEntryByte(Begin, Footprint, abi::ShadowEntry::WatchByte, Number, S);
}
