#include "runtime/host/uninit/MarkScanner.h"

#include "runtime/host/uninit/MarkStore.h"

using namespace cudasan;
using Action = abi::MarkTask::Action;

constexpr uint64_t UsesAtFirstScan = 3, ScanBackoff = 4;

// A pool's blocks are poisoned with no change to their marks, and a mapping may
// have an alias.
static bool canBeSaturated(const Allocation &A) {
  return A.Marks && A.Marks->IsOnDevice && A.Size != 0 &&
         A.Kind != MemoryKind::Mapped && A.UserPool == UserPoolState::None;
}

uint64_t MarkScanner::noteUse(Device &On, const Allocation &A,
                              const StreamInfo &S) const {
  if (!canBeSaturated(A))
    return 0;
  AllocationMarks &Marks = *A.Marks;
  MarkStore &Store = *MarkStore::of(On);
  const uint64_t Uses = ++Marks.Uses;
  uint64_t Next = Marks.NextScan;
  if (Uses >= (Next ? Next : UsesAtFirstScan) &&
      Marks.StoreWidth != abi::StoreWidth::Unseen && Uninit.mayScan() &&
      S.Context == On.id().Handle && !On.pollers().mayFillDevice(&S) &&
      Marks.NextScan.compare_exchange_strong(Next, Uses * ScanBackoff)) {
    Marks.WasScanned = true;
    for (const Action What :
         {Action::BeginScan, Action::Scan, Action::EndScan}) {
      abi::MarkTask Task = Store.taskOnAllocation(What, Marks, A.Begin, A.Size);
      Task.ScanNumber = Uses % INT32_MAX + 1;
      On.context().runMarkTask(Task, S.Handle);
    }
    On.pollers().noteOwnWork(S);
  }
  return Marks.Block.Address + offsetof(abi::MarksHeader, State);
}

// A kernel may run only once, but for long. So an input is scanned at its first
// use, if that costs little beside the copy that brought it.
void MarkScanner::onCopy(const Transfer &T, const CopyCall &) {
  constexpr uint64_t LargestQuickScan = uint64_t(4) << 20;
  const AllocationRegistry::Locked All = Registry.lock();
  const Allocation *To = All->find(T.To.address());
  if (!To || !canBeSaturated(*To) || To->Marks->NextScan ||
      T.To.Size < To->Size)
    return;
  const Allocation *From = All->find(T.From.address());
  if (To->Size <= LargestQuickScan ||
      (T.From.Begin && (!From || From->isReachedByHost())))
    To->Marks->NextScan = 1;
}
