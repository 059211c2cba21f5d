#include "passes/thread/SyncRoles.h"

#include "passes/access/Access.h"
#include "passes/access/Roots.h"
#include "passes/ptx/SyncEffects.h"
#include "passes/support/CallGraph.h"
#include "passes/support/Config.h"
#include "passes/support/Debug.h"
#include "passes/support/Tags.h"
#include "passes/support/Target.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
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
  if (Bytes.find_first_not_of('\0') != StringRef::npos)
    I.setMetadata(
        tag::SyncRole,
        MDNode::get(I.getContext(), MDString::get(I.getContext(), Bytes)));
}

template <class Test> static bool anyIn(ArrayRef<Function *> All, Test Holds) {
  return any_of(All,
                [&](Function *F) { return any_of(instructions(*F), Holds); });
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
         Op.CommitsCopies || Op.AwaitsCopies || Op.Exits || Op.IsOpaque;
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
    return (ptx::syncEffectsOf(I).Acquires && !isInGridBarrier(I)) ||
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
  return R;
}

SyncRole RoleAssigner::roleOfAccess(Instruction &I, const ptx::SyncEffects &Op,
                                    const LoopInfo &LI) {
  SyncRole R;
  R.IsOpaque = Op.IsOpaque;
  R.Releases = Op.Releases || Op.IsOpaque;
  R.Acquires = Op.Acquires || Op.IsOpaque;
  const SmallVector<Access, 2> Accesses = accessesOf(I);
  if (!Accesses.empty() && all_of(Accesses, isPrivate))
    return R;
  R.IsRecorded = !Accesses.empty() && !Op.HidesAccesses;
  if (!Op.mayBeFlag())
    return R;
  if (Accesses.size() != 1)
    return {false, true, true};

  const Access &A = Accesses.front();
  const bool Writes = A.Type == abi::AccessType::Write;
  R.Releases |= Writes;
  if (!I.use_empty()) {
    const Uses Found = findUses(I);
    const bool IsFenced = Fenced.contains(I.getFunction());
    const bool IsTested = Found.Escapes || !Found.Branches.empty();
    const bool Polls =
        !Op.Counts && (Found.Escapes || mayPoll(I, A, Found, LI));
    R.Acquires |= Polls || (Op.IsAtomic && !Writes) ||
                  (IsFenced && (Op.IsAtomic || IsTested));
    R.AcquiresIfGlobal = !Writes && (IsTested || !Op.BypassesCache);
    // Waiting for a word to change is no race on that word.
    R.IsRecorded &= !Polls && (Writes || !R.Acquires);
  }
  R.IsRecorded &= !Op.Swaps;
  return R;
}

void RoleAssigner::assign(Function &F) {
  const DominatorTree DT(F);
  const LoopInfo LI(DT);
  for (Instruction &I : instructions(F)) {
    const auto *Call = dyn_cast<CallInst>(&I);
    if (Call && !Call->isInlineAsm() && !isa<IntrinsicInst>(Call)) {
      SyncRole R = roleOfCall(*Call);
      R.IsRecorded = Call->hasByValArgument();
      setRole(I, R);
    } else if (Call || I.mayReadOrWriteMemory()) {
      SyncRole R = roleOfAccess(I, ptx::syncEffectsOf(I), LI);
      R.IsGridBarrier = (R.Releases || R.Acquires) && isInGridBarrier(I);
      setRole(I, R);
    }
  }
}

void thread::assignRoles(Module &M, const CallBoundaries &Boundaries,
                         const Config &Cfg) {
  RoleAssigner Assigner(M, Boundaries, Cfg);
  bool AnyAcquires = Cfg.HasRelocatableCode;
  for (Function &F : M) {
    if (!F.isDeclaration())
      Assigner.assign(F);
    AnyAcquires |= any_of(instructions(F), [](const Instruction &I) {
      const SyncRole R = syncRoleOf(I);
      return R.Acquires || R.AcquiresIfGlobal || ptx::syncEffectsOf(I).Departs;
    });
  }
  // If nothing in the module acquires, a release would be wasted. That is
  // common, since most atomics only count.
  if (!AnyAcquires)
    for (Function &F : M)
      for (Instruction &I : instructions(F))
        if (SyncRole R = syncRoleOf(I); std::exchange(R.Releases, false)) {
          I.setMetadata(tag::SyncRole, nullptr);
          setRole(I, R);
        }
}
