#include "passes/tuning/ColdSaves.h"

#include "passes/access/Access.h"
#include "passes/access/Roots.h"
#include "passes/support/Debug.h"
#include "passes/support/Tags.h"
#include "passes/support/Target.h"
#include "passes/support/Thresholds.h"
#include "passes/tuning/ColdAddresses.h"
#include "passes/tuning/RegisterBudget.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;
using namespace cudasan;

CUDASAN_STATISTIC(NumSaves, "tuning", "Values saved around the slow path");
CUDASAN_STATISTIC(NumTooManySaves, "tuning",
                  "Functions that need too many saves");

namespace {
struct ColdBlock {
  Instruction *FirstCall = nullptr;
  uint64_t SavedBytes = 0;
  unsigned SavedPredicates = 0;
};
using ColdBlocks = MapVector<BasicBlock *, ColdBlock>;

struct LiveValue {
  Instruction *V;
  // If set, V is a pointer into Root, and is saved as an offset. The back end
  // then still knows its address space.
  Value *Root;
  // The cold blocks whose calls V outlives, each with whether V is still live
  // at the block's end.
  SmallVector<std::pair<BasicBlock *, bool>> Crossed;
};
} // namespace

static ColdBlocks findColdBlocks(Function &F) {
  ColdBlocks Cold;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&I);
        Call && Call->hasFnAttr(Attribute::Cold) &&
        Call->hasFnAttr(tag::Runtime) &&
        !isa<UnreachableInst>(I.getParent()->getTerminator()))
      Cold.insert({I.getParent(), {Call}});
  return Cold;
}

// Whether I becomes part of an addressing mode, or no instruction at all.
static bool costsNothing(const Instruction &I) {
  const auto *Offset = dyn_cast<GetElementPtrInst>(&I);
  return (Offset && Offset->hasAllConstantIndices()) ||
         isa<BitCastInst, PtrToIntInst, AddrSpaceCastInst>(I);
}

static void sinkFreeInstructions(Function &F) {
  for (BasicBlock *Block : post_order(&F))
    for (Instruction &I : make_early_inc_range(reverse(*Block))) {
      if (!costsNothing(I))
        continue;
      for (Use &U : make_early_inc_range(I.uses()))
        if (auto *User = cast<Instruction>(U.getUser());
            User->getParent() != Block && !isa<PHINode>(User)) {
          Instruction *Copy = I.clone();
          Copy->insertBefore(User->getIterator());
          U.set(Copy);
        }
      if (I.use_empty())
        I.eraseFromParent();
    }
}

// The values that follow from the parameters and the thread's number. ptxas can
// compute them afresh, and uses what it knows of their low bits to widen
// accesses.
static SmallPtrSet<const Value *, 32> findFixedValues(Function &F) {
  SmallPtrSet<const Value *, 32> Fixed;
  const auto IsFixed = [&Fixed](Value *V) {
    return isa<Constant, Argument>(V) || Fixed.contains(V);
  };
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
    for (Instruction &I : *Block) {
      const auto *Load = dyn_cast<LoadInst>(&I);
      const auto *Struct =
          Load ? dyn_cast<Argument>(rootOf(Load->getPointerOperand()))
               : nullptr;
      const bool IsPure =
          !I.mayReadOrWriteMemory() || (Struct && Struct->hasByValAttr());
      if (IsPure && !isa<PHINode>(I) && all_of(I.operand_values(), IsFixed))
        Fixed.insert(&I);
    }
  return Fixed;
}

// Whether I is a computed address in global memory. Such an address is saved
// even if it is fixed, because it is too wide to keep.
static bool isThreadsAddress(const Instruction &I) {
  const auto *Offset = dyn_cast<GetElementPtrInst>(&I);
  return Offset && !Offset->hasAllConstantIndices() &&
         Offset->getAddressSpace() <= NVPTXAS::ADDRESS_SPACE_GLOBAL;
}

// Whether an innermost loop with no barrier or warp operation has so many live
// values that ptxas has no room to work in.
static bool hasCrowdedLoop(Function &F, const ColdBlocks &Cold) {
  const DominatorTree DT(F);
  const LoopInfo LI(DT);
  const auto Waits = [](const BasicBlock *Block) {
    return any_of(*Block, [](const Instruction &I) {
      return isa<IntrinsicInst>(I) && cast<CallInst>(I).isConvergent();
    });
  };
  return any_of(Cold, [&](const auto &Entry) {
    const Loop *L = LI.getLoopFor(Entry.first);
    return L && L->isInnermost() &&
           Entry.second.SavedBytes >= threshold::CrowdedLoopBytes &&
           Entry.second.SavedPredicates <= threshold::MaxCrowdedPredicates &&
           none_of(L->blocks(), Waits);
  });
}

static BasicBlock *blockOfUse(const Use &U) {
  auto *User = cast<Instruction>(U.getUser());
  auto *Phi = dyn_cast<PHINode>(User);
  return Phi ? Phi->getIncomingBlock(U) : User->getParent();
}

static bool isAfterCall(const Use &U, const ColdBlock &Cold) {
  const auto *User = cast<Instruction>(U.getUser());
  return isa<PHINode>(User) || Cold.FirstCall->comesBefore(User);
}

static LiveValue findCrossings(Instruction &V, const ColdBlocks &Cold) {
  SmallSetVector<BasicBlock *, 16> LiveIn;
  SmallMapVector<BasicBlock *, bool, 4> Crossed;
  for (const Use &U : V.uses()) {
    BasicBlock *Block = blockOfUse(U);
    if (Block == V.getParent())
      continue;
    LiveIn.insert(Block);
    if (const auto *Found = Cold.find(Block);
        Found != Cold.end() && isAfterCall(U, Found->second))
      Crossed[Block] |= isa<PHINode>(U.getUser());
  }
  for (size_t Next = 0; Next < LiveIn.size(); ++Next)
    for (BasicBlock *Before : predecessors(LiveIn[Next]))
      if (Before != V.getParent()) {
        LiveIn.insert(Before);
        if (Cold.contains(Before))
          Crossed[Before] = true;
      }
  LiveValue Result = {&V, nullptr, {Crossed.begin(), Crossed.end()}};
  SmallVector<const Value *> Roots;
  if (!Crossed.empty() && V.getType() == PointerType::get(V.getContext(), 0))
    Roots = rootsOf(&V, /*MaxSteps=*/32);
  if (Roots.size() == 1 && isa<Argument, AllocaInst, GlobalVariable>(Roots[0]))
    Result.Root = const_cast<Value *>(Roots[0]);
  return Result;
}

static Value *emitReload(IRBuilderBase &B, const LiveValue &Live, Value *Slot) {
  Value *Loaded = B.CreateLoad(Live.Root ? B.getInt64Ty() : Live.V->getType(),
                               Slot, /*isVolatile=*/true);
  return Live.Root ? B.CreatePtrAdd(
                         B.CreateAddrSpaceCast(Live.Root, B.getPtrTy()), Loaded)
                   : Loaded;
}

static void save(const LiveValue &Live, ColdBlocks &Cold, AllocaInst &Area) {
  Instruction &V = *Live.V;
  const DataLayout &DL = V.getDataLayout();
  SSAUpdater Updater;
  Updater.Initialize(V.getType(), V.getName());
  Updater.AddAvailableValue(V.getParent(), &V);
  SmallDenseMap<BasicBlock *, Value *> Slots;
  for (const auto &[Block, IsLiveOut] : Live.Crossed) {
    ColdBlock &Own = Cold[Block];
    IRBuilder<> B(Own.FirstCall);
    Value *Saved =
        Live.Root ? B.CreateSub(emitAddress(B, &V), emitAddress(B, Live.Root))
                  : &V;
    Own.SavedBytes =
        alignTo(Own.SavedBytes, DL.getABITypeAlign(Saved->getType()));
    Value *Slot = B.CreatePtrAdd(&Area, B.getInt64(Own.SavedBytes));
    Own.SavedPredicates += V.getType()->isIntegerTy(1);
    Own.SavedBytes += DL.getTypeAllocSize(Saved->getType());
    B.CreateStore(Saved, Slot, /*isVolatile=*/true);
    Slots[Block] = Slot;
    B.SetInsertPoint(Block->getTerminator());
    if (IsLiveOut)
      Updater.AddAvailableValue(Block, emitReload(B, Live, Slot));
  }
  for (Use *U : to_vector(make_pointer_range(V.uses()))) {
    auto *User = cast<Instruction>(U->getUser());
    BasicBlock *Block = blockOfUse(*U);
    if (Block == V.getParent())
      continue;
    if (Value *Slot = Slots.lookup(Block);
        Slot && !isa<PHINode>(User) && isAfterCall(*U, Cold[Block])) {
      IRBuilder<> B(User);
      U->set(emitReload(B, Live, Slot));
    } else {
      Updater.RewriteUse(*U);
    }
  }
}

static void saveInFunction(Function &F) {
  ColdBlocks Cold = findColdBlocks(F);
  if (Cold.empty())
    return;
  sinkFreeInstructions(F);
  const SmallPtrSet<const Value *, 32> Fixed = findFixedValues(F);
  recomputeColdAddresses(F, to_vector(Cold.keys()), Fixed);
  SmallVector<LiveValue, 0> Values;
  size_t Saves = 0;
  for (Instruction &I : instructions(F))
    if (!I.use_empty() && !isa<AllocaInst>(I) &&
        (!Fixed.contains(&I) || isThreadsAddress(I)))
      if (LiveValue Live = findCrossings(I, Cold); !Live.Crossed.empty()) {
        Saves += Live.Crossed.size();
        Values.push_back(std::move(Live));
      }
  NumTooManySaves += Saves > threshold::MaxSaves;
  if (Values.empty() || Saves > threshold::MaxSaves)
    return;

  NumSaves += Saves;
  IRBuilder<> B(&*F.getEntryBlock().begin());
  AllocaInst *Area = B.CreateAlloca(B.getInt8Ty(), nullptr, "cudasan.saved");
  uint64_t Size = 0;
  for (const LiveValue &Live : Values) {
    Area->setAlignment(
        std::max({Area->getAlign(), Align(8),
                  F.getDataLayout().getABITypeAlign(Live.V->getType())}));
    save(Live, Cold, *Area);
  }
  for (const ColdBlock &Each : Cold.values())
    Size = std::max(Size, Each.SavedBytes);
  Area->setAllocatedType(ArrayType::get(B.getInt8Ty(), Size));
  if (hasCrowdedLoop(F, Cold))
    grantSpareRegisters(F);
}

void cudasan::saveAroundColdCalls(Module &M) {
  for (Function &F : M)
    if (!F.hasOptNone() && !F.hasFnAttribute(tag::Runtime))
      saveInFunction(F);
}
