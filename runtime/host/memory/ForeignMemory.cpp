#include "runtime/host/memory/ForeignMemory.h"

#include "runtime/host/support/Visibility.h"

#include <algorithm>
#include <utility>

using namespace cudasan;
using abi::GranuleSize;

// Nobody tells us when an adopted allocation is freed, so each launch asks CUDA
// about all of them.
constexpr size_t MaxAdopted = 32;
constexpr uint64_t ExportSeal = 0x6E61736164756321;

bool ForeignMemory::isStale(const Allocation &A) {
  if (A.Identity == 0 || (SeesWholeProcess && !A.IsReleased))
    return false;
  const std::optional<uint64_t> Identity = Registry.backend().identify(A.Begin);
  return Identity && *Identity != A.Identity &&
         !(A.IsReleased && *Identity == 0);
}

bool ForeignMemory::dropIfStale(uint64_t Address) {
  const std::optional<Allocation> A = Registry.find(Address);
  if (!A)
    return false;
  // Part of released memory may have a new owner while its start has none.
  const bool IsReused = A->IsReleased && A->Kind != MemoryKind::Mapped &&
                        Registry.backend().identify(Address).value_or(0) != 0 &&
                        Registry.backend().identify(Address) != A->Identity;
  if (!IsReused && !isStale(*A))
    return false;
  const AllocationRegistry::Locked All = Registry.lock();
  if (const Allocation *Now = All->find(Address);
      Now && Now->Identity == A->Identity)
    All->remove(A->Begin);
  return true;
}

void ForeignMemory::dropAllStale() {
  const std::map<uint64_t, Allocation> Copy = Registry.lock()->all();
  for (const auto &[Begin, A] : Copy)
    dropIfStale(Begin);
}

std::optional<Allocation> ForeignMemory::findCurrent(uint64_t Address) {
  // Nearly always, one look is enough.
  if (std::optional<Allocation> A = Registry.find(Address);
      !A || (!A->IsReleased && !isStale(*A)))
    return A;
  dropIfStale(Address);
  return Registry.find(Address);
}

static Allocation unseenAllocation(const MemoryRange &R, CallRecord Call) {
  Allocation A;
  A.Begin = R.Begin;
  A.Size = R.Size;
  A.Footprint = (R.Size + GranuleSize - 1) / GranuleSize * GranuleSize;
  A.Kind = MemoryKind::Foreign;
  A.Allocated = Call;
  return A;
}

std::optional<Allocation> ForeignMemory::adopt(uint64_t Address) {
  const std::optional<MemoryRange> R = Registry.backend().findRange(Address);
  if (!R || !R->IsPlainAllocation || R->Begin % GranuleSize != 0)
    return std::nullopt;
  Registry.add(
      unseenAllocation(*R, {"a call that came before cudasan", nullptr}));
  const std::lock_guard Lock(Mutex);
  Adopted.push_back(R->Begin);
  HasAdopted = true;
  return Registry.find(Address);
}

void ForeignMemory::reviewAdopted() {
  if (!HasAdopted)
    return;
  const std::lock_guard Lock(Mutex);
  for (size_t Left = Adopted.size(); Left; --Left) {
    const std::optional<Allocation> A = findCurrent(Adopted.front());
    Adopted.pop_front();
    if (!A || A->Kind != MemoryKind::Foreign || A->isFreed() ||
        A->UserPool != UserPoolState::None)
      continue;
    if (Left > MaxAdopted)
      Registry.lock()->remove(A->Begin);
    else
      Adopted.push_back(A->Begin);
  }
  HasAdopted = !Adopted.empty();
}

void ForeignMemory::reviewOwn() {
  constexpr size_t MostAtOnce = 256;
  if (!Recovers || SeesWholeProcess)
    return;
  const std::lock_guard Lock(Mutex);
  std::vector<uint64_t> Begins;
  {
    const AllocationRegistry::Locked All = Registry.lock();
    auto Next = All->all().lower_bound(NextToReview);
    for (; Next != All->all().end() && Begins.size() < MostAtOnce; ++Next)
      if (!Next->second.isQuarantined())
        Begins.push_back(Next->first);
    NextToReview = Next == All->all().end() ? 0 : Next->first;
  }
  for (const uint64_t Begin : Begins)
    dropIfStale(Begin);
}

std::vector<Allocation>
ForeignMemory::resolve(const std::vector<uint64_t> &Words) {
  reviewAdopted();
  reviewOwn();
  const auto FindOrAdopt = [this](uint64_t Address) {
    std::optional<Allocation> A = findCurrent(Address);
    if (!A && !SeesWholeProcess)
      A = adopt(Address);
    return A;
  };
  std::vector<Allocation> Found;
  Found.reserve(Words.size());
  const auto Add = [&Found](const Allocation &A) {
    if (std::none_of(Found.begin(), Found.end(),
                     [&](const auto &Other) { return Other.Begin == A.Begin; }))
      Found.push_back(A);
  };
  // The fast path: nearly always, every word is in a known allocation, and no
  // such allocation is stale.
  bool AreKnown = true;
  {
    const AllocationRegistry::Locked All = Registry.lock();
    for (const uint64_t Word : Words)
      if (const Allocation *A = All->find(Word); A && !A->IsReleased)
        Add(*A);
      else if (A || !SeesWholeProcess)
        AreKnown = false;
  }
  if (!AreKnown || std::any_of(Found.begin(), Found.end(),
                               [this](const auto &A) { return isStale(A); })) {
    Found.clear();
    for (const uint64_t Word : Words)
      if (const std::optional<Allocation> A = FindOrAdopt(Word))
        Add(*A);
  }

  // An allocation's start may also be the end of an adopted one, which has no
  // redzone.
  if (HasAdopted)
    for (const Allocation &A : Found)
      FindOrAdopt(A.Begin - 1);
  return Found;
}

void ForeignMemory::exportToProcess(uint64_t Address) {
  const std::optional<Allocation> A = findCurrent(Address);
  const std::shared_ptr<Device> Owner =
      A ? Registry.findDevice(A->Owner) : nullptr;
  if (!A || !Owner || A->Kind != MemoryKind::Device || A->Footprint == A->Size)
    return;
  const uint64_t Note[] = {A->Size, A->Size ^ ExportSeal};
  Owner->context().write(A->Begin + A->Footprint - sizeof Note, Note,
                         sizeof Note);
  Owner->context().finishWrites();
}

// A handle that was opened twice stays mapped.
void ForeignMemory::closeImport(uint64_t Address, CallRecord Call) {
  const std::optional<Allocation> A = Registry.find(Address);
  if (A && Registry.backend().identify(A->Begin).value_or(A->Identity) !=
               A->Identity)
    Registry.lock()->remove(A->Begin, Call);
}

void ForeignMemory::importFromProcess(uint64_t Address, CallRecord Call) {
  const std::shared_ptr<Device> Current = Registry.currentDevice();
  const std::optional<MemoryRange> R = Registry.backend().findRange(Address);
  if (!Current || !R || R->Begin % GranuleSize != 0)
    return;
  Allocation A = unseenAllocation(*R, Call);
  A.Kind = MemoryKind::Imported;
  if (uint64_t Note[2];
      R->Size >= sizeof Note &&
      Current->context().read(A.end() - sizeof Note, Note, sizeof Note) &&
      (Note[0] ^ Note[1]) == ExportSeal && Note[0] < R->Size)
    A.Size = Note[0];
  Registry.add(A);
}
