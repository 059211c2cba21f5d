#include "runtime/host/pools/Permissions.h"

#include "runtime/abi/Regions.h"

#include <algorithm>
#include <functional>

using namespace cudasan;

namespace {
struct Binding {
  uint64_t Number;
  uint64_t Handle;
  PermissionSet Own;
  std::map<uint64_t, PermissionSet> Inherited;
};
} // namespace

// A pointer, since static destructors still call CUDA after the thread's own
// variables have been destroyed.
static thread_local const Binding *Bound;

template <class Key>
static void setRule(std::map<Key, uint32_t> &Rules, Key Subject,
                    std::optional<uint32_t> Allowed) {
  if (Allowed)
    Rules[Subject] = *Allowed;
  else
    Rules.erase(Subject);
}

PermissionSet *Permissions::find(uint64_t Handle) {
  if (Handle < FirstCreated)
    return &Inherited[Handle];
  const auto Found = Created.find(Handle);
  return Found == Created.end() ? nullptr : &Found->second;
}

uint64_t Permissions::create(uint32_t Excluded) {
  Created[NextHandle] = {Excluded};
  return NextHandle++;
}

void Permissions::destroy(uint64_t Handle) { Created.erase(Handle); }

void Permissions::reset(uint64_t Handle) {
  if (PermissionSet *Set = find(Handle))
    *Set = {Set->Excluded};
}

void Permissions::assign(uint64_t Handle, uint64_t Serial,
                         std::optional<uint32_t> Allowed) {
  if (PermissionSet *Set = find(Handle))
    setRule(Set->BySerial, Serial, Allowed);
}

void Permissions::assignPeer(uint64_t Handle, int Peer,
                             std::optional<uint32_t> Allowed) {
  PermissionSet *Set = find(Handle);
  if (!Set)
    return;
  if (Peer == AllPeers)
    Set->ByPeer.clear();
  setRule(Set->ByPeer, Peer, Allowed);
  HasPeerRules = true;
}

void Permissions::forget(uint64_t Serial) {
  for (auto &[Handle, Set] : Inherited)
    Set.BySerial.erase(Serial);
}

void Permissions::bind(uint64_t Handle, uint32_t AlsoExcluded) {
  delete Bound;
  Bound = nullptr;
  if (const auto Found = Created.find(Handle); Found != Created.end()) {
    PermissionSet Own = Found->second;
    Own.Excluded |= AlsoExcluded;
    Bound = new Binding{++LastBinding, Handle, std::move(Own), Inherited};
  }
}

uint64_t Permissions::binding() const {
  return Bound && Created.count(Bound->Handle) ? Bound->Number : 0;
}

static std::optional<uint32_t>
findRegionRule(const PermissionSet &Set,
               const std::vector<const PoolRegion *> &Around) {
  for (const PoolRegion *R : Around)
    if (const auto Rule = Set.BySerial.find(R->Serial);
        Rule != Set.BySerial.end())
      return Rule->second;
  return std::nullopt;
}

static uint32_t findAllowed(const std::vector<const PermissionSet *> &Sets,
                            int DeviceOrdinal,
                            const std::vector<const PoolRegion *> &Around) {
  for (const PermissionSet *Set : Sets)
    if (const std::optional<uint32_t> Rule = findRegionRule(*Set, Around))
      return *Rule;
  const int Owner = Around.back()->DeviceOrdinal.value_or(DeviceOrdinal);
  if (Owner == DeviceOrdinal)
    return abi::MayDoAnything;
  for (const PermissionSet *Set : Sets)
    for (const int Peer : {Owner, Permissions::AllPeers})
      if (const auto Rule = Set->ByPeer.find(Peer); Rule != Set->ByPeer.end())
        return Rule->second;
  return abi::MayDoAnything;
}

uint32_t
Permissions::forbidden(int DeviceOrdinal,
                       const std::vector<const PoolRegion *> &Around) const {
  const bool IsBound = binding() != 0;
  const auto &Parents = IsBound ? Bound->Inherited : Inherited;
  std::vector<const PermissionSet *> Sets;
  if (IsBound)
    Sets.push_back(&Bound->Own);
  for (const uint64_t Handle : {deviceWide(DeviceOrdinal), ProcessWide})
    if (const auto Found = Parents.find(Handle); Found != Parents.end())
      Sets.push_back(&Found->second);

  uint32_t Allowed = findAllowed(Sets, DeviceOrdinal, Around);
  const bool IsRegion = std::any_of(Around.begin(), Around.end(),
                                    std::mem_fn(&PoolRegion::takesPermissions));
  if (IsBound && IsRegion && !findRegionRule(Bound->Own, Around))
    Allowed &= ~Bound->Own.Excluded;
  return abi::MayDoAnything & ~Allowed;
}
