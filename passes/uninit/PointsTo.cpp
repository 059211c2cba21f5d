#include "passes/uninit/PointsTo.h"

#include "passes/access/PointerDifferences.h"
#include "passes/access/Roots.h"
#include "passes/support/Config.h"
#include "passes/support/Target.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"

using namespace llvm;
using namespace cudasan;
using namespace cudasan::uninit;

using ValueSet = SmallSetVector<Value *, 16>;

static bool addActuals(Argument &Parameter, ValueSet &Sources,
                       const Config &Cfg) {
  Function &F = *Parameter.getParent();
  if ((Cfg.HasRelocatableCode && !F.hasLocalLinkage()) || F.hasAddressTaken())
    return false;
  for (User *U : F.users())
    if (auto *Call = dyn_cast<CallBase>(U))
      Sources.insert(Call->getArgOperand(Parameter.getArgNo()));
  return true;
}

// A bounds clone returns the pointer before its bounds.
static bool addResults(ExtractValueInst &Result, ValueSet &Sources) {
  auto *Call = dyn_cast<CallBase>(Result.getAggregateOperand());
  Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  if (!Callee || Callee->isDeclaration() || Callee->isInterposable())
    return false;
  for (BasicBlock &Block : *Callee)
    if (auto *Return = dyn_cast<ReturnInst>(Block.getTerminator())) {
      Value *Returned =
          FindInsertedValue(Return->getReturnValue(), Result.getIndices());
      if (!Returned)
        return false;
      Sources.insert(Returned);
    }
  return true;
}

// Returns false if V may come from anywhere.
static bool traceSource(Value *V, ValueSet &Sources, PointsTo &Found,
                        const Config &Cfg) {
  auto *Parameter = dyn_cast<Argument>(V);
  auto *GV = dyn_cast<GlobalVariable>(V);
  if (isThreadLocal(*V) || (GV && isInSharedSpace(*GV))) {
    Found.OnChip.insert(V);
  } else if (Parameter && !isKernel(*Parameter->getParent())) {
    return addActuals(*Parameter, Sources, Cfg);
  } else if (auto *Load = dyn_cast<LoadInst>(V); Parameter || Load) {
    if (Load)
      Parameter = asLaunchStruct(rootOf(Load->getPointerOperand()));
    if (!Parameter)
      return false;
    Found.Parameters.insert(Parameter);
  } else if (keepsRoot(*V) || refreshedPointer(*V)) {
    Sources.insert(cast<User>(V)->getOperand(0));
    return !hasRebasingOffset(*V);
  } else if (isa<PHINode, SelectInst>(V)) {
    Sources.insert_range(
        drop_begin(cast<User>(V)->operand_values(), isa<SelectInst>(V)));
  } else if (auto *Result = dyn_cast<ExtractValueInst>(V)) {
    return addResults(*Result, Sources);
  } else {
    return GV || isa<ConstantPointerNull>(V);
  }
  return true;
}

PointsTo PointsTo::of(Value *Pointer, const Config &Cfg) {
  constexpr size_t SearchLimit = 256;
  PointsTo Found;
  ValueSet Sources;
  Sources.insert(Pointer);
  for (size_t Next = 0; Next < Sources.size() && !Found.IsUnknown; ++Next)
    Found.IsUnknown = Sources.size() > SearchLimit ||
                      !traceSource(Sources[Next], Sources, Found, Cfg);
  return Found;
}

bool PointsTo::mayBeLocal() const {
  return IsUnknown || !all_of(OnChip, IsaPred<GlobalVariable>);
}

bool PointsTo::mayOverlap(const PointsTo &Other) const {
  if (IsUnknown || Other.IsUnknown)
    return true;
  for (const Argument *A : Parameters)
    for (const Argument *B : Other.Parameters)
      if (A == B || (!A->hasNoAliasAttr() && !B->hasNoAliasAttr()))
        return true;
  return any_of(OnChip, [&](Value *V) { return Other.OnChip.contains(V); });
}

// The check of an address in inline PTX uses a generic pointer, whatever space
// the instruction names.
bool uninit::isToSharedSpace(const Access &A) {
  const Value *Pointer = A.Pointer;
  if (isa<CallBase>(A.Inst) && !isa<MemIntrinsic>(A.Inst))
    Pointer = getUnderlyingObject(Pointer, /*MaxLookup=*/0);
  return std::max(A.Pointer->getType()->getPointerAddressSpace(),
                  Pointer->getType()->getPointerAddressSpace()) >
         NVPTXAS::ADDRESS_SPACE_GLOBAL;
}
