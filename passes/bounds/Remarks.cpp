#include "passes/bounds/Remarks.h"

#include "passes/access/Access.h"
#include "passes/calls/KernelClone.h"
#include "passes/support/Target.h"

#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace cudasan;

static std::optional<StringRef> whyUnchecked(Instruction &I) {
  for (const Access &A : boundedAccessesOf(I)) {
    if (!isCheckable(A))
      return "an address space with no bounds";
    Value *Base = Address::of(A.Pointer, I.getDataLayout()).Base;
    if (isa<GlobalVariable>(Base) && !StaticObject::of(Base))
      return "an extern array of unknown size";
  }
  return hiddenAccessOf(I);
}

static void listRemainingChecks(OptimizationRemarkEmitter &Remarks,
                                const CheckPlan &Plan) {
  SmallPtrSet<const DILocation *, 16> Listed;
  for (const CheckGroup &Group : Plan.Groups)
    for (const CheckedRange &R : Group.Ranges)
      if (const DILocation *Where = R.Sites.front().Where;
          Listed.insert(Where).second)
        Remarks.emit(OptimizationRemarkAnalysis(PassName, "Direct",
                                                DebugLoc(Where),
                                                Group.Before->getParent())
                     << "a direct launch still checks this access");
}

void cudasan::emitRemarks(Function &F, const CheckPlan &Plan) {
  if (!OptimizationRemarkEmitter::allowExtraAnalysis(F, PassName))
    return;
  OptimizationRemarkEmitter Remarks(&F, nullptr);
  if (isDirectCopy(F))
    return listRemainingChecks(Remarks, Plan);
  unsigned Unchecked = 0;
  for (Instruction &I : instructions(F))
    if (const std::optional<StringRef> Reason = whyUnchecked(I)) {
      ++Unchecked;
      Remarks.emit(OptimizationRemarkMissed(PassName, "Unchecked", &I)
                   << "access not checked: " << *Reason);
    }

  const DISubprogram *Subprogram = F.getSubprogram();
  const std::string Name =
      demangle(Subprogram ? Subprogram->getLinkageName() : F.getName());
  if (Unchecked)
    Remarks.emit(OptimizationRemarkMissed(PassName, "UncheckedCount", &F)
                 << Name << ": " << ore::NV("Unchecked", Unchecked)
                 << " not checked");
  if (Plan.Checked + Plan.Proven)
    Remarks.emit(
        OptimizationRemark(PassName, "Checked", &F)
        << Name << ": " << ore::NV("Checked", Plan.Checked) << " checked with "
        << ore::NV("Branches", unsigned(Plan.Groups.size())) << " branches, "
        << ore::NV("Proven", Plan.Proven) << " proven safe");
}
