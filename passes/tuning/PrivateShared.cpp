#include "passes/tuning/PrivateShared.h"

#include "passes/access/Access.h"
#include "passes/support/Target.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace cudasan;

using FunctionSet = SmallSetVector<Function *, 8>;

// The functions that use the variable, and their callers up to the kernels.
static FunctionSet functionsReaching(GlobalVariable &Variable) {
  FunctionSet Reaching;
  SmallSetVector<Value *, 16> Used;
  Used.insert(&Variable);
  for (size_t Next = 0; Next < Used.size(); ++Next)
    for (User *U : Used[Next]->users()) {
      auto *I = dyn_cast<Instruction>(U);
      if (I)
        Reaching.insert(I->getFunction());
      if (I ? !isKernel(*I->getFunction()) : isa<ConstantExpr>(U))
        Used.insert(I ? I->getFunction() : U);
    }
  return Reaching;
}

static SmallVector<Function *> kernelsAmong(const FunctionSet &Functions) {
  return SmallVector<Function *>(
      make_filter_range(Functions, [](Function *F) { return isKernel(*F); }));
}

// Whether the variable is reached through a function pointer or by name in
// inline PTX. Neither could be pointed at a copy.
static bool hasHiddenUse(const GlobalVariable &Variable,
                         const FunctionSet &Reaching) {
  const auto NamesIt = [&Variable](const Instruction &I) {
    const auto *Call = dyn_cast<CallBase>(&I);
    return Call && Call->isInlineAsm() &&
           cast<InlineAsm>(Call->getCalledOperand())
               ->getAsmString()
               .contains(Variable.getName());
  };
  return any_of(Reaching, [&](Function *F) {
    return (!isKernel(*F) && F->hasAddressTaken()) ||
           any_of(instructions(F), NamesIt);
  });
}

static GlobalVariable *copyVariable(GlobalVariable &Variable) {
  auto *Copy = new GlobalVariable(
      *Variable.getParent(), Variable.getValueType(), false,
      GlobalValue::InternalLinkage, Variable.getInitializer(),
      Variable.getName() + "_own", nullptr, GlobalValue::NotThreadLocal,
      Variable.getAddressSpace());
  Copy->setAlignment(Variable.getAlign());
  return Copy;
}

Function *cudasan::clonePrivately(Function &F) {
  ValueToValueMapTy Body;
  Function *Copy = CloneFunction(&F, Body);
  Copy->setLinkage(GlobalValue::InternalLinkage);
  Copy->setComdat(nullptr);
  return Copy;
}

static void giveCopies(Function &Kernel, ArrayRef<GlobalVariable *> Variables,
                       const FunctionSet &Leading) {
  ValueToValueMapTy Copies;
  for (GlobalVariable *Variable : Variables)
    if (!Variable->isDeclaration())
      Copies[Variable] = copyVariable(*Variable);
  SmallVector<Function *> Own = {&Kernel};
  for (size_t Next = 0; Next < Own.size(); ++Next)
    for (Instruction &I : instructions(Own[Next])) {
      const auto *Call = dyn_cast<CallBase>(&I);
      Function *Callee = Call ? Call->getCalledFunction() : nullptr;
      if (Callee && Leading.contains(Callee) && !Copies.count(Callee))
        Copies[Callee] = Own.emplace_back(clonePrivately(*Callee));
      RemapInstruction(&I, Copies,
                       RF_NoModuleLevelChanges | RF_IgnoreMissingLocals);
    }
}

void cudasan::separateSharedVariables(Module &M) {
  // A debugger needs one variable for each name, and ptxas -g always shares.
  if (hasFullDebugInfo(M))
    return;
  MapVector<Function *, SmallVector<GlobalVariable *, 2>> ByKernel;
  FunctionSet Leading;
  for (GlobalVariable &GV : M.globals()) {
    if (GV.getAddressSpace() != NVPTXAS::ADDRESS_SPACE_SHARED)
      continue;
    const FunctionSet Reaching = functionsReaching(GV);
    const SmallVector<Function *> Kernels = kernelsAmong(Reaching);
    if (Kernels.size() < 2 || hasHiddenUse(GV, Reaching))
      continue;
    Leading.insert_range(Reaching);
    for (Function *Kernel : Kernels)
      ByKernel[Kernel].push_back(&GV);
  }
  for (const auto &[Kernel, Variables] : ByKernel)
    giveCopies(*Kernel, Variables, Leading);
}

// ptxas chooses the order of separate variables, and so their total size. It
// has no such choice within one.
static void mergeAndPad(MutableArrayRef<GlobalVariable *> Variables, Align To) {
  Module &M = *Variables.front()->getParent();
  const DataLayout &DL = M.getDataLayout();
  sort(Variables, [&DL](GlobalVariable *X, GlobalVariable *Y) {
    return std::pair(Y->getPointerAlignment(DL), X->getName()) <
           std::pair(X->getPointerAlignment(DL), Y->getName());
  });
  SmallVector<uint64_t> Offsets;
  uint64_t End = 0;
  for (GlobalVariable *GV : Variables) {
    Offsets.push_back(alignTo(End, GV->getPointerAlignment(DL)));
    End = Offsets.back() + DL.getTypeAllocSize(GV->getValueType());
  }
  IRBuilder<> B(M.getContext());
  Type *Bytes = ArrayType::get(B.getInt8Ty(), alignTo(End, To));
  auto *Merged = new GlobalVariable(
      M, Bytes, false, GlobalValue::InternalLinkage, UndefValue::get(Bytes),
      "__cudasan_padded_" + Variables.front()->getName(), nullptr,
      GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_SHARED);
  Merged->setAlignment(
      std::max(To, Variables.front()->getPointerAlignment(DL)));
  removeFromUsedLists(M,
                      [&](Constant *C) { return is_contained(Variables, C); });
  for (const auto [GV, Offset] : zip(Variables, Offsets)) {
    GV->replaceAllUsesWith(B.CreateInBoundsPtrAdd(Merged, B.getInt64(Offset)));
    GV->eraseFromParent();
  }
}

void cudasan::padBeforeDynamicShared(Module &M) {
  // A plain build takes the strictest alignment in the module, but with -g it
  // ignores them too.
  Align Strictest;
  for (const GlobalVariable &GV : M.globals())
    if (GV.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED &&
        GV.isDeclaration() && !GV.use_empty())
      Strictest = std::max(Strictest, GV.getAlign().valueOrOne());
  if (Strictest <= WidestOnChip || hasFullDebugInfo(M))
    return;
  struct Layout {
    SmallVector<GlobalVariable *, 2> Static;
    bool HasDynamic = false, IsFixed = false;
  };
  MapVector<Function *, Layout> ByKernel;
  for (GlobalVariable &GV : M.globals()) {
    if (GV.getAddressSpace() != NVPTXAS::ADDRESS_SPACE_SHARED)
      continue;
    const FunctionSet Reaching = functionsReaching(GV);
    const SmallVector<Function *> Kernels = kernelsAmong(Reaching);
    for (Function *Kernel : Kernels) {
      Layout &Own = ByKernel[Kernel];
      Own.HasDynamic |= GV.isDeclaration();
      if (GV.isDeclaration())
        continue;
      Own.Static.push_back(&GV);
      Own.IsFixed |= Kernels.size() > 1 || hasHiddenUse(GV, Reaching);
    }
  }
  for (Layout &Own : ByKernel.values())
    if (Own.HasDynamic && !Own.Static.empty() && !Own.IsFixed)
      mergeAndPad(Own.Static, Strictest);
}

void cudasan::alignSharedVariables(Module &M) {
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
