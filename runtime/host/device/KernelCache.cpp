#include "runtime/host/device/KernelCache.h"

#include "runtime/host/support/StackTrace.h"

#include <utility>

using namespace cudasan;

std::pair<KernelInfo &, bool> KernelCache::findOrDescribe(void *Handle,
                                                          uint64_t Unloads) {
  Latest &Known = ByHandle[Handle];
  if (std::exchange(Known.Unloads, Unloads) == Unloads && Known.Info)
    return {*Known.Info, false};
  KernelSymbols Found = Modules.describe(Handle);
  // A module with checks may have been loaded afresh, and need binding again.
  if (Known.Info && !Known.Info->StateAddress && !Found.StateAddress &&
      Known.Info->Symbol == Found.Symbol &&
      Known.Info->ParameterSizes == Found.ParameterSizes)
    return {*Known.Info, false};
  KernelInfo &Info = Kernels.emplace_back();
  static_cast<KernelSymbols &>(Info) = std::move(Found);
  Info.Handle = Handle;
  Info.Caller = captureStack()->Caller;
  Info.Unloads = Unloads;
  Info.SymbolDigest = abi::digestSymbol(Info.Symbol);
  Known.Info = &Info;
  return {Info, true};
}

void KernelCache::readStores(KernelInfo &Info) {
  abi::KernelStores Stores = {{}, false};
  std::vector<abi::StoreKinds> ByParameter(Info.ParameterSizes.size());
  const size_t ParameterBytes = ByParameter.size() * sizeof(abi::StoreKinds);
  const auto [Address, Size] = Info.StoresVariable;
  if (Size != sizeof Stores + ParameterBytes ||
      !Memory.read(Address, &Stores, sizeof Stores) ||
      (ParameterBytes && !Memory.read(Address + sizeof Stores,
                                      ByParameter.data(), ParameterBytes)))
    return;
  Info.Stores = Stores;
  Info.ParameterStores = std::move(ByParameter);
}

void KernelCache::readChecks(KernelInfo &Info) {
  readStores(Info);
  if (uint32_t Checks = 0;
      Info.ChecksVariable.Address &&
      Memory.read(Info.ChecksVariable.Address, &Checks, sizeof Checks))
    Info.RemainingChecks = Checks;
}

void KernelCache::readTypes(KernelInfo &Info) {
  Info.Types.resize(Info.TypesVariable.Size);
  if (!Info.Types.empty() && !Memory.read(Info.TypesVariable.Address,
                                          Info.Types.data(), Info.Types.size()))
    Info.Types.clear();
}
