#include "passes/thread/Hooks.h"

#include "passes/access/Roots.h"
#include "passes/ptx/SyncEffects.h"
#include "passes/support/Config.h"
#include "passes/support/Debug.h"
#include "passes/support/SourceLines.h"
#include "passes/support/Target.h"
#include "passes/thread/SyncRoles.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace cudasan;
using namespace cudasan::thread;
using abi::AccessKind;

CUDASAN_STATISTIC(NumHooked, "thread", "Instructions with thread hooks");

// The largest value that is handed to the runtime before it is stored.
constexpr uint64_t StoredBytes = 32;
constexpr uint64_t WordBytes = 4;

bool thread::needsHooks(const Instruction &I, const Config &Cfg) {
  const ptx::SyncEffects Op = ptx::syncEffectsOf(I);
  if (Op.Block || Op.Lanes || Op.Exits)
    return true;
  const SyncRole R = syncRoleOf(I);
  return R.IsOpaque ||
         (Cfg.ChecksRaces &&
          (R.IsRecorded || R.Releases || R.Acquires || R.AcquiresIfGlobal ||
           Op.Arrives || Op.Departs || Op.CommitsCopies || Op.AwaitsCopies));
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

namespace {
// The hooks of one instruction.
class InstructionHooks {
public:
  InstructionHooks(HookEmitter &Hooks, Instruction &I)
      : Hooks(Hooks), I(I), Op(ptx::syncEffectsOf(I)), R(syncRoleOf(I)),
        Accesses(accessesOf(I)), Next(*I.getNextNode()) {}

  void meet();
  void recordAccesses();
  void order();
  void followCopies();

private:
  // Each of these three places the builder, for a call that runs only if
  // Condition holds. A null Condition always holds.
  IRBuilderBase &before(Value *Condition = nullptr) { return at(I, Condition); }
  IRBuilderBase &after(Value *Condition = nullptr) {
    return at(Next, Condition);
  }
  IRBuilderBase &at(Instruction &Where, Value *Condition);

  Value *location() {
    return Hooks.Descriptors.location(bestLocation(I), *I.getFunction());
  }
  Value *context() { return Hooks.Frame.emitSearchContext(B); }
  Value *word(Value *V) { return B.CreateZExtOrTrunc(V, B.getInt32Ty()); }
  Value *firstAddress();
  SmallVector<Value *> storedValues(const Access &A) const;
  Value *writtenBytes(const Access &A);
  AccessKind kindOf(const Access &A) const;
  void meetLanes(abi::WarpOperation Kind, Value *Mask);
  void record(const Access &A);

  HookEmitter &Hooks;
  Instruction &I;
  const ptx::SyncEffects Op;
  const SyncRole R;
  const SmallVector<Access, 2> Accesses;
  Instruction &Next;
  IRBuilder<> B{I.getContext()};
};
} // namespace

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
  // Inline PTX gets no place, because it has threads meet from different
  // statements, aligned or not.
  Value *Place =
      isa<IntrinsicInst>(I) ? location() : Constant::getNullValue(B.getPtrTy());
  Hooks.call(B, abi::ReachBarrierName,
             {Id, Count, B.getInt32(Op.Block->IsAligned), Place, context()});
  if (Op.Block->Waits)
    Hooks.call(after(), abi::LeaveBarrierName, {Id, Count});
}

AccessKind InstructionHooks::kindOf(const Access &A) const {
  if (Op.Copies && A.Type == abi::AccessType::Write)
    return AccessKind::Async;
  if (Op.IsAtomic)
    return AccessKind::Atomic;
  return Op.IsVolatile ? AccessKind::Volatile : AccessKind::Plain;
}

// The values that make up a store, if they are operands in the IR.
SmallVector<Value *> InstructionHooks::storedValues(const Access &A) const {
  SmallVector<Value *> Values;
  if (auto *Store = dyn_cast<StoreInst>(&I))
    Values = {Store->getValueOperand()};
  else if (Op.BypassesCache && !Op.IsAtomic && Accesses.size() == 1)
    append_range(Values, drop_begin(cast<CallInst>(I).args()));
  uint64_t Size = 0;
  for (const Value *Part : Values)
    Size += I.getDataLayout().getTypeStoreSize(Part->getType());
  // PTX stores a byte from a wider register.
  if (Size > StoredBytes || (Values.size() > 1 && Size != A.constantSize()) ||
      Size < A.constantSize())
    Values.clear();
  return Values;
}

// A pointer to the bytes that A is about to write, or null if they can only be
// read back afterwards.
Value *InstructionHooks::writtenBytes(const Access &A) {
  if (auto *Copy = dyn_cast<MemTransferInst>(&I))
    return Copy->getRawSource();
  const SmallVector<Value *> Values = storedValues(A);
  if (Values.empty())
    return Op.Copies ? A.Pointer : nullptr;
  if (!Hooks.Stored) {
    IRBuilder<> AtEntry(&I.getFunction()->getEntryBlock().front());
    Hooks.Stored =
        AtEntry.CreateAlloca(ArrayType::get(B.getInt8Ty(), StoredBytes));
    Hooks.Stored->setAlignment(Align(16));
  }
  before();
  uint64_t Offset = 0;
  for (Value *Part : Values) {
    B.CreateAlignedStore(Part,
                         Offset
                             ? B.CreatePtrAdd(Hooks.Stored, B.getInt64(Offset))
                             : Hooks.Stored,
                         commonAlignment(Align(16), Offset));
    Offset += I.getDataLayout().getTypeStoreSize(Part->getType());
  }
  return Hooks.Stored;
}

// Whether A can take the quick hook for a few words of shared memory. Reads of
// a tile are most of what an optimized kernel's hooks see.
static bool isFewSharedWords(const Access &A) {
  const uint64_t Size = A.constantSize().value_or(0);
  if (A.Inst->getFunction()->hasOptNone() || !Size || Size % WordBytes != 0 ||
      Size > WidestOnChip.value() || A.Alignment < WordBytes)
    return false;
  const SmallVector<const Value *> Roots = rootsOf(A.Pointer);
  return all_of(make_pointee_range(Roots), isInSharedSpace);
}

void InstructionHooks::record(const Access &A) {
  const AccessKind Kind = kindOf(A);
  const bool IsRead =
      A.Type == abi::AccessType::Read || Kind == AccessKind::Atomic;
  Value *Bytes = IsRead ? nullptr : writtenBytes(A);
  Value *IsNeeded = A.IsActive;
  if (IsRead && Hooks.Inputs)
    if (Value *MayRace = Hooks.Inputs->emitMayBeWritten(before(), A.Pointer))
      IsNeeded = IsNeeded ? B.CreateAnd(IsNeeded, MayRace) : MayRace;
  if (IsRead || Bytes)
    before(IsNeeded);
  else
    after(IsNeeded);
  const Site Described = {bestLocation(I), 0,
                          uint32_t(A.constantSize().value_or(0)), A.Alignment,
                          A.Type};
  Value *Descriptor = Hooks.Descriptors.sites(Described, *I.getFunction());
  if (IsRead && Kind == AccessKind::Plain && isFewSharedWords(A)) {
    Value *IsNoted = B.getTrue();
    for (uint64_t Offset = 0; Offset < Described.Size; Offset += WordBytes)
      IsNoted = B.CreateAnd(
          B.CreateIsNotNull(Hooks.call(
              B, abi::TryNoteReadName,
              {B.CreateAdd(emitAddress(B, A.Pointer), B.getInt64(Offset)),
               Descriptor},
              B.getInt32Ty())),
          IsNoted);
    at(*B.GetInsertPoint(), B.CreateNot(IsNoted));
  }
  SmallVector<Value *> Arguments = {emitAddress(B, A.Pointer), word(A.Size),
                                    B.getInt32(uint8_t(Kind)), Descriptor,
                                    context()};
  if (!IsRead)
    Arguments.push_back(
        B.CreateAddrSpaceCast(Bytes ? Bytes : A.Pointer, B.getPtrTy()));
  Hooks.call(B, IsRead ? abi::NoteReadName : abi::NoteWriteName, Arguments);
}

void InstructionHooks::recordAccesses() {
  if (!R.IsRecorded)
    return;
  if (Op.IsCollective) {
    before();
    meetLanes(abi::WarpOperation::Sync, nullptr);
  }
  for (const Access &A : Accesses)
    if (isCheckable(A) && !A.IsMapped && !isPrivate(A) &&
        // A release whose value must be read back is left out: another thread
        // may have overwritten the value by then.
        !(R.Releases && isa<CallInst>(I) && kindOf(A) != AccessKind::Atomic &&
          storedValues(A).empty()))
      record(A);
  if (Op.IsCollective) {
    after();
    meetLanes(abi::WarpOperation::Sync, nullptr);
  }
}

// The address of the instruction's only access. Zero if that is unknown, or in
// another block.
Value *InstructionHooks::firstAddress() {
  if (Accesses.size() != 1 || !isCheckable(Accesses[0]) || Accesses[0].IsMapped)
    return B.getInt64(0);
  return emitAddress(B, Accesses[0].Pointer);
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
  if (R.Releases || Op.Arrives) {
    before();
    Hooks.call(B, R.Releases ? abi::ReleaseName : abi::ArriveName,
               firstAddress());
  }
  if (R.Acquires) {
    Hooks.call(after(), abi::AcquireName);
  } else if (Op.Departs) {
    after(I.getType()->isVoidTy() ? nullptr : after().CreateIsNotNull(&I));
    Hooks.call(B, abi::DepartName, firstAddress());
  } else if (R.AcquiresIfGlobal) {
    after();
    Value *IsShared =
        B.CreateIntrinsic(Intrinsic::nvvm_isspacep_shared,
                          B.CreateIntToPtr(firstAddress(), B.getPtrTy()));
    Hooks.call(after(B.CreateNot(IsShared)), abi::AcquireName);
  }
}

void InstructionHooks::followCopies() {
  if (Op.CommitsCopies)
    Hooks.call(before(), abi::CommitCopiesName);
  if (Op.AwaitsCopies)
    Hooks.call(before(), abi::AwaitCopiesName, B.getInt32(*Op.AwaitsCopies));
}

void HookEmitter::emitAround(Instruction &I) {
  ++NumHooked;
  CUDASAN_DEBUG(Cfg, "thread", "hooked:" << I);
  InstructionHooks S(*this, I);
  S.meet();
  if (!Cfg.ChecksRaces)
    return;
  S.recordAccesses();
  S.followCopies();
  S.order();
}
