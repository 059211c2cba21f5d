#include "runtime/host/memory/AllocationRegistry.h"

#include "runtime/host/diagnosis/Crossings.h"

#include <algorithm>

using namespace cudasan;

// Owner is as in ShadowUpdate::PrivateTo.
bool Registry::reaches(const Device &From, uint64_t Owner) const {
  if (Owner == 0 || Owner == From.id().Serial)
    return true;
  const auto Peer = Devices.find(Owner);
  return Peer != Devices.end() &&
         PeerAccess.count({From.ordinal(), Peer->second->ordinal()});
}

void Registry::post(Device &To, std::vector<ShadowUpdate> Updates) const {
  Updates.erase(std::remove_if(Updates.begin(), Updates.end(),
                               [&](const ShadowUpdate &U) {
                                 return !reaches(To, U.PrivateTo);
                               }),
                Updates.end());
  To.post(Updates);
}

void Registry::postUpdates() {
  if (!Allocations.hasUpdates())
    return;
  for (MarkUpdate &U : Allocations.takeMarkUpdates())
    if (const auto Owner = Devices.find(U.Change.PrivateTo);
        Owner != Devices.end())
      Owner->second->marks()->post(std::move(U));
  const std::vector<ShadowUpdate> Updates = Allocations.takeUpdates();
  if (Updates.empty())
    return;
  // Addresses are unique across devices.
  for (const auto &[Serial, D] : Devices)
    post(*D, Updates);
}

std::optional<Allocation> Registry::find(uint64_t Address) {
  const Locked All(*this);
  const Allocation *A = All->find(Address);
  return A ? std::optional(*A) : std::nullopt;
}

std::shared_ptr<Device> Registry::findDevice(uint64_t Serial) {
  const std::lock_guard Lock(Mutex);
  const auto Found = Devices.find(Serial);
  return Found == Devices.end() ? nullptr : Found->second;
}

std::vector<std::shared_ptr<Device>> Registry::allDevices() {
  const std::lock_guard Lock(Mutex);
  std::vector<std::shared_ptr<Device>> All;
  All.reserve(Devices.size());
  for (const auto &[Serial, D] : Devices)
    All.push_back(D);
  return All;
}

void Registry::dropDevice(void *Handle) {
  const Locked All(*this);
  for (const auto &[Serial, D] : Devices)
    if (D->id().Handle == Handle) {
      All->removeAllOf(Serial);
      const int Ordinal = D->ordinal();
      EarlierContexts[Ordinal] = Serial;
      for (auto Pair = PeerAccess.begin(); Pair != PeerAccess.end();)
        Pair = Pair->first == Ordinal || Pair->second == Ordinal
                   ? PeerAccess.erase(Pair)
                   : std::next(Pair);
      Devices.erase(uint64_t(Serial));
      return;
    }
}

std::shared_ptr<Device> Registry::currentDevice() {
  const std::optional<ContextId> Id = Below->currentContext();
  if (!Id)
    return nullptr;
  if (std::shared_ptr<Device> Known = findDevice(Id->Serial))
    return Known;
  const std::lock_guard Opening(OpenMutex);
  if (std::shared_ptr<Device> Known = findDevice(Id->Serial))
    return Known;
  // If the handle is known, code that we do not see has reset its context.
  dropDevice(Id->Handle);
  auto Opened = std::make_shared<Device>(*Id, Below->open(*Id));
  const Locked All(*this);
  if (const auto Earlier = EarlierContexts.extract(Opened->ordinal()))
    All->transfer(Earlier.mapped(), Id->Serial);
  post(*Opened, All->snapshot());
  return Devices[Id->Serial] = Opened;
}

void Registry::setPeerAccess(int Peer, bool IsEnabled) {
  const std::shared_ptr<Device> Current = currentDevice();
  if (!Current)
    return;
  const Locked All(*this);
  if (IsEnabled)
    PeerAccess.emplace(Current->ordinal(), Peer);
  else
    PeerAccess.erase({Current->ordinal(), Peer});
  std::vector<ShadowUpdate> Changes;
  for (const ShadowUpdate &U : All->snapshot())
    if (const auto Owner = Devices.find(U.PrivateTo);
        Owner != Devices.end() && Owner->second->ordinal() == Peer)
      Changes.push_back(
          {U.Begin, U.End, IsEnabled ? U.Entry : abi::ShadowEntry()});
  Current->post(Changes);
}

void Registry::add(Allocation A) {
  const std::shared_ptr<Device> Owner = currentDevice();
  // Where kernels can reach all host memory, a registration bounds nothing.
  if (!Owner || (A.Kind == MemoryKind::Registered &&
                 Owner->context().reachesPageableMemory()))
    return;
  A.Owner = Owner->id().Serial;
  if (!A.Graph)
    A.Identity = Below->identify(A.Begin).value_or(0);
  ++Added;
  shiftedPointers().noteAllocation(A.Begin, A.Size);
  lock()->add(A);
}

void Registry::flushShadow() {
  for (const std::shared_ptr<Device> &D : allDevices())
    D->flush();
}
