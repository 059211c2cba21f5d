// What cuda-uninit keeps on one device (see runtime/abi/Contents.h): the marks
// of its allocations, and the table that leads to them. Any thread may call it.

#ifndef CUDASAN_HOST_UNINIT_MARKSTORE_H
#define CUDASAN_HOST_UNINIT_MARKSTORE_H

#include "runtime/host/device/Device.h"
#include "runtime/host/uninit/MarkAllocator.h"

#include <memory>
#include <mutex>

namespace cudasan {

class MarkStore final : public MarkSink {
public:
  MarkStore(BackendContext &Context, Pollers &RunningPollers);

  // Gives the device a store if it has none. Modules that are bound from then
  // on can check for uninitialized reads.
  static MarkStore &setUp(Device &D);
  // Null until setUp.
  static MarkStore *of(Device &D) {
    return static_cast<MarkStore *>(D.features().find<MarkSink>());
  }

  const abi::ContentsState &state() const { return State; }

  // The new marks are zero after the next finishWrites. Returns null if the
  // device has no room.
  std::shared_ptr<AllocationMarks> create(uint64_t Footprint, bool IsOnDevice);
  // Gives CUDA the marks that nothing refers to, but for some spares.
  void collect();
  // Gives CUDA the spares too. Returns false if there were none.
  bool releaseSpares();

  void post(MarkUpdate Update) override;
  size_t postedCount();
  // If an update was posted, this also finishes the writes made before it.
  void flush() override;
  bool isFlushed() const override {
    return Unsent.isDone() && !Returned->HasAny;
  }

  // Returns whether the store width was lower.
  bool raiseLeastStoreWidth(abi::StoreWidth G);
  // Marks the bytes at these offsets as written, and up to 7 on either side. It
  // takes effect at once, and needs no kernel.
  void markAtOnce(const AllocationMarks &Marks, uint64_t Begin, uint64_t End);
  // Ordered like a write. While a large poller runs, this uses copies in place
  // of a fill.
  void fill(uint64_t Address, uint32_t Word, size_t Count);
  abi::MarkTask taskOnAllocation(abi::MarkTask::Action What,
                                 const AllocationMarks &Marks, uint64_t Begin,
                                 uint64_t Size) const;

  size_t markBytes();
  size_t spareBytes();
  size_t deviceBytes() override;

private:
  struct ReturnedBlocks {
    std::mutex Mutex;
    std::vector<MarkBlock> Blocks;
    std::atomic<bool> HasAny = false;
  };

  MarkBlock takeZeroed(uint64_t Size);
  void zero(const std::vector<uint64_t> &Sorted, uint64_t Size);
  void desaturate(const AllocationMarks &Marks, uint64_t Begin, uint64_t End);
  void fillByCopies(uint64_t Address, uint32_t Word, size_t Size);

  BackendContext &Context;
  Pollers &RunningPollers;
  abi::ContentsState State = {};
  const std::shared_ptr<ReturnedBlocks> Returned =
      std::make_shared<ReturnedBlocks>();

  // Held across calls to CUDA, so reporting must never need it.
  std::mutex Mutex;
  ShadowTable Table;
  MarkAllocator Allocator;
  // By size, small blocks that were zeroed along with an earlier one.
  std::map<uint64_t, std::vector<uint64_t>> Zeroed;
  // May be read without the lock. It changes only after the device has the new
  // value.
  std::atomic<abi::StoreWidth> LeastStoreWidth = abi::StoreWidth::Byte;

  std::mutex PostedMutex;
  std::vector<MarkUpdate> Posted;
  PendingWork Unsent;
};

} // namespace cudasan

#endif // CUDASAN_HOST_UNINIT_MARKSTORE_H
