#include "passes/RegisterBudget.h"

#include "passes/Options.h"
#include "passes/PlainBuild.h"
#include "passes/Target.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace cudasan;

constexpr char MaxRegistersAttribute[] = "nvvm.maxnreg";
constexpr unsigned MaxRegisters = 255;
constexpr unsigned WarpsPerSchedulerInLargestBlock = 8;
constexpr unsigned WarpsPerSchedulerAtFullOccupancy = 16;

static cl::opt<unsigned> Tune("cudasan-tune", cl::init(0));

// The most registers with which each of an SM's four schedulers holds as many
// warps as it does with Used, counting no more than MaxWarps.
static unsigned sameWarpsAs(unsigned Used, unsigned MaxWarps) {
  constexpr unsigned RegistersPerLane = 512, Granularity = 8;
  const unsigned Warps = std::min<unsigned>(
      MaxWarps, RegistersPerLane / alignTo(std::max(Used, 1U), Granularity));
  return std::min<unsigned>(MaxRegisters,
                            alignDown(RegistersPerLane / Warps, Granularity));
}

// A cooperative grid must be resident all at once. Its barrier is found through
// the environment registers.
static bool usesGridBarrier(Module &M) {
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (const auto *Call = dyn_cast<CallBase>(&I))
        if (const auto *Asm = dyn_cast<InlineAsm>(Call->getCalledOperand());
            Asm && Asm->getAsmString().contains("envreg"))
          return true;
  return false;
}

// The user's own -maxrregcount, which a kernel's cap would override.
static unsigned commandLineLimit() {
  unsigned Limit = MaxRegisters;
  const std::string Words = join(PtxasArguments, " ");
  StringRef Value = StringRef(Words).rsplit("-maxrregcount").second.ltrim("= ");
  return Value.consumeInteger(10, Limit) ? MaxRegisters : Limit;
}

void cudasan::capRegisters(Module &M, OptimizationLevel Level) {
  if (PtxasPath.empty())
    return;
  const bool IsCooperative = usesGridBarrier(M);
  SmallVector<Function *> Kernels;
  for (Function &F : M)
    if (isKernel(F) && !F.isDeclaration() &&
        !F.hasFnAttribute(MaxRegistersAttribute) &&
        !F.hasFnAttribute("nvvm.minctasm"))
      Kernels.push_back(&F);
  if (Kernels.empty())
    return;

  Expected<StringMap<unsigned>> Plain =
      measurePlainRegisters(M, Kernels, Level);
  if (!Plain) {
    M.getContext().diagnose(DiagnosticInfoGeneric(
        "cudasan: kernels are held to 64 registers, because their plain build "
        "failed: " +
            toString(Plain.takeError()),
        DS_Warning));
    Plain = StringMap<unsigned>();
  }
  // The driver holds separately compiled functions to 64 registers, and the
  // device link refuses a kernel that has fewer than its callees.
  const bool IsRelocatable = is_contained(PtxasArguments, "-c");
  for (Function *Kernel : Kernels) {
    const auto Found = Plain->find(Kernel->getName());
    const unsigned Used = Found == Plain->end() ? 64 : Found->second;
    unsigned Cap = sameWarpsAs(Used, WarpsPerSchedulerInLargestBlock);
    if (!IsRelocatable)
      Cap = std::min(Cap, sameWarpsAs(Used + (IsCooperative ? 0 : Tune),
                                      WarpsPerSchedulerAtFullOccupancy));
    Kernel->addFnAttr(MaxRegistersAttribute,
                      std::to_string(std::min(Cap, commandLineLimit())));
  }
}
