// Prints what CUDASAN_DUMP and cudasan::dump ask for.

#ifndef CUDASAN_HOST_DEBUG_DUMPS_H
#define CUDASAN_HOST_DEBUG_DUMPS_H

#include "runtime/host/events/Observer.h"
#include "runtime/host/report/TypedValuePrinter.h"

namespace cudasan {

// Gives a device a log once it has a kernel with CUDASAN_DUMP, and prints the
// log's entries as they come.
class DumpPrinter final : public Observer {
public:
  void beforeModuleBind(Device &D, const KernelInfo &Info,
                        abi::ModuleState &State) override;
  void onPoll(Device &D) override;
  void onDeviceEnd(Device &D, DeviceEnd) override;
};

// For cudasan::dump. Bytes has as many of the Count elements at Address as are
// to be shown.
std::string formatArrayDump(const TypeTable &Table, const ValueBytes &Bytes,
                            uint64_t Address, uint64_t Count,
                            const Stack &Where);

} // namespace cudasan

#endif // CUDASAN_HOST_DEBUG_DUMPS_H
