#include "runtime/host/tally/RunSummary.h"

#include "runtime/host/support/Output.h"

using namespace cudasan;

void RunSummary::onExit() {
  bool SawUntracked = false;
  size_t DeviceBytes = 0;
  for (const std::shared_ptr<Device> &D : Registry.allDevices()) {
    SawUntracked |= D->mailbox().sawUntrackedMemory();
    DeviceBytes += options().Verbosity ? D->deviceBytes() : 0;
  }
  if (SawUntracked && (Registry.addedCount() == 0 || options().Verbosity))
    warn("kernels used memory whose bounds are unknown, such as a "
         "graphics resource; overflows in it go unseen");
  if (options().Verbosity)
    note(std::to_string(Tally.checkedCount()) + " checked launches, " +
         std::to_string(Registry.addedCount()) + " allocations, " +
         std::to_string(DeviceBytes >> 10) + " KiB of shadow");
}
