// What cuda-uninit keeps on one device (see runtime/abi/Contents.h): the marks
// of its allocations, and the table that leads to them. Any thread may call it.

#ifndef CUDASAN_HOST_UNINIT_MARKSTORE_H
#define CUDASAN_HOST_UNINIT_MARKSTORE_H

#include "runtime/abi/Contents.h"
#include "runtime/host/device/Pollers.h"
#include "runtime/host/device/ShadowTable.h"
#include "runtime/host/support/PendingWork.h"
#include "runtime/host/uninit/MarkAllocator.h"

#include <atomic>
#include <mutex>

namespace cudasan {

// The block can be used again once the last reference goes, so whoever knows
// that the device may still use it keeps one. Dropping one never calls CUDA.
struct AllocationMarks {
  MarkBlock Block;
  // Otherwise the host can write the allocation.
  bool IsOnDevice = true;
  std::atomic<abi::Grain> Grain = abi::Grain::Byte;
};

struct MarkUpdate {
  // It is private to the allocation's owner.
  ShadowUpdate Change;
  // Those that the table leads to before or after.
  std::shared_ptr<AllocationMarks> Kept;
};

class MarkStore {
public:
  MarkStore(BackendContext &Context, Pollers &Running);

  const abi::ContentsState &state() const { return State; }

  // Zeroed by the next finishWrites. Null if the device has no room.
  std::shared_ptr<AllocationMarks> create(uint64_t Footprint, bool IsOnDevice);
  // Gives CUDA the marks that nothing refers to, but for some spares.
  void collect();
  // Returns false if there were none.
  bool releaseSpares();

  // Never waits for CUDA. Updates reach the device at the next flush.
  void post(MarkUpdate Update);
  size_t postedCount();
  // If an update was posted, this also finishes the writes made before it.
  void flush();
  bool isFlushed() const { return Unsent.isDone() && !Returned->HasAny; }

  void raiseLeastGrain(abi::Grain G);
  // Marks the bytes at these offsets as written, and up to 7 on either side. It
  // takes effect at once, and needs no kernel.
  void markAtOnce(const AllocationMarks &Marks, uint64_t Begin, uint64_t End);
  // It counts as a write.
  void fill(uint64_t Address, uint32_t Word, size_t Count);

  size_t markBytes();
  size_t deviceBytes();

private:
  struct ReturnedBlocks {
    std::mutex Mutex;
    std::vector<MarkBlock> Blocks;
    std::atomic<bool> HasAny = false;
  };

  MarkBlock takeZeroed(uint64_t Size);
  void zero(const std::vector<uint64_t> &Sorted, uint64_t Size);
  void fillByCopies(uint64_t Address, uint32_t Word, size_t Size);

  BackendContext &Context;
  Pollers &Running;
  abi::ContentsState State = {};
  const std::shared_ptr<ReturnedBlocks> Returned =
      std::make_shared<ReturnedBlocks>();

  // Held across calls to CUDA, so reporting must never need it.
  std::mutex Mutex;
  ShadowTable Table;
  MarkAllocator Allocator;
  // By size, small blocks that were zeroed along with an earlier one.
  std::map<uint64_t, std::vector<uint64_t>> Zeroed;
  bool CanRunTasks = false;
  // It may be read without the lock, and changes once the device has it.
  std::atomic<abi::Grain> LeastGrain = abi::Grain::Byte;

  std::mutex PostedMutex;
  std::vector<MarkUpdate> Posted;
  PendingWork Unsent;
};

} // namespace cudasan

#endif // CUDASAN_HOST_UNINIT_MARKSTORE_H
