#include "runtime/host/calls/TextureTracker.h"

#include "runtime/host/diagnosis/Diagnosis.h"
#include "runtime/host/support/Visibility.h"

#include <algorithm>
#include <set>

using namespace cudasan;

namespace {
struct TextureLife {
  uint64_t Resource = 0;
  CallRecord Created, Ended = {};
  bool HasLostResource = false;
};

// Hold the device's lock for all but findDeath, which reporting needs.
class DeviceTextures final : public DeviceAttachment {
public:
  explicit DeviceTextures(Device &D) : D(D) {}

  void add(uint64_t Key, const TextureLife &New);
  void end(uint64_t Key, const CallRecord &Call, bool HasLostResource);
  void endResource(AddressRange Range, const CallRecord &Call);
  // The stream has just been given work that may use any live object.
  void noteUser(const StreamInfo &S);
  void publishDeaths();
  std::optional<TextureLife> findDeath(uint64_t Key);

private:
  using Event = std::shared_ptr<StreamEvent>;

  void forget(uint64_t Key);
  void writeSlot(uint64_t Key, uint64_t Value);

  Device &D;
  std::map<uint64_t, TextureLife> Live;
  // Pairs of a resource and a key, for each live object.
  std::set<std::pair<uint64_t, uint64_t>> ByResource;
  // By StreamInfo::Id.
  std::map<uint64_t, Event> LatestUsers;
  // Each key has the work that may still use its object.
  std::map<uint64_t, std::vector<Event>> Unpublished;
  std::set<uint64_t> Published;

  std::mutex DeathMutex;
  std::map<uint64_t, TextureLife> Deaths;
};
} // namespace

void DeviceTextures::writeSlot(uint64_t Key, uint64_t Value) {
  D.context().write(D.scratch() + offsetof(abi::Scratch, Textures) +
                        abi::DeadTextures::slotOf(Key) * sizeof Value,
                    &Value, sizeof Value);
}

void DeviceTextures::forget(uint64_t Key) {
  if (const auto Node = Live.extract(Key))
    ByResource.erase({Node.mapped().Resource, Key});
}

void DeviceTextures::add(uint64_t Key, const TextureLife &New) {
  forget(Key);
  Live.emplace(Key, New);
  ByResource.emplace(New.Resource, Key);
  Unpublished.erase(Key);
  if (Published.erase(Key)) {
    writeSlot(Key, 0);
    D.context().finishWrites();
  }
}

void DeviceTextures::end(uint64_t Key, const CallRecord &Call,
                         bool HasLostResource) {
  const auto Found = Live.find(Key);
  if (Found == Live.end())
    return;
  const TextureLife Life = {Found->second.Resource, Found->second.Created, Call,
                            HasLostResource};
  forget(Key);
  std::vector<Event> &Users = Unpublished[Key];
  for (const auto &[Stream, Done] : LatestUsers)
    Users.push_back(Done);
  const std::lock_guard Lock(DeathMutex);
  Deaths.insert_or_assign(Key, Life);
}

void DeviceTextures::endResource(AddressRange Range, const CallRecord &Call) {
  for (auto Each = ByResource.lower_bound({Range.Begin, 0});
       Each != ByResource.end() && Each->first < Range.End;)
    end(Each++->second, Call, /*HasLostResource=*/true);
}

void DeviceTextures::noteUser(const StreamInfo &S) {
  if (Live.empty() || S.Context != D.id().Handle)
    return;
  // Streams come and go, so a new one clears away those that are done.
  if (!LatestUsers.count(S.Id))
    for (auto Each = LatestUsers.begin(); Each != LatestUsers.end();)
      Each = Each->second->isReached(/*Waits=*/false) ? LatestUsers.erase(Each)
                                                      : std::next(Each);
  LatestUsers[S.Id] = D.context().recordEvent(S.Handle);
}

void DeviceTextures::publishDeaths() {
  const size_t Before = Unpublished.size();
  for (auto Each = Unpublished.begin(); Each != Unpublished.end();) {
    auto &[Key, Users] = *Each;
    while (!Users.empty() && Users.back()->isReached(/*Waits=*/false))
      Users.pop_back();
    if (!Users.empty()) {
      ++Each;
      continue;
    }
    writeSlot(Key, Key);
    Published.insert(Key);
    Each = Unpublished.erase(Each);
  }
  if (Unpublished.size() != Before)
    D.context().finishWrites();
}

std::optional<TextureLife> DeviceTextures::findDeath(uint64_t Key) {
  const std::lock_guard Lock(DeathMutex);
  const auto Found = Deaths.find(Key);
  return Found == Deaths.end() ? std::nullopt : std::optional(Found->second);
}

template <class Action> void TextureTracker::update(Device *D, Action Change) {
  if (auto *Textures = D ? D->features().find<DeviceTextures>() : nullptr) {
    const std::unique_lock Lock = D->lock();
    Change(*Textures);
  }
}

void TextureTracker::create(uint64_t Key, uint64_t Resource, const char *Call) {
  // A call that went unseen could bring a dead handle back.
  const std::shared_ptr<Device> D =
      SeesWholeProcess ? Registry.currentDevice() : nullptr;
  if (!D)
    return;
  const TextureLife New = {Resource, {Call, captureStack()}};
  const std::unique_lock Lock = D->lock();
  if (!D->features().find<DeviceTextures>())
    D->features().attach(std::make_unique<DeviceTextures>(*D));
  D->features().find<DeviceTextures>()->add(Key, New);
  HasObjects = true;
}

void TextureTracker::destroy(uint64_t Key, const char *Call) {
  if (!HasObjects)
    return;
  const CallRecord Destroyed = {Call, captureStack()};
  update(Registry.currentDevice().get(), [&](DeviceTextures &Textures) {
    Textures.end(Key, Destroyed, /*HasLostResource=*/false);
  });
}

void TextureTracker::endResource(AddressRange Range, const CallRecord &Call) {
  for (const std::shared_ptr<Device> &D : Registry.allDevices())
    update(D.get(), [&](DeviceTextures &Textures) {
      Textures.endResource(Range, Call);
    });
}

void TextureTracker::destroyArray(uint64_t Array, const char *Call) {
  if (HasObjects)
    endResource({Array, Array + 1}, {Call, captureStack()});
}

void TextureTracker::onFree(const Allocation &A, const CallRecord &Call) {
  // These kinds of memory may come back at the same address, by design.
  if (HasObjects && !A.Graph && A.Kind != MemoryKind::Mapped &&
      A.Kind != MemoryKind::Registered)
    endResource({A.Begin, A.end()}, Call);
}

static bool mayUseTextures(const LaunchEvent &L) {
  return L.Queue && L.Info && L.Info->UsesTextures;
}

void TextureTracker::beforeLaunch(const LaunchEvent &L) {
  if (mayUseTextures(L))
    update(L.On, [](DeviceTextures &Textures) { Textures.publishDeaths(); });
}

void TextureTracker::afterLaunch(const LaunchEvent &L, cudaError_t Result) {
  if (mayUseTextures(L) && Result == cudaSuccess)
    update(L.On,
           [&](DeviceTextures &Textures) { Textures.noteUser(*L.Queue); });
}

void TextureTracker::beforeGraphLaunch(const GraphLaunchEvent &L) {
  if (HasObjects && L.Queue)
    update(Registry.findDevice(L.Context).get(),
           [](DeviceTextures &Textures) { Textures.publishDeaths(); });
}

void TextureTracker::afterGraphLaunch(const GraphLaunchEvent &L,
                                      cudaError_t Result) {
  if (HasObjects && L.Queue && Result == cudaSuccess)
    update(Registry.findDevice(L.Context).get(),
           [&](DeviceTextures &Textures) { Textures.noteUser(*L.Queue); });
}

void TextureTracker::onFault(Device &D, const abi::FaultRecord &Record,
                             Report &R) {
  auto *Textures = D.features().find<DeviceTextures>();
  const std::optional<TextureLife> Life =
      Textures && R.Texture ? Textures->findDeath(Record.Address)
                            : std::nullopt;
  if (!Life)
    return;
  R.Texture->Created = describeCall(Life->Created);
  (Life->HasLostResource ? R.Texture->Freed : R.Texture->Destroyed) =
      describeCall(Life->Ended);
}
