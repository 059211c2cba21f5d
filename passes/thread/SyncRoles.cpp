#include "passes/thread/SyncRoles.h"

#include "passes/access/Access.h"
#include "passes/access/Roots.h"
#include "passes/ptx/SyncEffects.h"
#include "passes/support/CallGraph.h"
#include "passes/support/Config.h"
#include "passes/support/Debug.h"
#include "passes/support/Tags.h"
#include "passes/support/Target.h"
#include "passes/thread/Idioms.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace cudasan;
using namespace cudasan::thread;

SyncRole thread::syncRoleOf(const Instruction &I) {
  SyncRole R;
  if (const MDNode *Mark = I.getMetadata(tag::SyncRole)) {
    const StringRef Bytes = cast<MDString>(Mark->getOperand(0))->getString();
    CUDASAN_ASSERT(Bytes.size() == sizeof R, "a role has the wrong size");
    std::memcpy(&R, Bytes.data(), sizeof R);
  }
  return R;
}

static void setRole(Instruction &I, SyncRole R) {
  const StringRef Bytes(reinterpret_cast<const char *>(&R), sizeof R);
  LLVMContext &Context = I.getContext();
  I.setMetadata(tag::SyncRole,
                Bytes.find_first_not_of('\0') == StringRef::npos
                    ? nullptr
                    : MDNode::get(Context, MDString::get(Context, Bytes)));
}

namespace {
// Where a value that was read goes.
struct Uses {
  SmallVector<const BasicBlock *> Branches;
  // The value goes where it cannot be followed, and might be tested there.
  bool Escapes = false;
};

class RoleAssigner {
public:
  RoleAssigner(Module &M, const CallBoundaries &Boundaries, const Config &Cfg);
  void assign(Function &F);

private:
  SyncRole roleOfCall(const CallInst &Call) const;
  SyncRole roleOfAccess(Instruction &I, const ptx::SyncEffects &Op,
                        const LoopInfo &LI);

  SmallPtrSet<const Instruction *, 32> FollowedCalls;
  // The functions that may run in a kernel that has a fence or an acquire.
  SmallPtrSet<const Function *, 16> Fenced;
  bool PointersMaySynchronize;
};
} // namespace

static bool mayStoreToLocal(const StoreInst &Store) {
  const Value *Object = rootOf(Store.getPointerOperand());
  return isa<AllocaInst>(Object) ||
         (isa<Argument>(Object) && !isKernel(*Store.getFunction()));
}

static Uses findUses(const Instruction &Read) {
  Uses Found;
  SmallSetVector<const Value *, 16> Reached;
  Reached.insert(&Read);
  for (size_t Next = 0; Next < Reached.size(); ++Next)
    for (const User *U : Reached[Next]->users()) {
      const auto *I = cast<Instruction>(U);
      if (const auto *Store = dyn_cast<StoreInst>(I))
        Found.Escapes |= Store->getValueOperand() == Reached[Next] &&
                         mayStoreToLocal(*Store);
      else if (isa<BranchInst, SwitchInst>(I))
        Found.Branches.push_back(I->getParent());
      else if (isa<ReturnInst>(I))
        Found.Escapes = true;
      else if (!isa<LoadInst>(I))
        Reached.insert(I);
    }
  return Found;
}

// Whether the thread may wait in a loop for what it reads to change.
static bool mayPoll(const Instruction &Read, const Access &A, const Uses &Found,
                    const LoopInfo &LI) {
  for (const Loop *L = LI.getLoopFor(Read.getParent()); L;
       L = L->getParentLoop()) {
    // A loop with a barrier in it is no spin loop: within a block, the barrier
    // passes the word on.
    if (any_of(L->blocks(),
               [](const BasicBlock *Block) {
                 return any_of(*Block, [](const Instruction &I) {
                   return isa<IntrinsicInst>(I) && ptx::syncEffectsOf(I).Block;
                 });
               }) &&
        A.Type == abi::AccessType::Read)
      return false;
    if (any_of(Found.Branches, [&](const BasicBlock *Block) {
          return L->contains(Block) &&
                 (L->isLoopExiting(Block) || A.Type == abi::AccessType::Write ||
                  L->isLoopInvariant(A.Pointer->stripPointerCasts()));
        }))
      return true;
  }
  return false;
}

static bool isInGridBarrier(const Instruction &I) {
  for (const DILocation *Where = I.getDebugLoc(); Where;
       Where = Where->getInlinedAt())
    if (Where->getScope()->getSubprogram()->getName().starts_with(
            "sync_grids_"))
      return true;
  return false;
}

bool thread::isPrivate(const Access &A) {
  const Value *Object = rootOf(A.Pointer);
  const auto *Variable = dyn_cast<GlobalVariable>(Object);
  return isThreadLocal(*Object) ||
         (Variable &&
          (Variable->isConstant() ||
           Variable->getAddressSpace() == NVPTXAS::ADDRESS_SPACE_CONST));
}

static bool synchronizes(const Instruction &I) {
  const ptx::SyncEffects Op = ptx::syncEffectsOf(I);
  return Op.Block || Op.Lanes || Op.IsCollective || Op.mayBeFlag() ||
         Op.Releases || Op.Acquires || Op.Arrives || Op.Departs ||
         Op.CommitsCopies || Op.AwaitsCopies || Op.CommitsWork ||
         Op.AwaitsWork || Op.Exits || Op.IsOpaque;
}

RoleAssigner::RoleAssigner(Module &M, const CallBoundaries &Boundaries,
                           const Config &Cfg)
    : PointersMaySynchronize(Cfg.HasRelocatableCode) {
  for (const auto &[F, Boundary] : Boundaries)
    FollowedCalls.insert_range(Boundary.Calls);
  for (Function &F : M)
    if (!isKernel(F) && F.hasAddressTaken(nullptr, false, true,
                                          /*IngoreLLVMUsed=*/true))
      PointersMaySynchronize |= anyIn(reachedFrom(F), synchronizes);

  const auto Fences = [](const Instruction &I) {
    const auto *Call = dyn_cast<CallInst>(&I);
    // Another file may have the fence.
    const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
    const ptx::SyncEffects Op = ptx::syncEffectsOf(I);
    return ((Op.Acquires || Op.HasAcquireOrder || Op.HasReleaseOrder) &&
            !isInGridBarrier(I)) ||
           (Callee && Callee->isDeclaration() && !Callee->isIntrinsic() &&
            !isProvidedByCuda(Callee->getName()));
  };
  for (Function &F : M)
    if (isKernel(F) || (Cfg.HasRelocatableCode && !F.hasLocalLinkage()))
      if (const SmallVector<Function *> All = reachedFrom(F);
          !isKernel(F) || anyIn(All, Fences))
        Fenced.insert_range(All);
}

SyncRole RoleAssigner::roleOfCall(const CallInst &Call) const {
  SyncRole R;
  const Function *Callee = Call.getCalledFunction();
  if (FollowedCalls.contains(&Call))
    return R;
  if (!Callee)
    R.IsOpaque = PointersMaySynchronize;
  else if (!Callee->isDeclaration())
    R.IsOpaque = anyIn(reachedFrom(*Call.getCalledFunction()), synchronizes);
  else
    R.IsOpaque = !isProvidedByCuda(Callee->getName());
  // The heap hands memory from one thread to another.
  const StringRef Name = Callee ? Callee->getName() : "";
  R.Releases = R.IsOpaque || Name == "free";
  R.Acquires = R.IsOpaque || Name.contains("malloc");
  R.IsLoose = R.Releases || R.Acquires;
  return R;
}

// Whether I only reads what no other block can change. cuda::barrier's loop has
// such a read, for a barrier that turns out not to be an mbarrier.
static bool readsBeside(Instruction &I, const Value *Mbarrier) {
  const SmallVector<Access, 2> Accesses = accessesOf(I);
  if (Accesses.size() != 1 || Accesses[0].Type != abi::AccessType::Read)
    return false;
  return hasOnlySharedRoots(Accesses[0].Pointer) ||
         (Mbarrier && rootOf(Accesses[0].Pointer) == rootOf(Mbarrier));
}

static bool isSpinLoop(const Loop *L, Instruction &Wait) {
  const SmallVector<Access, 2> Awaited = accessesOf(Wait);
  const Value *Mbarrier = Awaited.empty() ? nullptr : Awaited[0].Pointer;
  const auto DoesMore = [Mbarrier](Instruction &I) {
    const auto *Call = dyn_cast<CallInst>(&I);
    return !ptx::syncEffectsOf(I).Departs && !readsBeside(I, Mbarrier) &&
           (synchronizes(I) || !all_of(accessesOf(I), isPrivate) ||
            (Call && !Call->isInlineAsm() && !isa<IntrinsicInst>(I)));
  };
  return L && none_of(L->blocks(), [&](BasicBlock *Block) {
           return any_of(*Block, DoesMore);
         });
}

SyncRole RoleAssigner::roleOfAccess(Instruction &I, const ptx::SyncEffects &Op,
                                    const LoopInfo &LI) {
  SyncRole R;
  R.IsOpaque = Op.IsOpaque;
  R.Spins = Op.Departs && isSpinLoop(LI.getLoopFor(I.getParent()), I);
  const SmallVector<Access, 2> Accesses = accessesOf(I);
  const bool IsAtOneFlag = Op.mayBeFlag() && Accesses.size() == 1;
  // An arrival may be at another block's mbarrier.
  R.Releases =
      !IsAtOneFlag && (Op.mayBeFlag() || (Op.Releases && !Op.IsFence) ||
                       (Op.Arrives && Op.IsWide));
  R.Acquires = !IsAtOneFlag && (Op.mayBeFlag() || (Op.Acquires && !Op.IsFence));
  R.Releases |= Op.IsOpaque;
  R.Acquires |= Op.IsOpaque;
  R.IsLoose = R.Releases || R.Acquires;
  if (!Accesses.empty() && all_of(Accesses, isPrivate))
    return R;
  R.IsRecorded = Op.Offloads ? !boundedAccessesOf(I).empty()
                             : !Accesses.empty() && !R.IsLoose &&
                                   (Op.Tile || !Op.HidesAccesses);
  if (!IsAtOneFlag || R.IsLoose)
    return R;

  // With no fence in the kernel, a flag passes nothing on.
  const bool IsFenced = Fenced.contains(I.getFunction()) || isInGridBarrier(I);
  const Access &A = Accesses.front();
  const bool Writes = A.Type == abi::AccessType::Write;
  R.Releases = Writes && IsFenced;
  if (I.use_empty() && !Op.Acquires)
    return R;
  const Uses Found = findUses(I);
  const bool IsTested = Found.Escapes || !Found.Branches.empty();
  const bool IsShared = hasOnlySharedRoots(A.Pointer);
  R.Acquires = IsFenced && (Op.IsAtomic || Op.Acquires || IsTested ||
                            (Op.IsVolatile && !IsShared));
  R.Polls = (!Op.Counts && (Found.Escapes || mayPoll(I, A, Found, LI))) ||
            (!Writes && (Op.IsAtomic || Op.Acquires || (IsFenced && IsTested)));
  R.Observes =
      R.Polls || (Op.IsAtomic ? IsFenced || !IsShared : IsTested && !IsShared);
  return R;
}

void RoleAssigner::assign(Function &F) {
  const DominatorTree DT(F);
  const LoopInfo LI(DT);
  const InstructionSet Guards = findGuards(F);
  const InstructionSet PlainFlags = findStoresAfterFences(F);
  for (Instruction &I : instructions(F)) {
    const auto *Call = dyn_cast<CallInst>(&I);
    if (Call && !Call->isInlineAsm() && !isa<IntrinsicInst>(Call)) {
      SyncRole R = roleOfCall(*Call);
      R.IsRecorded = Call->hasByValArgument();
      setRole(I, R);
    } else if (Call || I.mayReadOrWriteMemory()) {
      const ptx::SyncEffects Op = ptx::syncEffectsOf(I);
      SyncRole R = roleOfAccess(I, Op, LI);
      R.IsGuard = Guards.contains(&I);
      R.Releases |= PlainFlags.contains(&I);
      R.IsGridBarrier =
          (R.Releases || R.Acquires || Op.IsFence) && isInGridBarrier(I);
      setRole(I, R);
    }
  }
}

void thread::stopRecording(Instruction &I) {
  SyncRole R = syncRoleOf(I);
  R.IsRecorded = R.Observes;
  setRole(I, R);
}

void thread::assignRoles(Module &M, const CallBoundaries &Boundaries,
                         const Config &Cfg) {
  RoleAssigner Assigner(M, Boundaries, Cfg);
  for (Function &F : M)
    if (!F.isDeclaration())
      Assigner.assign(F);
}
