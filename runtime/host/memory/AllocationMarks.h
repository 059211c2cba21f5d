// An allocation's marks: a bit for each byte, which says that the program
// itself wrote the poison pattern there (see runtime/abi/Contents.h).
// cuda-uninit makes the marks. This folder only keeps their table in step with
// the allocations.

#ifndef CUDASAN_HOST_MEMORY_ALLOCATIONMARKS_H
#define CUDASAN_HOST_MEMORY_ALLOCATIONMARKS_H

#include "runtime/abi/Contents.h"
#include "runtime/host/device/DeviceAttachment.h"
#include "runtime/host/device/ShadowTable.h"

namespace cudasan {

struct MarkBlock {
  uint64_t Address = 0;
  uint64_t Size = 0;
};

// The block is reused once the last reference goes, so code that knows that the
// device may still use it keeps a reference. Dropping one never calls CUDA.
struct AllocationMarks {
  // An abi::MarksHeader, and then the bits.
  MarkBlock Block;
  // If false, the host can write the allocation too.
  bool IsOnDevice = true;
  // The widest store that may have written the allocation without leaving
  // marks. That many bytes must match the poison to count as unwritten.
  std::atomic<abi::StoreWidth> StoreWidth = abi::StoreWidth::Byte;
  // The launches that would have gained from saturated marks, and the count at
  // which the next scan is due. See uninit/MarkScanner.h.
  std::atomic<uint64_t> Uses = 0, NextScan = 0;
  // A scan may have set marks on bytes that do not match the poison.
  std::atomic<bool> WasScanned = false;

  uint64_t bits() const { return Block.Address + sizeof(abi::MarksHeader); }
};

struct MarkUpdate {
  // Change.PrivateTo is the allocation's owner.
  ShadowUpdate Change;
  // Keeps alive the marks that the table leads to before or after the change.
  std::shared_ptr<AllocationMarks> Kept;
};

// A device's table of marks.
class MarkSink : public DeviceAttachment {
public:
  // Never waits for CUDA. The update reaches the device at the next flush.
  virtual void post(MarkUpdate Update) = 0;
};

} // namespace cudasan

#endif // CUDASAN_HOST_MEMORY_ALLOCATIONMARKS_H
