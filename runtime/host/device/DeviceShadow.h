// Keeps one device's shadow table up to date. Changes are queued, and written
// in one batch before the next launch. Any thread may call it.

#ifndef CUDASAN_HOST_DEVICE_DEVICESHADOW_H
#define CUDASAN_HOST_DEVICE_DEVICESHADOW_H

#include "runtime/host/device/DeviceAttachment.h"
#include "runtime/host/device/Pollers.h"
#include "runtime/host/device/ShadowTable.h"
#include "runtime/host/support/PendingWork.h"

#include <mutex>

namespace cudasan {

class DeviceShadow {
public:
  // CudaMutex is the device's lock, which guards the table.
  DeviceShadow(BackendContext &Context, std::mutex &CudaMutex,
               Pollers &RunningPollers, const DeviceAttachments &Features)
      : Context(Context), CudaMutex(CudaMutex), RunningPollers(RunningPollers),
        Features(Features), Table(Context) {}

  abi::ShadowRoot root() const { return Table.root(); }

  // Never waits for CUDA. The updates reach the device at the next flush.
  void post(const std::vector<ShadowUpdate> &Updates);
  // Also flushes the features' tables.
  void flush();

  // Each changes the entries of one allocation when the stream S gets there.
  void markFreed(uint64_t Begin, uint64_t Footprint, const StreamInfo &S);
  // A Number of 0 ends the watch.
  void setWatch(uint64_t Begin, uint64_t Footprint, const StreamInfo &S,
                uint32_t Number);

  // The caller holds the device's lock.
  size_t deviceBytes() const { return Table.deviceBytes(); }

private:
  bool isFlushed() const;
  void setEntryByte(uint64_t Begin, uint64_t Footprint, unsigned Byte,
                    uint8_t Value, const StreamInfo &S);

  BackendContext &Context;
  std::mutex &CudaMutex;
  Pollers &RunningPollers;
  const DeviceAttachments &Features;
  ShadowTable Table;

  std::mutex PostedMutex;
  std::vector<ShadowUpdate> Posted;
  PendingWork Unsent;
};

} // namespace cudasan

#endif // CUDASAN_HOST_DEVICE_DEVICESHADOW_H
