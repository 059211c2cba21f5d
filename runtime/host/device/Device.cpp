#include "runtime/host/device/Device.h"

#include "runtime/host/support/LoadedLibraries.h"
#include "runtime/host/support/Output.h"

#include <utility>

using namespace cudasan;

Device::Device(ContextId Id, std::unique_ptr<BackendContext> Opened)
    : Id(Id), Context(std::move(Opened)), Ordinal(Context->ordinal()),
      RunningPollers(*Context),
      Shadow(*Context, CudaMutex, RunningPollers, Features),
      Scratch(Context->allocate(sizeof(abi::Scratch))),
      Mailbox(*Context, Scratch),
      Limits(*Context, CudaMutex, RunningPollers, Scratch),
      Kernels(*Context, *Context) {
  State.Shadow = Shadow.root();
  State.DeviceScratch = reinterpret_cast<abi::Scratch *>(Scratch);
  State.HostMailbox = Mailbox.onDevice();
  if (!State.DeviceScratch || !State.HostMailbox)
    fatal("CUDA refused the memory that reports need");
  State.MayStop = mayStopThreads();
  // Later on, loading them might have to wait for a kernel.
  Context->prepareTasks();
}

void Device::bindModule(KernelInfo &Info, KernelObserver &Observers) {
  Observers.beforeModuleBind(*this, Info, State);
  if (!Info.StateAddress)
    return;
  Context->write(Info.StateAddress, &State, sizeof State);
  Context->finishWrites();
  Kernels.readChecks(Info);
  Observers.afterModuleBind(*this, Info);
  // Only a report needs the types, but a kernel that has failed can keep the
  // device from being read.
  Kernels.readTypes(Info);
}

std::unique_ptr<KernelCopy> Device::findCopy(const KernelInfo &Info,
                                             const char *Suffix) {
  std::unique_ptr<KernelCopy> Copy =
      Context->findCopy(Info.Handle, Info.Symbol + Suffix);
  if (Copy)
    UnloadedCopies.emplace_back(Copy.get(), Info.Unloads);
  return Copy;
}

// Loading needs an idle device, so it waits until no poller is running. Until
// its copy is loaded, the kernel itself is launched.
void Device::loadCopies() {
  if (UnloadedCopies.empty() || RunningPollers.hasAny())
    return;
  // If a library has been unloaded since, the copy may have gone with it.
  for (const auto &[Copy, UnloadsThen] : std::exchange(UnloadedCopies, {}))
    if (UnloadsThen == countUnloads())
      Copy->load();
}

const KernelInfo &Device::prepare(void *Kernel, KernelObserver &Observers) {
  const uint64_t Unloads = countUnloads();
  const std::lock_guard Lock(CudaMutex);
  const auto [Info, IsNew] = Kernels.findOrDescribe(Kernel, Unloads);
  if (IsNew)
    bindModule(Info, Observers);
  loadCopies();
  Limits.prepareFor(Info);
  return Info;
}

size_t Device::deviceBytes() {
  const std::lock_guard Lock(CudaMutex);
  size_t Bytes =
      Shadow.deviceBytes() + Limits.deviceBytes() + sizeof(abi::Scratch);
  Features.forEach([&](DeviceAttachment &F) { Bytes += F.deviceBytes(); });
  return Bytes;
}
