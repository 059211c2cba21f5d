#include "passes/uninit/Trust.h"

#include "passes/access/AccessMarkers.h"
#include "passes/access/AccessNotes.h"
#include "passes/access/Roots.h"
#include "passes/calls/CallBoundary.h"
#include "passes/calls/DescriptorTable.h"
#include "passes/calls/Polling.h"
#include "passes/direct/Expressions.h"
#include "passes/ptx/SyncEffects.h"
#include "passes/support/Debug.h"
#include "passes/support/SourceLines.h"
#include "passes/support/Target.h"
#include "passes/uninit/AccessedValue.h"
#include "passes/uninit/Locals.h"
#include "passes/uninit/Oblivious.h"
#include "passes/uninit/PointsTo.h"
#include "passes/uninit/Poison.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

#include <deque>
#include <map>

using namespace llvm;
using namespace cudasan;
using namespace cudasan::uninit;
using abi::PremiseKind;

namespace {
struct Object {
  // Set for the allocation of a pointer argument.
  std::optional<abi::ParameterField> Field;
  // The dynamic shared memory has several.
  SmallSetVector<Value *, 1> Names;
  SmallVector<Access> Accesses;
  SmallVector<Instruction *, 0> Fills;
  bool IsTrusted = true;
  // It may be given an unwritten value.
  bool IsTainted = false;

  bool isShared() const { return !Field && isInSharedSpace(*Names.front()); }
};

// What an instruction reads and writes.
struct Targets {
  SmallSetVector<Object *, 2> All, Written;
  bool HasUnknown = false, MayWriteAnyGlobal = false;
  bool Reads = false;
};

class TrustFinder {
public:
  TrustFinder(Function &F, const DominatorTree &DT, const LoopInfo &LI,
              const Config &Cfg)
      : F(F), DT(DT), LI(LI), Cfg(Cfg), Origins(Cfg), Control(F) {}

  std::optional<Trust> run();

private:
  Object *objectOf(Value *Root);
  std::optional<SmallVector<Object *>> objectsOf(Value *Pointer);
  bool isLibrarys(const Access &A) {
    return Origins.of(*A.Inst) == CodeOrigin::Library;
  }
  void addAccess(const Access &A);
  void addCall(CallBase &Call);
  void collect();
  void distrustAllocationsRead(Instruction &I);
  void distrustAfterWaits();
  SmallVector<Access> dropRepeats(const Object &O) const;
  bool gainsFromTrust(const Access &A) const;
  void chooseOnChip(Object &O);
  void chooseObjects();

  void taint(Instruction &I);
  void taintWritten(const Targets &Of);
  void taintUsers(Instruction &I);
  void keepTests(Instruction &I);
  void propagate();
  void addPremises(Trust &Result) const;

  Function &F;
  const DominatorTree &DT;
  const LoopInfo &LI;
  const Config &Cfg;
  CodeOrigins Origins;
  const ControlDependence Control;

  std::deque<Object> Objects;
  std::map<std::tuple<Value *, uint32_t, uint32_t>, Object *> ObjectsByKey;
  MapVector<Instruction *, Targets> Accessing;
  MapVector<Object *, LaunchInputs> Oblivious;
  SmallPtrSet<Instruction *, 32> Tainted, Tested;
  SmallVector<Instruction *> NewlyTainted;
  bool HasUnknownAccess = false, HasUsersUnknownAccess = false;
  bool MayTaintAnything = false;
};
} // namespace

// Null for memory that is always written.
Object *TrustFinder::objectOf(Value *Root) {
  const std::optional<abi::ParameterField> Field = direct::fieldOf(*Root);
  if (!Field && !isa<AllocaInst>(Root) && !isInSharedSpace(*Root))
    return nullptr;
  const auto *GV = dyn_cast<GlobalVariable>(Root);
  Object *&Known =
      Field ? ObjectsByKey[{&F, Field->Parameter, Field->Offset}]
            : ObjectsByKey[{GV && GV->isDeclaration() ? nullptr : Root, 0, 0}];
  if (!Known)
    Known = &Objects.emplace_back(Object{Field, {}, {}, {}});
  Known->Names.insert(Root);
  return Known;
}

// Empty if the pointer may point anywhere.
std::optional<SmallVector<Object *>> TrustFinder::objectsOf(Value *Pointer) {
  if (PointsTo::of(Pointer, Cfg).IsUnknown)
    return std::nullopt;
  SmallVector<Object *> Found;
  for (const Value *Each : rootsOf(Pointer, NoStepLimit)) {
    auto *Root = const_cast<Value *>(Each);
    if (!isa<GlobalVariable, ConstantPointerNull>(Root) &&
        !isThreadLocal(*Root) && !direct::fieldOf(*Root))
      return std::nullopt;
    if (Object *O = objectOf(Root))
      Found.push_back(O);
  }
  return Found;
}

void TrustFinder::addAccess(const Access &A) {
  const std::optional<SmallVector<Object *>> Found = objectsOf(A.Pointer);
  if (Found && Found->empty())
    return;
  const bool Writes = A.Type == abi::AccessType::Write;
  Targets &Of = Accessing[A.Inst];
  Of.Reads |= !Writes;
  if (!Found) {
    Of.HasUnknown = HasUnknownAccess = true;
    HasUsersUnknownAccess |= !isLibrarys(A);
    Of.MayWriteAnyGlobal |= Writes && !isToSharedSpace(A);
    return;
  }
  for (Object *O : *Found) {
    O->Accesses.push_back(A);
    Of.All.insert(O);
    if (Writes)
      Of.Written.insert(O);
    // Another block may have chosen the other body.
    if (A.IsMapped)
      O->IsTrusted = false;
  }
}

// Nothing is known of what a callee does with the objects that it is given.
void TrustFinder::addCall(CallBase &Call) {
  const Function *Callee = Call.getCalledFunction();
  MayTaintAnything |= hasUnknownAccess(Call) || Call.isIndirectCall();
  HasUnknownAccess |=
      any_of(delegatedAccessesOf(Call),
             [](const DelegatedAccess &A) { return A.isTensorCopy(); });
  if (!Callee || Callee->isIntrinsic() || AccessMarker::of(Call))
    return;
  const bool IsCudas = Callee->isDeclaration()
                           ? isProvidedByCuda(Callee->getName()) &&
                                 !Callee->getName().contains("cuda")
                           : isFromLibdevice(*Callee);
  if (!IsCudas) {
    MayTaintAnything |= !Call.doesNotAccessMemory();
    taint(Call);
  }
  for (Value *Argument : Call.args())
    if (Argument->getType()->isPointerTy())
      for (Object *O : objectsOf(Argument).value_or(SmallVector<Object *>()))
        O->IsTrusted = false;
}

void TrustFinder::collect() {
  for (Instruction &I : instructions(F)) {
    for (const Access &A : accessesOf(I))
      addAccess(A);
    if (auto *Call = dyn_cast<CallBase>(&I))
      addCall(*Call);
    if (RegisterRead::of(I) && Origins.of(I) != CodeOrigin::Library)
      taint(I);
    if (auto *Store = dyn_cast<StoreInst>(&I); Store && isExemptFromChecks(I))
      for (const Value *Root : rootsOf(Store->getPointerOperand(), NoStepLimit))
        if (isa<AllocaInst>(Root))
          objectOf(const_cast<Value *>(Root))->Fills.push_back(Store);
  }
}

void TrustFinder::distrustAllocationsRead(Instruction &I) {
  if (const auto *Found = Accessing.find(&I);
      Found != Accessing.end() && !isa<StoreInst>(I))
    for (Object *O : Found->second.All)
      O->IsTrusted &= !O->Field;
}

// The block chose its body before the wait, and another kernel may have stored
// an unwritten value since. A library's kernels wait only for their own blocks,
// but on a workspace that is never wholly written.
void TrustFinder::distrustAfterWaits() {
  SmallVector<Instruction *> Waits;
  for (Instruction &I : instructions(F))
    if (mayPoll(I, LI.getLoopFor(I.getParent())) ||
        ptx::syncEffectsOf(I).AwaitsPrecedingKernel)
      Waits.push_back(&I);
  df_iterator_default_set<BasicBlock *> After;
  for (Instruction *Wait : Waits)
    if (Origins.of(F) == CodeOrigin::Library)
      distrustAllocationsRead(*Wait);
    else
      for (BasicBlock *Block : depth_first_ext(Wait->getParent(), After))
        for (Instruction &I : *Block)
          distrustAllocationsRead(I);
}

// An access to shared bytes that its thread has stored already can neither read
// unwritten ones nor write new ones. A local may have been poisoned again.
SmallVector<Access> TrustFinder::dropRepeats(const Object &O) const {
  DenseMap<Value *, SmallVector<const Access *, 1>> Stores;
  for (const Access &A : O.Accesses)
    if (isa<StoreInst>(A.Inst) && O.isShared())
      Stores[A.Pointer].push_back(&A);
  return filter_to_vector(O.Accesses, [&](const Access &A) {
    return none_of(Stores.lookup(A.Pointer), [&](const Access *Earlier) {
      return Earlier->Size == A.Size && DT.dominates(Earlier->Inst, A.Inst);
    });
  });
}

// A fresh output is not wholly written. So an allocation is trusted only if its
// tests cost more than one for each word that a thread leaves as it ends.
bool TrustFinder::gainsFromTrust(const Access &A) const {
  const std::optional<AccessedValue> T = AccessedValue::of(*A.Inst);
  return !T || T->Does != AccessedValue::Store ||
         any_of(T->Pieces, [&](const Piece &P) {
           return P.Unit < 4 || (LI.getLoopFor(A.Inst->getParent()) &&
                                 !isComputedFloat(*P.Whole, Cfg));
         });
}

// The runtime does not hear of the poison that a copy reads, nor of a byte that
// has a mark.
static bool mayReadPoisonUnnoticed(const Access &A) {
  const std::optional<AccessedValue> T = AccessedValue::of(*A.Inst);
  return A.Type == abi::AccessType::Read &&
         (T ? any_of(T->Pieces, [](const Piece &P) { return P.Unit == 1; })
            : isa<MemTransferInst>(A.Inst));
}

void TrustFinder::chooseOnChip(Object &O) {
  const bool Escapes = any_of(make_pointee_range(O.Names), addressEscapes);
  const SmallVector<Access> Firsts = dropRepeats(O);
  const auto IsJudged = [this](const Access &A) {
    return !isa<StoreInst>(A.Inst) && !isLibrarys(A);
  };
  if (O.IsTrusted && !(HasUsersUnknownAccess && Escapes) &&
      all_of(O.Accesses, [this](const Access &A) { return isLibrarys(A); })) {
    // No read of it is judged, so it may hold anything.
    for (const Access &A : O.Accesses) {
      Accessing[A.Inst].All.remove(&O);
      Accessing[A.Inst].Written.remove(&O);
    }
  } else if (HasUnknownAccess && Escapes) {
    O.IsTrusted = false;
  } else if ((O.isShared() || !O.Fills.empty()) && any_of(Firsts, IsJudged)) {
    std::optional<LaunchInputs> Inputs = findInputs(Firsts, Control);
    if (Inputs && none_of(Firsts, mayReadPoisonUnnoticed))
      Oblivious[&O] = std::move(*Inputs);
    else
      O.IsTrusted = false;
  }
}

void TrustFinder::chooseObjects() {
  // One flag is kept for the premise of a repeat.
  unsigned FlagsLeft = abi::MaxPremiseFlags - 1;
  const auto Gains = [this](const Access &A) { return gainsFromTrust(A); };
  for (Object &O : Objects)
    if (!O.Field)
      chooseOnChip(O);
    else if (FlagsLeft && any_of(O.Accesses, Gains))
      --FlagsLeft;
    else
      O.IsTrusted = false;
}

void TrustFinder::taint(Instruction &I) {
  if (Tainted.insert(&I).second)
    NewlyTainted.push_back(&I);
}

void TrustFinder::taintWritten(const Targets &Of) {
  MayTaintAnything |= Of.MayWriteAnyGlobal;
  for (Object *O : Of.Written) {
    O->IsTainted = true;
    O->IsTrusted = false;
  }
}

// This covers all that uninit/Tracker takes to be tainted.
void TrustFinder::taintUsers(Instruction &I) {
  for (BasicBlock *Join : Control.joinsOf(I))
    for (PHINode &Phi : Join->phis())
      taint(Phi);
  for (const Use &U : I.uses()) {
    auto &User = *cast<Instruction>(U.getUser());
    // An unwritten address, or operand of an atomic, is reported at once.
    if (isa<LoadInst, AtomicRMWInst>(User) ||
        (isa<StoreInst>(User) && U.getOperandNo() != 0))
      continue;
    if (const auto *Found = Accessing.find(&User); Found != Accessing.end())
      taintWritten(Found->second);
    taint(User);
  }
}

// A test relies on the marks and the poison of each object that it may see.
void TrustFinder::keepTests(Instruction &I) {
  const Targets &Of = Accessing[&I];
  CUDASAN_DEBUG(Cfg, "trust", (Of.HasUnknown ? "unknown:" : "tested:") << I);
  for (Object *O : Of.All)
    O->IsTrusted = false;
  if (Of.Reads)
    taintWritten(Of);
  if (!I.getType()->isVoidTy())
    taint(I);
}

void TrustFinder::propagate() {
  for (size_t Before = SIZE_MAX; Before != Tested.size() + Tainted.size();) {
    Before = Tested.size() + Tainted.size();
    while (!NewlyTainted.empty())
      taintUsers(*NewlyTainted.pop_back_val());
    for (const auto &[I, Of] : Accessing)
      if ((Of.HasUnknown ||
           any_of(Of.All, [](const Object *O) { return !O->IsTrusted; })) &&
          Tested.insert(I).second)
        keepTests(*I);
  }
}

void TrustFinder::addPremises(Trust &Result) const {
  const auto Add = [&Result](PremiseKind Kind, abi::ParameterField Field,
                             uint64_t Size = 0) {
    Result.Premises.push_back({Kind, uint16_t(Field.Parameter),
                               uint16_t(Field.Offset), uint16_t(Size)});
  };
  std::optional<LaunchInputs> All;
  for (const auto &[O, Inputs] : Oblivious)
    if (O->IsTrusted) {
      LaunchInputs &Sum = All ? *All : All.emplace();
      Sum.Fields.insert_range(Inputs.Fields);
      Sum.HasGrid |= Inputs.HasGrid;
    }
  if (All) {
    Add(PremiseKind::Repeats, {0, functionSlotOf(F)});
    if (All->HasGrid)
      Add(PremiseKind::SameGrid, {});
    for (Value *V : All->Fields)
      Add(PremiseKind::SameBytes, *direct::fieldOf(*V),
          F.getDataLayout().getTypeStoreSize(V->getType()));
  }
  for (const Object &O : Objects)
    if (O.Field && (O.IsTrusted || O.IsTainted))
      Add(O.IsTrusted ? PremiseKind::Saturated : PremiseKind::Apart, *O.Field);
}

std::optional<Trust> TrustFinder::run() {
  collect();
  distrustAfterWaits();
  chooseObjects();
  propagate();
  CUDASAN_DEBUG(Cfg, "trust",
                F.getName() << (MayTaintAnything ? " may taint any memory"
                                                 : " taints known objects"));
  if (MayTaintAnything)
    return std::nullopt;
  Trust Result;
  addPremises(Result);
  for (Instruction *I : Accessing.keys())
    (Tested.contains(I) ? Result.Tested : Result.Untested).push_back(I);
  for (const Object &O : Objects)
    if (O.IsTrusted && O.isShared())
      Result.SharedVariables.insert_range(O.Names);
    else if (O.IsTrusted)
      Result.Fills.append(O.Fills);
  return Result;
}

std::optional<Trust> uninit::findTrust(Function &Copy, const DominatorTree &DT,
                                       const LoopInfo &LI, const Config &Cfg) {
  return TrustFinder(Copy, DT, LI, Cfg).run();
}
