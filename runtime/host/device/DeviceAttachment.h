// A feature's own state on one device; see Device::features.

#ifndef CUDASAN_HOST_DEVICE_DEVICEATTACHMENT_H
#define CUDASAN_HOST_DEVICE_DEVICEATTACHMENT_H

#include "runtime/host/support/Attachments.h"

namespace cudasan {

class DeviceAttachment {
public:
  virtual ~DeviceAttachment() = default;

  // For a feature with a table that must reach the device along with the
  // shadow. Every launch asks isFlushed, which must take no lock. flush is
  // called with the device's lock held.
  virtual bool isFlushed() const { return true; }
  virtual void flush() {}

  // The memory to count as shadow. Called with the device's lock held.
  virtual size_t deviceBytes() { return 0; }
};

using DeviceAttachments = Attachments<DeviceAttachment>;

} // namespace cudasan

#endif // CUDASAN_HOST_DEVICE_DEVICEATTACHMENT_H
