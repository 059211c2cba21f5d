// Prints what CUDASAN_DUMP and cudasan::dump ask for.

#ifndef CUDASAN_HOST_DEBUG_DUMPS_H
#define CUDASAN_HOST_DEBUG_DUMPS_H

#include "runtime/abi/Dumps.h"
#include "runtime/common/Backend.h"
#include "runtime/host/report/Report.h"
#include "runtime/host/report/TypedValuePrinter.h"

#include <mutex>

namespace cudasan {

// One device's log. Any thread may call it.
class DeviceDumps {
public:
  explicit DeviceDumps(BackendContext &Context);

  const abi::DumpsState &state() const { return State; }
  // Prints the new entries. It makes no CUDA call. If LooksForPoison, a word of
  // poison is shown as unwritten.
  void print(bool LooksForPoison);
  // For an idle device.
  void printDroppedCount();

private:
  struct alignas(4096) LogPages : abi::DumpLog {};

  BackendContext &Context;
  const std::unique_ptr<LogPages> Log = std::make_unique<LogPages>();
  abi::DumpsState State = {};
  std::mutex Mutex;
  uint64_t Offset = 0, Printed = 0;
  bool HasSaidDropped = false;
};

// Bytes has the first of the Count elements at Address.
std::string formatArrayDump(const TypeTable &Table, const ValueBytes &Bytes,
                            uint64_t Address, uint64_t Count,
                            const Stack &Where);

} // namespace cudasan

#endif // CUDASAN_HOST_DEBUG_DUMPS_H
