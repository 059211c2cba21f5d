#include "runtime/host/memory/AllocationRegistry.h"

#include "runtime/host/memory/ShiftedPointers.h"

#include <algorithm>

using namespace cudasan;

// Whether From can reach memory that is private to Owner; see
// ShadowUpdate::PrivateTo.
bool AllocationRegistry::reaches(const Device &From, uint64_t Owner) const {
  if (Owner == 0 || Owner == From.id().Serial)
    return true;
  const auto Peer = Devices.find(Owner);
  return Peer != Devices.end() &&
         PeerAccess.count({From.ordinal(), Peer->second->ordinal()});
}

void AllocationRegistry::post(Device &To,
                              std::vector<ShadowUpdate> Updates) const {
  Updates.erase(std::remove_if(Updates.begin(), Updates.end(),
                               [&](const ShadowUpdate &U) {
                                 return !reaches(To, U.PrivateTo);
                               }),
                Updates.end());
  To.shadow().post(Updates);
}

void AllocationRegistry::postUpdates() {
  if (!Allocations.hasUpdates())
    return;
  for (MarkUpdate &U : Allocations.takeMarkUpdates())
    if (const auto Owner = Devices.find(U.Change.PrivateTo);
        Owner != Devices.end())
      Owner->second->features().find<MarkSink>()->post(std::move(U));
  const std::vector<ShadowUpdate> Updates = Allocations.takeUpdates();
  if (Updates.empty())
    return;
  // Addresses are unique across devices, so one update suits every table.
  for (const auto &[Serial, D] : Devices)
    post(*D, Updates);
}

std::optional<Allocation> AllocationRegistry::find(uint64_t Address) {
  const Locked All(*this);
  const Allocation *A = All->find(Address);
  return A ? std::optional(*A) : std::nullopt;
}

std::shared_ptr<Device> AllocationRegistry::findDevice(uint64_t Serial) {
  const std::lock_guard Lock(Mutex);
  const auto Found = Devices.find(Serial);
  return Found == Devices.end() ? nullptr : Found->second;
}

std::vector<std::shared_ptr<Device>> AllocationRegistry::allDevices() {
  const std::lock_guard Lock(Mutex);
  std::vector<std::shared_ptr<Device>> All;
  All.reserve(Devices.size());
  for (const auto &[Serial, D] : Devices)
    All.push_back(D);
  return All;
}

void AllocationRegistry::dropDevice(void *Handle) {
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

std::shared_ptr<Device> AllocationRegistry::currentDevice() {
  const std::optional<ContextId> Id = Cuda->currentContext();
  if (!Id)
    return nullptr;
  if (std::shared_ptr<Device> Existing = findDevice(Id->Serial))
    return Existing;
  const std::lock_guard Opening(OpenMutex);
  if (std::shared_ptr<Device> Existing = findDevice(Id->Serial))
    return Existing;
  // If the handle is known, its context has been reset unseen.
  dropDevice(Id->Handle);
  auto Opened = std::make_shared<Device>(*Id, Cuda->open(*Id));
  const Locked All(*this);
  if (const auto Earlier = EarlierContexts.extract(Opened->ordinal()))
    All->transfer(Earlier.mapped(), Id->Serial);
  post(*Opened, All->snapshot());
  return Devices[Id->Serial] = Opened;
}

void AllocationRegistry::setPeerAccess(int Peer, bool IsEnabled) {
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
  Current->shadow().post(Changes);
}

void AllocationRegistry::add(Allocation A) {
  const std::shared_ptr<Device> Owner = currentDevice();
  // A mapping needs no context. Where kernels can reach all host memory, a
  // registration bounds nothing.
  if (Owner ? A.Kind == MemoryKind::Registered &&
                  Owner->context().reachesPageableMemory()
            : A.Kind != MemoryKind::Mapped)
    return;
  A.Owner = Owner ? Owner->id().Serial : 0;
  if (!A.Graph && A.Kind != MemoryKind::Mapped)
    A.Identity = Cuda->identify(A.Begin).value_or(0);
  A.Number = ++Added;
  shiftedPointers().noteAllocation(A.Begin, A.Size);
  lock()->add(A);
}

void AllocationRegistry::flushShadow() {
  for (const std::shared_ptr<Device> &D : allDevices())
    D->shadow().flush();
}
