#include "passes/bounds/Provenance.h"

#include "passes/access/Roots.h"
#include "passes/support/Target.h"
#include "runtime/abi/Device.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Operator.h"

using namespace llvm;
using namespace cudasan;

Provenance::Provenance(Function &F, const FunctionBoundary &Boundary,
                       const RuntimeCalls &Calls, DescriptorTable &Descriptors,
                       direct::DirectCopy *Direct)
    : F(F), Calls(Calls), Descriptors(Descriptors), Direct(Direct),
      Known(Boundary.Received) {}

RootTrace Provenance::traceOf(Value *Base) {
  const auto [Entry, IsNew] = Traces.try_emplace(Base);
  if (IsNew)
    Entry->second = traceRoots(Base);
  return Entry->second;
}

bool Provenance::isRebased(Value *Pointer) {
  bool IsRebased = false;
  Value *Base = stripOffsets(Pointer, IsRebased);
  return IsRebased || traceOf(Base).IsRebased;
}

Bounds Provenance::boundsOf(Value *Pointer) {
  bool IsRebased = false;
  Value *Base = stripOffsets(Pointer, IsRebased);
  if (Value *Root = traceOf(Base).OnlyRoot)
    Base = Root;
  if (auto Found = Known.find(Base); Found != Known.end())
    return Found->second;
  if (auto *Phi = dyn_cast<PHINode>(Base))
    return boundsOfPhi(*Phi);
  if (refreshedPointer(*Base))
    return boundsOfRefresh(*cast<Instruction>(Base));
  auto *Select = dyn_cast<SelectInst>(Base);
  const Bounds Result = Select ? boundsOfSelect(*Select) : boundsOfRoot(Base);
  return Known[Base] = Result;
}

Bounds Provenance::boundsOfRefresh(Instruction &Refresh) {
  const Bounds Earlier = boundsOf(refreshedPointer(Refresh));
  // The recursion may have come round a loop and made these bounds already.
  if (auto Found = Known.find(&Refresh); Found != Known.end())
    return Found->second;
  IRBuilder<> B(&Refresh);
  auto *PairType = FixedVectorType::get(B.getInt64Ty(), 2);
  Value *Pair = B.CreateInsertElement(
      B.CreateInsertElement(PairType, Earlier.begin(), uint64_t(0)),
      Earlier.end(), 1);
  CallInst *Refreshed =
      B.CreateCall(F.getParent()->getOrInsertFunction(abi::RenewBoundsName,
                                                      PairType, PairType),
                   Pair);
  Refreshed->setOnlyReadsMemory();
  Refreshed->setDoesNotThrow();
  Refreshed->addFnAttr(Attribute::WillReturn);
  return Known[&Refresh] = {{B.CreateExtractElement(Refreshed, uint64_t(0)),
                             B.CreateExtractElement(Refreshed, 1),
                             Earlier.origin()}};
}

Bounds Provenance::boundsOfPhi(PHINode &Phi) {
  IRBuilder<> B(&Phi);
  Bounds Result;
  for (WeakTrackingVH &Word : Result.Words)
    Word = B.CreatePHI(B.getInt64Ty(), Phi.getNumIncomingValues());
  Known[&Phi] = Result;
  for (const Use &Incoming : Phi.incoming_values()) {
    const Bounds Theirs = boundsOf(Incoming);
    for (auto [Word, Value] : zip(Result.Words, Theirs.Words))
      cast<PHINode>(Word)->addIncoming(Value, Phi.getIncomingBlock(Incoming));
  }
  // A pointer that only steps through a loop keeps its bounds.
  for (const WeakTrackingVH &Word : Result.Words) {
    auto *Merge = cast<PHINode>(Word);
    if (Value *Same = Merge->hasConstantValue()) {
      Merge->replaceAllUsesWith(Same);
      Merge->eraseFromParent();
    }
  }
  return Result;
}

Bounds Provenance::boundsOfSelect(SelectInst &Select) {
  const Bounds IfTrue = boundsOf(Select.getTrueValue());
  const Bounds IfFalse = boundsOf(Select.getFalseValue());
  IRBuilder<> B(&Select);
  Bounds Result;
  for (auto [Word, True, False] :
       zip(Result.Words, IfTrue.Words, IfFalse.Words))
    Word = B.CreateSelect(Select.getCondition(), True, False);
  return Result;
}

Constant *Provenance::originOf(const StaticObject &Object, bool HasAddress) {
  IRBuilder<> B(F.getContext());
  return ConstantExpr::getAdd(
      ConstantExpr::getPtrToInt(Descriptors.object(Object, HasAddress),
                                B.getInt64Ty()),
      B.getInt64(abi::OriginIsObject));
}

// A kernel's arguments come from the host, which has no shared or local memory.
static bool comesFromHost(Value *Root) {
  bool IsRebased = false;
  if (auto *Load = dyn_cast<LoadInst>(Root))
    return asLaunchStruct(stripOffsets(Load->getPointerOperand(), IsRebased));
  const auto *Parameter = dyn_cast<Argument>(Root);
  return Parameter && isKernel(*Parameter->getParent());
}

Bounds Provenance::boundsOfRoot(Value *Root) {
  BasicBlock::iterator Where = afterAllocas(F);
  if (auto *I = dyn_cast<Instruction>(Root))
    if (auto *Local = dyn_cast<AllocaInst>(I);
        !Local || !Local->isStaticAlloca())
      Where = std::next(I->getIterator());
  IRBuilder<> B(Where->getParent(), Where);

  if (isa<ConstantPointerNull, UndefValue>(Root))
    return {{B.getInt64(0), B.getInt64(0), B.getInt64(0)}};
  Value *Begin = emitAddress(B, Root);
  if (const std::optional<StaticObject> Object = StaticObject::of(Root))
    return {{Begin, B.CreateAdd(Begin, Object->emitSize(B)),
             originOf(*Object, true)}};

  if (const auto Given = Direct ? Direct->emitBounds(B, *Root) : std::nullopt)
    return {{Given->first, Given->second,
             B.CreateAnd(Begin, abi::OriginAddressMask)}};
  LooksUpArbitraryPointers |= !comesFromHost(Root);
  Value *Pair = B.CreateCall(Calls.FindBounds, Begin);
  return {{B.CreateExtractElement(Pair, uint64_t(0)),
           B.CreateExtractElement(Pair, 1),
           B.CreateAnd(Begin, abi::OriginAddressMask)}};
}

Value *cudasan::emitOrigin(IRBuilderBase &B, Value *Origin, bool IsRebased) {
  // An origin is its root's address with a mask. Masking again here saves
  // holding the result in registers.
  if (auto *Masked = dyn_cast<BinaryOperator>(Origin))
    Origin = B.Insert(Masked->clone());
  return IsRebased ? B.CreateOr(Origin, abi::OriginIsRebased) : Origin;
}

// The latest point that precedes all uses of the bounds, but is in no loop that
// the root is not in. Null if nothing uses them.
static Instruction *firstNeed(CallInst &LookUp, const DominatorTree &DT,
                              const LoopInfo &LI) {
  Instruction *Point = nullptr;
  for (User *Word : LookUp.users())
    for (Use &U : Word->uses()) {
      auto *Consumer = cast<Instruction>(U.getUser());
      if (auto *Phi = dyn_cast<PHINode>(Consumer))
        Consumer = Phi->getIncomingBlock(U)->getTerminator();
      Point = Point ? DT.findNearestCommonDominator(Point, Consumer) : Consumer;
    }
  while (Point) {
    const Loop *L = LI.getLoopFor(Point->getParent());
    if (!L || L->contains(&LookUp))
      break;
    Point = DT[L->getHeader()]->getIDom()->getBlock()->getTerminator();
  }
  return Point;
}

// Starts the table walk beside the block's previous one if the root is known by
// then. The branch in each refinement would make the walks wait for each other.
static void overlapWithEarlierWalk(CallInst &LookUp, Instruction *&Earliest,
                                   const DominatorTree &DT) {
  if (Earliest && DT.dominates(LookUp.getArgOperand(0), Earliest))
    LookUp.moveBefore(Earliest->getIterator());
  else
    Earliest = &LookUp;
}

void Provenance::placeLookUps(
    const DominatorTree &DT, const LoopInfo &LI,
    function_ref<Value *(IRBuilderBase &)> EmitContext) {
  const auto AsLookUp = [this](Instruction &I) {
    auto *Call = dyn_cast<CallInst>(&I);
    FunctionCallee Find = Calls.FindBounds;
    return Call && Call->getCalledOperand() == Find.getCallee() ? Call
                                                                : nullptr;
  };
  SmallVector<CallInst *> LookUps;
  for (Instruction &I : instructions(F))
    if (CallInst *LookUp = AsLookUp(I))
      LookUps.push_back(LookUp);

  for (CallInst *LookUp : LookUps) {
    Instruction *Point = firstNeed(*LookUp, DT, LI);
    if (!Point)
      continue;
    const SmallVector<User *> Words(LookUp->users());
    LookUp->moveBefore(Point->getIterator());
    IRBuilder<> B(Point);
    Value *Refined = B.CreateCall(
        Calls.RefineBounds, {LookUp->getArgOperand(0), LookUp, EmitContext(B)});
    for (User *Word : Words) {
      cast<Instruction>(Word)->moveBefore(Point->getIterator());
      Word->replaceUsesOfWith(LookUp, Refined);
    }
  }

  for (BasicBlock &Block : F) {
    Instruction *Earliest = nullptr;
    for (Instruction &I : make_early_inc_range(Block))
      if (CallInst *LookUp = AsLookUp(I))
        overlapWithEarlierWalk(*LookUp, Earliest, DT);
  }
}
