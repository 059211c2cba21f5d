// Takes the calls of CUDA's virtual memory management. Each follows a call that
// has succeeded.

#ifndef CUDASAN_HOST_CORE_MAPPINGTRACKER_H
#define CUDASAN_HOST_CORE_MAPPINGTRACKER_H

#include "runtime/host/core/Components.h"

namespace cudasan {

class MappingTracker {
public:
  explicit MappingTracker(Components &Parts) : Parts(Parts) {}

  // IsPlaced is as in Allocation.
  void reserve(AddressRange Range, bool IsPlaced);
  void unreserve(AddressRange Range);

  // Handle stands for new physical memory on the device with that ordinal.
  void create(uint64_t Handle, int Ordinal);
  void release(uint64_t Handle);
  // Another process or device can now write the memory.
  void share(uint64_t Handle);

  void map(AddressRange Range, uint64_t Handle, const CallRecord &Call);
  // The devices with these ordinals may now write the range.
  void allowWrites(AddressRange Range, const std::vector<int> &Ordinals);
  void unmap(AddressRange Range, const CallRecord &Call);

private:
  struct Reservation {
    uint64_t End;
    bool IsPlaced;
  };
  struct Physical {
    int Ordinal;
    // Where it was first mapped, or 0.
    uint64_t Mapping = 0;
  };

  Components &Parts;
  std::mutex Mutex;
  // By start.
  std::map<uint64_t, Reservation> Reservations;
  // By handle, the memory that only one mapping can have written.
  std::map<uint64_t, Physical> Private;
  // By start, the device of each mapping that nothing can have written yet.
  std::map<uint64_t, int> Fresh;
};

} // namespace cudasan

#endif // CUDASAN_HOST_CORE_MAPPINGTRACKER_H
