#include "passes/bounds/Scopes.h"

#include "passes/access/Access.h"
#include "passes/access/AccessMarkers.h"
#include "passes/access/PointerDifferences.h"
#include "passes/access/Roots.h"
#include "passes/support/SourceLines.h"
#include "passes/support/Tags.h"
#include "passes/support/Target.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/StackLifetime.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;
using namespace cudasan;

using OutgoingMap = DenseMap<Use *, OutgoingPointer *>;

static bool startsLifetime(const LifetimeIntrinsic &Marker) {
  return Marker.getIntrinsicID() == Intrinsic::lifetime_start;
}

// The locals that have a lifetime which ends before the function does.
static SmallVector<AllocaInst *> scopedLocals(Function &F) {
  SmallSetVector<AllocaInst *, 8> Ended;
  SmallPtrSet<Value *, 8> Started;
  for (BasicBlock &Block : F) {
    bool IsLeaving = true;
    for (Instruction &I : reverse(Block)) {
      auto *Marker = dyn_cast<LifetimeIntrinsic>(&I);
      IsLeaving &= Marker || isa<ReturnInst>(I);
      auto *Local =
          Marker ? dyn_cast<AllocaInst>(Marker->getArgOperand(0)) : nullptr;
      if (Local && startsLifetime(*Marker))
        Started.insert(Local);
      else if (Local && !IsLeaving && Local->isStaticAlloca())
        Ended.insert(Local);
    }
  }
  Ended.remove_if([&](AllocaInst *Local) { return !Started.contains(Local); });
  return SmallVector<AllocaInst *>(Ended.getArrayRef());
}

static bool mayHoldPointer(const Value &V) {
  return V.getType()->isPointerTy() || V.getType()->isStructTy();
}

static bool passesPointerOn(const User &U) {
  return isa<GetElementPtrInst, AddrSpaceCastInst, PHINode, SelectInst>(U) &&
         U.getType()->isPointerTy() && !hasRebasingOffset(U);
}

namespace {
// The pointers that may be derived from one local.
struct Derived {
  Derived(AllocaInst &Local, bool FollowsCalls) {
    Pointers.insert(&Local);
    for (size_t Next = 0; Next < Pointers.size(); ++Next)
      for (Use &U : Pointers[Next]->uses()) {
        User *Consumer = U.getUser();
        if (passesPointerOn(*Consumer)) {
          Pointers.insert(Consumer);
          continue;
        }
        Uses.push_back(&U);
        if (FollowsCalls && mayHoldPointer(*Consumer) &&
            isa<CallInst, ExtractValueInst>(Consumer)) {
          Pointers.insert(Consumer);
          HasCallResults = true;
        }
      }
  }

  SmallSetVector<Value *, 8> Pointers;
  SmallVector<Use *> Uses;
  bool HasCallResults = false;
};

struct Suspect {
  Access What;
  AllocaInst *Local;
  Address Where;
  WeakTrackingVH IsExpired;
};

// Emits the run-time tests for one local. A pointer's state is 0 if it points
// elsewhere, 1 if it is the local's, and -1 if it has outlived the local.
class LocalScope {
public:
  LocalScope(AllocaInst &Local, const StackLifetime &Lifetimes,
             ScopeStage Stage)
      : Local(Local), Lifetimes(Lifetimes), Stage(Stage),
        From(Local, Stage == ScopeStage::Final) {}

  void findSuspects(SmallVectorImpl<Suspect> &Suspects);
  void findOutgoing(const OutgoingMap &Outgoing);

  // A variable, still to be promoted, that says whether the local is dead.
  AllocaInst *DeadFlag = nullptr;

private:
  bool mayBeDeadAt(const Instruction &I) const {
    return Lifetimes.isReachable(&I) && !Lifetimes.isAliveAfter(&Local, &I);
  }
  SmallSetVector<Value *, 8> carriedOverPointers() const;
  Value *emitIsDead(IRBuilderBase &B);
  Value *emitStateAt(Value *Pointer, Instruction &Point);
  Value *stateOf(Value *Pointer);
  Suspect emitSuspect(const Access &A);

  AllocaInst &Local;
  const StackLifetime &Lifetimes;
  const ScopeStage Stage;
  const Derived From;
  DenseMap<Value *, Value *> States;
};
} // namespace

Value *LocalScope::emitIsDead(IRBuilderBase &B) {
  if (!DeadFlag) {
    IRBuilder<> Setter(&*Local.getFunction()->getEntryBlock().begin());
    DeadFlag = Setter.CreateAlloca(B.getInt1Ty());
    Setter.CreateStore(B.getTrue(), DeadFlag);
    for (User *U : Local.users())
      if (auto *Marker = dyn_cast<LifetimeIntrinsic>(U)) {
        Setter.SetInsertPoint(Marker);
        Setter.CreateStore(B.getInt1(!startsLifetime(*Marker)), DeadFlag);
      }
  }
  return B.CreateLoad(B.getInt1Ty(), DeadFlag);
}

Value *LocalScope::emitStateAt(Value *Pointer, Instruction &Point) {
  Value *State = stateOf(Pointer);
  if (!From.Pointers.contains(Pointer) || !mayBeDeadAt(Point))
    return State;
  IRBuilder<> B(&Point);
  return B.CreateSelect(emitIsDead(B),
                        B.CreateSExt(B.CreateIsNotNull(State), B.getInt8Ty()),
                        State);
}

Value *LocalScope::stateOf(Value *Pointer) {
  IRBuilder<> B(Local.getContext());
  if (!From.Pointers.contains(Pointer))
    return B.getInt8(0);
  while (isa<GetElementPtrInst, AddrSpaceCastInst>(Pointer))
    Pointer = cast<User>(Pointer)->getOperand(0);
  if (Pointer == &Local)
    return B.getInt8(1);
  if (Value *Known = States.lookup(Pointer))
    return Known;
  B.SetInsertPoint(cast<Instruction>(Pointer));
  if (auto *Select = dyn_cast<SelectInst>(Pointer)) {
    Value *IfTrue = stateOf(Select->getTrueValue());
    Value *IfFalse = stateOf(Select->getFalseValue());
    return States[Select] =
               B.CreateSelect(Select->getCondition(), IfTrue, IfFalse);
  }
  auto *Phi = cast<PHINode>(Pointer);
  PHINode *State = B.CreatePHI(B.getInt8Ty(), Phi->getNumIncomingValues());
  States[Phi] = State;
  SmallDenseMap<BasicBlock *, Value *> ByBlock;
  for (auto [Incoming, Block] : zip(Phi->incoming_values(), Phi->blocks())) {
    Value *&Theirs = ByBlock[Block];
    if (!Theirs)
      Theirs = Stage == ScopeStage::Unoptimized
                   ? emitStateAt(Incoming, *Block->getTerminator())
                   : stateOf(Incoming);
    State->addIncoming(Theirs, Block);
  }
  return State;
}

// The pointers that may come from an earlier lifetime of the local, such as the
// previous iteration of a loop.
SmallSetVector<Value *, 8> LocalScope::carriedOverPointers() const {
  SmallSetVector<Value *, 8> Carried;
  if (Stage != ScopeStage::Unoptimized)
    return Carried;
  for (Value *Pointer : From.Pointers)
    if (auto *Phi = dyn_cast<PHINode>(Pointer))
      for (auto [Incoming, Block] : zip(Phi->incoming_values(), Phi->blocks()))
        if (From.Pointers.contains(Incoming) &&
            mayBeDeadAt(*Block->getTerminator()))
          Carried.insert(Phi);
  for (size_t Next = 0; Next < Carried.size(); ++Next)
    for (User *U : Carried[Next]->users())
      if (passesPointerOn(*U))
        Carried.insert(U);
  return Carried;
}

Suspect LocalScope::emitSuspect(const Access &A) {
  IRBuilder<> B(A.Inst);
  if (!From.HasCallResults)
    return {A, &Local, Address::of(A.Pointer, Local.getDataLayout()),
            B.CreateIsNeg(emitStateAt(A.Pointer, *A.Inst))};
  // Only the address tells whether a call's result points into the local. The
  // local has escaped, so no other local shares its stack slot.
  Value *Offset =
      B.CreateSub(emitAddress(B, A.Pointer), emitAddress(B, &Local));
  Value *IsInside = B.CreateICmpULT(Offset, B.getInt64(allocatedSize(Local)));
  return {A,
          &Local,
          {nullptr, {{Offset, 1}}, 0},
          B.CreateAnd(IsInside, emitIsDead(B))};
}

void LocalScope::findSuspects(SmallVectorImpl<Suspect> &Suspects) {
  const SmallSetVector<Value *, 8> Carried = carriedOverPointers();
  for (const Use *U : From.Uses) {
    auto *I = cast<Instruction>(U->getUser());
    if (isa<LifetimeIntrinsic>(I) || I->getMetadata(tag::Scoped) ||
        !Lifetimes.isReachable(I) ||
        (!mayBeDeadAt(*I) && !Carried.contains(U->get())))
      continue;
    for (const Access &A : accessesOf(*I))
      if (A.Pointer == U->get() && A.constantSize() != 0)
        Suspects.push_back(emitSuspect(A));
  }
}

void LocalScope::findOutgoing(const OutgoingMap &Outgoing) {
  for (Use *U : From.Uses) {
    OutgoingPointer *Out = Outgoing.lookup(U);
    auto *Call = dyn_cast<CallInst>(U->getUser());
    // A call that only computes an address may have been hoisted above the
    // lifetime in which its result is used.
    if (!Out || !Call || !mayBeDeadAt(*Call) ||
        (mayHoldPointer(*Call) && !Call->getFunction()->hasOptNone()))
      continue;
    IRBuilder<> B(Call);
    Out->ExpiredLocals.push_back({&Local, emitIsDead(B)});
  }
}

static void insertFailure(const Suspect &S) {
  Instruction *I = S.What.Inst;
  IRBuilder<> B(I);
  Value *IsExpired = S.IsExpired;
  if (!S.What.constantSize())
    IsExpired = B.CreateAnd(IsExpired, B.CreateIsNotNull(S.What.Size));
  if (S.What.IsActive)
    IsExpired = B.CreateLogicalAnd(S.What.IsActive, IsExpired);
  const DebugLoc Line = bestLocation(*I);
  B.SetInsertPoint(SplitBlockAndInsertIfThen(IsExpired, I, false));
  B.SetCurrentDebugLocation(Line);
  insertAccessMarker(B, S.Where, S.What.constantSize().value_or(1), S.What.Type,
                     {nullptr, abi::ObjectKind::Local, -allocatedSize(*S.Local),
                      S.Local->getName()});
  I->setMetadata(tag::Scoped, MDNode::get(I->getContext(), {}));
}

// A load from a dead local is undefined, and a branch on its value would let
// the optimizer delete the whole path, marker and all.
static void freezeResult(LoadInst &Load) {
  Load.dropUBImplyingAttrsAndMetadata(
      {Load.getContext().getMDKindID(tag::Scoped)});
  auto *Frozen = new FreezeInst(&Load, "", std::next(Load.getIterator()));
  Load.replaceUsesWithIf(Frozen,
                         [Frozen](Use &U) { return U.getUser() != Frozen; });
}

static bool markScopes(Function &F, ScopeStage Stage,
                       const OutgoingMap &Outgoing) {
  const SmallVector<AllocaInst *> Locals = scopedLocals(F);
  if (Locals.empty())
    return false;
  StackLifetime Lifetimes(F, Locals, StackLifetime::LivenessType::Must);
  Lifetimes.run();
  SmallVector<Suspect, 0> Suspects;
  SmallVector<AllocaInst *> Flags;
  for (AllocaInst *Local : Locals) {
    if (allocatedSize(*Local) == 0)
      continue;
    LocalScope Scope(*Local, Lifetimes, Stage);
    Scope.findSuspects(Suspects);
    Scope.findOutgoing(Outgoing);
    if (Scope.DeadFlag)
      Flags.push_back(Scope.DeadFlag);
  }
  if (Flags.empty())
    return false;
  DominatorTree DT(F);
  PromoteMemToReg(Flags, DT);
  for_each(Suspects, insertFailure);
  if (Stage != ScopeStage::Final)
    for (const Suspect &S : Suspects)
      if (auto *Load = dyn_cast<LoadInst>(S.What.Inst))
        freezeResult(*Load);
  return true;
}

bool cudasan::markExpiredAccesses(Function &F, ScopeStage Stage) {
  return !isFromLibdevice(F) && markScopes(F, Stage, OutgoingMap());
}

static bool isStored(AllocaInst &Local) {
  return any_of(Derived(Local, false).Uses, [](const Use *U) {
    return isa<StoreInst>(U->getUser()) &&
           U->getOperandNo() != StoreInst::getPointerOperandIndex();
  });
}

bool cudasan::exposeExpiredAccesses(Function &F, ScopeStage Stage,
                                    FunctionAnalysisManager &FAM) {
  constexpr unsigned MaxIndirections = 4;
  bool Changed = markExpiredAccesses(F, Stage);
  if (isFromLibdevice(F) || F.hasOptNone())
    return Changed;
  size_t StoredBefore = SIZE_MAX;
  for (unsigned Round = 0; Round < MaxIndirections; ++Round) {
    SmallVector<AllocaInst *> Stored = scopedLocals(F);
    erase_if(Stored, [](AllocaInst *Local) { return !isStored(*Local); });
    if (Stored.empty() || Stored.size() >= StoredBefore)
      break;
    StoredBefore = Stored.size();
    // SROA is to promote the locals that hold pointers, but not the locals that
    // those point to. It leaves alone what a ptrtoint uses.
    SmallVector<Instruction *> Pins;
    for (AllocaInst *Local : Stored)
      Pins.push_back(new PtrToIntInst(Local, Type::getInt64Ty(F.getContext()),
                                      "", std::next(Local->getIterator())));
    FAM.invalidate(F, PreservedAnalyses::none());
    SROAPass(SROAOptions::PreserveCFG).run(F, FAM);
    for (Instruction *Pin : Pins)
      Pin->eraseFromParent();
    updateAccessMarkers(F);
    markExpiredAccesses(F, Stage);
    Changed = true;
  }
  return Changed;
}

// The returned pointer may have come back from a callee, so it may point to any
// escaping local.
static void expireAtReturn(Function &F, OutgoingPointer &Out) {
  SmallVector<Value *> Locals = escapingLocals(F);
  if (auto *Root = dyn_cast<AllocaInst>(rootOf(*Out.Pointer));
      Root && !Root->isStaticAlloca())
    Locals.push_back(Root);
  for (Value *Local : Locals)
    if (const auto Object = StaticObject::of(Local);
        Object && Object->Size != 0)
      Out.ExpiredLocals.push_back(
          {Local, ConstantInt::getTrue(F.getContext())});
}

void cudasan::finishScopes(Function &F, FunctionBoundary &Boundary) {
  OutgoingMap Arguments;
  for (OutgoingPointer &Out : Boundary.Outgoing)
    if (isa<CallInst>(Out.Pointer->getUser()))
      Arguments[Out.Pointer] = &Out;
    else
      expireAtReturn(F, Out);
  markScopes(F, ScopeStage::Final, Arguments);
}

Value *cudasan::emitOutgoingEnd(IRBuilderBase &B, const OutgoingPointer &Out,
                                const Bounds &Limits) {
  if (Out.ExpiredLocals.empty())
    return Limits.end();
  Value *IsExpired = B.getFalse();
  for (const auto &[Local, IsDead] : Out.ExpiredLocals)
    IsExpired = B.CreateOr(
        B.CreateAnd(B.CreateICmpEQ(Limits.begin(), emitAddress(B, Local)),
                    IsDead),
        IsExpired);
  // Bounds that were looked up are a guess, and a rebased pointer may have
  // moved to another object.
  Value *IsCertain =
      B.CreateICmpEQ(B.CreateAnd(Limits.origin(), ~abi::OriginAddressMask),
                     B.getInt64(abi::OriginIsObject));
  return B.CreateSelect(
      B.CreateAnd({IsExpired, IsCertain, B.CreateIsNotNeg(Limits.end())}),
      B.CreateNeg(Limits.end()), Limits.end());
}
