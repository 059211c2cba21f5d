#include "passes/thread/Hooks.h"

#include "passes/support/Config.h"
#include "passes/support/Debug.h"
#include "passes/support/SourceLines.h"
#include "passes/support/Target.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace cudasan;
using namespace cudasan::thread;

CUDASAN_STATISTIC(NumHooked, "thread", "Instructions with thread hooks");

bool thread::needsHooks(const Instruction &I, const Config &Cfg) {
  const ptx::SyncEffects Op = ptx::syncEffectsOf(I);
  if (Op.Block || Op.Lanes || Op.Exits || Op.Departs)
    return true;
  const SyncRole R = syncRoleOf(I);
  return R.IsOpaque || (Cfg.ChecksRaces &&
                        (R.IsRecorded || R.Releases || R.Acquires ||
                         Op.IsFence || Op.Arrives || Op.CommitsCopies ||
                         Op.AwaitsCopies || Op.CommitsWork || Op.AwaitsWork));
}

bool thread::isSkippable(const Instruction &I) {
  const SyncRole R = syncRoleOf(I);
  return (R.IsRecorded && !R.Observes) || ptx::syncEffectsOf(I).Block;
}

CallInst *HookEmitter::call(IRBuilderBase &B, StringRef Name,
                            ArrayRef<Value *> Arguments, Type *Result) const {
  SmallVector<Value *> All = {State};
  append_range(All, Arguments);
  CallInst *Call = B.CreateCall(
      B.GetInsertBlock()->getModule()->getOrInsertFunction(
          Name, FunctionType::get(
                    Result ? Result : B.getVoidTy(),
                    map_to_vector(All, [](Value *V) { return V->getType(); }),
                    false)),
      All);
  Call->setConvergent();
  return Call;
}

Value *InstructionHooks::location() {
  return Hooks.Descriptors.location(bestLocation(I), *I.getFunction());
}

IRBuilderBase &InstructionHooks::at(Instruction &Where, Value *Condition) {
  B.SetInsertPoint(Condition ? SplitBlockAndInsertIfThen(
                                   Condition, Where.getIterator(), false)
                             : &Where);
  B.SetCurrentDebugLocation(I.getDebugLoc());
  return B;
}

// Whether I was inlined from one of the toolkit's libraries. Those count on a
// shuffle to order memory, and their users cannot change that. The intrinsics'
// own wrappers, which have reserved names, do not count.
static bool isInLibrary(const Instruction &I, const Config &Cfg) {
  for (const DILocation *Where = I.getDebugLoc(); Where;
       Where = Where->getInlinedAt())
    if (const DISubprogram &Function = *Where->getScope()->getSubprogram();
        !isUserCode(*Function.getFile(), Cfg) &&
        !Function.getName().starts_with("__"))
      return true;
  return false;
}

void InstructionHooks::meetLanes(abi::WarpOperation Kind, Value *Mask) {
  const bool Orders = Kind == abi::WarpOperation::Sync ||
                      (Hooks.Cfg.ChecksRaces && isInLibrary(I, Hooks.Cfg));
  Hooks.call(B, abi::MeetLanesName,
             {Mask ? word(Mask) : B.getInt32(~0U),
              B.getInt32(uint8_t(Kind) | (Orders ? abi::OrdersMemory : 0)),
              location(), context()});
}

void InstructionHooks::meet() {
  if (R.IsOpaque)
    Hooks.call(before(), abi::GiveUpName);
  if (Op.Exits)
    Hooks.call(before(), abi::EndThreadName);
  if (Op.Lanes) {
    before();
    meetLanes(Op.Lanes->Kind, Op.Lanes->Mask);
  }
  if (!Op.Block)
    return;
  before();
  Value *Id = word(Op.Block->Id);
  Value *Count = Op.Block->Count ? word(Op.Block->Count) : B.getInt32(0);
  const unsigned Use = (Op.Block->Waits ? abi::Waits : 0) |
                       (Op.IsUnalignedBarrier ? 0 : abi::IsAligned);
  // Inline PTX has threads meet from different statements, aligned or not.
  Value *IsCompared = !isa<IntrinsicInst>(I) ? B.getFalse()
                      : IsRecorded           ? IsRecorded
                                             : B.getTrue();
  Hooks.call(B, abi::ReachBarrierName,
             {Id, Count,
              B.CreateSelect(IsCompared, B.getInt32(Use | abi::IsCompared),
                             B.getInt32(Use)),
              location(), context()});
  if (Op.Block->Waits)
    Hooks.call(after(), abi::LeaveBarrierName, {Id, Count});
}

// Zero if it is unknown, or in another block.
Value *InstructionHooks::firstAddress() {
  if (Accesses.size() != 1 || !isCheckable(Accesses[0]) || Accesses[0].IsMapped)
    return B.getInt64(0);
  return emitAddress(B, Accesses[0].Pointer);
}

Value *InstructionHooks::isActive() const {
  return Accesses.size() == 1 ? Accesses[0].IsActive : nullptr;
}

void InstructionHooks::waitAtMbarrier() {
  if (!Op.Departs)
    return;
  if (Op.IsWaitLoop && Op.Parity && Hooks.Cfg.ChecksSync) {
    before(isActive());
    Hooks.call(B, abi::AwaitPhaseName,
               {firstAddress(), word(Op.Parity), location(), context()});
  }
  Value *Runs = isActive() ? isActive() : B.getTrue();
  Value *Succeeds = Op.ShowsSuccess ? after().CreateIsNotNull(&I) : B.getTrue();
  after(after().CreateAnd(Succeeds, Runs));
  const bool KnowsParity = Op.Parity && (Op.ShowsSuccess || Op.IsWaitLoop);
  Hooks.call(B, abi::DepartName,
             {firstAddress(),
              KnowsParity ? B.CreateAnd(word(Op.Parity), 1) : B.getInt32(-1)});
  if (!R.Spins || !Op.ShowsSuccess || !Hooks.Cfg.ChecksSync)
    return;
  after(after().CreateNot(Succeeds));
  Hooks.call(B, abi::SpinName, {location(), context()});
}

// The operand of a store, an exchange or a compare-and-swap that comes after
// its address, if that is a constant. Locks are made of those.
static ConstantInt *lockValueOf(Instruction &I, const ptx::SyncEffects &Op) {
  if (auto *Store = dyn_cast<StoreInst>(&I))
    return dyn_cast<ConstantInt>(Store->getValueOperand());
  const auto *Call = dyn_cast<CallInst>(&I);
  return Op.Swaps && !(Call && Call->isInlineAsm())
             ? dyn_cast<ConstantInt>(I.getOperand(1))
             : nullptr;
}

static bool isCompareAndSwap(const Instruction &I, const ptx::SyncEffects &Op) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  return isa<AtomicCmpXchgInst>(I) ||
         (Op.Swaps && Call && Call->arg_size() == 3);
}

void InstructionHooks::release() {
  before(R.IsLoose ? nullptr : isActive());
  ConstantInt *Stored = isCompareAndSwap(I, Op) ? nullptr : lockValueOf(I, Op);
  const unsigned Ordering =
      (Op.IsWide || R.IsLoose ? abi::IsWide : 0) |
      (Op.HasReleaseOrder || R.IsLoose ? abi::IsFenced : 0) |
      (R.Polls && !Op.Swaps ? abi::IsPoll : 0) | (Stored ? abi::HasValue : 0);
  Hooks.call(B, abi::ReleaseName,
             {R.IsLoose ? B.getInt64(0) : firstAddress(), B.getInt32(Ordering),
              Stored ? word(Stored) : B.getInt32(0)});
}

void InstructionHooks::acquire() {
  after(R.IsLoose ? nullptr : isActive());
  Value *Ordering = B.getInt32((Op.IsWide ? abi::IsWide : 0) |
                               (Op.HasAcquireOrder ? abi::IsFenced : 0) |
                               (R.Polls && !Op.Swaps ? abi::IsPoll : 0));
  ConstantInt *Expected =
      R.Polls && isCompareAndSwap(I, Op) ? lockValueOf(I, Op) : nullptr;
  if (Expected) {
    Value *Locks = isa<AtomicCmpXchgInst>(I) ? B.CreateExtractValue(&I, 1)
                                             : B.CreateICmpEQ(&I, Expected);
    Ordering =
        B.CreateSelect(Locks, B.CreateOr(Ordering, abi::HasValue), Ordering);
  }
  Hooks.call(B, abi::AcquireName,
             {R.IsLoose ? B.getInt64(0) : firstAddress(), Ordering,
              Expected ? word(Expected) : B.getInt32(0)});
}

void InstructionHooks::order() {
  if (R.IsGridBarrier) {
    // A grid's barrier has two steps: one changes the barrier's word, and one
    // polls it.
    if (!Accesses.empty() && Accesses[0].Type == abi::AccessType::Write)
      Hooks.call(before(), abi::ArriveInGridName);
    else
      Hooks.call(after(), abi::DepartInGridName);
    return;
  }
  if (Op.IsFence)
    Hooks.call(before(), abi::FenceName,
               B.getInt32(Op.IsWide ? abi::IsWide : 0));
  if (Op.Arrives) {
    before(isActive());
    Hooks.call(B, abi::ArriveName, firstAddress());
  }
  if (R.Releases)
    release();
  if (R.Acquires)
    acquire();
}

void InstructionHooks::followCopies() {
  if (Op.CommitsCopies)
    Hooks.call(before(), abi::CommitCopiesName);
  if (Op.AwaitsCopies)
    Hooks.call(before(), abi::AwaitCopiesName, B.getInt32(*Op.AwaitsCopies));
  if (Op.CommitsWork)
    Hooks.call(before(), abi::CommitWorkName,
               B.getInt32(uint8_t(*Op.CommitsWork)));
  if (Op.AwaitsWork)
    Hooks.call(
        after(), abi::AwaitWorkName,
        {B.getInt32(uint8_t(*Op.AwaitsWork)), B.getInt32(Op.UnawaitedGroups)});
}

void HookEmitter::emitAround(Instruction &I, Value *IsRecorded) {
  ++NumHooked;
  CUDASAN_DEBUG(Cfg, "thread", "hooked:" << I);
  InstructionHooks S(*this, I, IsRecorded);
  S.meet();
  S.waitAtMbarrier();
  if (!Cfg.ChecksRaces)
    return;
  S.recordAccesses();
  S.followCopies();
  S.order();
}
