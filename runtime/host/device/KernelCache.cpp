#include "runtime/host/device/KernelCache.h"

using namespace cudasan;

std::pair<KernelInfo &, bool> KernelCache::findOrDescribe(KernelId Id,
                                                          uint64_t Unloads) {
  const auto [Position, IsNew] =
      Kernels.try_emplace({Id.Alias, Id.Handle, Unloads});
  KernelInfo &Info = Position->second;
  if (IsNew) {
    static_cast<KernelSymbols &>(Info) = Modules.describe(Id.Handle);
    Info.Handle = Id.Handle;
    Info.Unloads = Unloads;
    Info.SymbolDigest = abi::digestSymbol(Info.Symbol);
  }
  return {Info, IsNew};
}

void KernelCache::readStores(KernelInfo &Info) {
  abi::KernelStores Stores = {abi::StoreWidth::Byte};
  std::vector<abi::StoreWidth> StoreWidths(Info.ParameterSizes.size());
  const auto [Address, Size] = Info.StoresVariable;
  if (Size != sizeof Stores + StoreWidths.size() ||
      !Memory.read(Address, &Stores, sizeof Stores) ||
      (!StoreWidths.empty() &&
       !Memory.read(Address + sizeof Stores, StoreWidths.data(),
                    StoreWidths.size())))
    return;
  Info.Stores = Stores;
  Info.ParameterStoreWidths = std::move(StoreWidths);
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
