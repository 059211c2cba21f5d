#include "passes/Prepare.h"

#include "passes/access/Access.h"
#include "passes/bounds/MemberArrays.h"
#include "passes/bounds/WideIndices.h"
#include "passes/calls/DeviceHeap.h"
#include "passes/support/Ignorelist.h"
#include "passes/support/Options.h"
#include "passes/support/SourceLines.h"
#include "passes/support/Target.h"
#include "passes/thread/SyncRoles.h"
#include "passes/uninit/CodeOrigin.h"
#include "passes/uninit/Locals.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;
using namespace cudasan;

constexpr char PinnedMark[] = "cudasan.pinned";

// Otherwise the optimizer splits and shrinks variables, changing their bounds.
static void pinVariables(Module &M) {
  SmallVector<GlobalValue *> Kept;
  collectUsedGlobalVariables(M, Kept, /*CompilerUsed=*/true);
  const SmallPtrSet<GlobalValue *, 16> AlreadyKept(from_range, Kept);
  SmallVector<GlobalValue *> Pinned;
  for (GlobalVariable &GV : M.globals())
    if (GV.hasLocalLinkage() && !GV.isConstant() &&
        !AlreadyKept.contains(&GV)) {
      GV.setMetadata(PinnedMark, MDNode::get(M.getContext(), {}));
      Pinned.push_back(&GV);
    }
  if (!Pinned.empty())
    appendToCompilerUsed(M, Pinned);
}

// ptxas widens accesses to shared memory by the layout that it has chosen, but
// not when kernels share their callees. It then sorts variables by alignment,
// and the driver's compiler takes them in order, so this adds no padding.
static void alignSharedVariables(Module &M) {
  const DataLayout &DL = M.getDataLayout();
  const auto All = to_vector(make_pointer_range(M.globals()));
  for (GlobalVariable *GV : reverse(All))
    if (GV->getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED &&
        GV->getValueType()->isSized() &&
        isAligned(WidestOnChip, DL.getTypeAllocSize(GV->getValueType()))) {
      GV->setAlignment(std::max(GV->getAlign().valueOrOne(), WidestOnChip));
      M.removeGlobalVariable(GV);
      M.insertGlobalVariable(M.global_begin(), GV);
    }
}

void cudasan::unpinVariables(Module &M) {
  removeFromUsedLists(M, [](Constant *C) {
    const auto *GV = dyn_cast<GlobalVariable>(C);
    return GV && GV->getMetadata(PinnedMark);
  });
  for (const GlobalVariable &GV : M.globals())
    GV.removeDeadConstantUsers();
}

// Leaves Local and its stores for a debugger to read, and returns a twin that
// serves the loads.
static AllocaInst *splitOffLoads(AllocaInst &Local) {
  auto *Twin = cast<AllocaInst>(Local.clone());
  Twin->insertBefore(Local.getIterator());
  for (Use &U : make_early_inc_range(Local.uses()))
    if (isa<LoadInst>(U.getUser())) {
      U.set(Twin);
    } else if (auto *Store = dyn_cast<StoreInst>(U.getUser())) {
      Instruction *Copy = Store->clone();
      Copy->setOperand(StoreInst::getPointerOperandIndex(), Twin);
      Copy->insertBefore(Store->getIterator());
    }
  return Twin;
}

// Clang keeps every variable in memory, where a pointer loses its root.
static void promoteScalars(Function &F) {
  const DISubprogram *Subprogram = F.getSubprogram();
  const bool IsDebugged = Subprogram &&
                          Subprogram->getUnit()->getEmissionKind() ==
                              DICompileUnit::DebugEmissionKind::FullDebug &&
                          F.hasOptNone();
  SmallVector<AllocaInst *> Scalars;
  for (Instruction &I : F.getEntryBlock())
    if (auto *Local = dyn_cast<AllocaInst>(&I);
        Local && isAllocaPromotable(Local))
      Scalars.push_back(Local);
  if (IsDebugged)
    for (AllocaInst *&Local : Scalars)
      Local = splitOffLoads(*Local);
  DominatorTree DT(F);
  PromoteMemToReg(Scalars, DT);
}

static void prepareForUninit(Function &F, uninit::Authors &Code) {
  // Stops a branch from being hoisted to where the source has none.
  F.addFnAttr(Attribute::SanitizeMemory);
  const bool IsUsers = Code.of(F) == uninit::Author::User;
  if (IsUsers) {
    uninit::markScalarAccesses(F);
    uninit::poisonLocals(F);
  }
  promoteScalars(F);
  if (IsUsers)
    uninit::dropNeedlessReads(F);
}

void cudasan::prepareModule(Module &M) {
  uninit::Authors Code;
  pinVariables(M);
  if (SharesCallees)
    alignSharedVariables(M);
  protectHeapCalls(M);
  const Fields Known(M);
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    // Stops loads from being speculated or widened.
    F.addFnAttr(Attribute::SanitizeAddress);
    // Or an access through a null pointer would be deleted as unreachable.
    F.addFnAttr(Attribute::NullPointerIsValid);
    recordLinkageName(F);
    if (ChecksUninit)
      prepareForUninit(F, Code);
    else
      promoteScalars(F);
    if (ChecksBounds && F.hasOptNone())
      widenIndices(F);
  }
  applyIgnorelists(M);
  if (ChecksBounds)
    markMemberAccesses(M, Known);
  if (checksThreads())
    thread::prepare(M);
}
