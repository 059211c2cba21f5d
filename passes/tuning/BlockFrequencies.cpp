#include "passes/tuning/BlockFrequencies.h"

#include "passes/support/CallGraph.h"
#include "passes/support/Thresholds.h"

#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

static bool callsSlowPath(const Function &F) {
  return any_of(instructions(F), [](const Instruction &I) {
    const auto *Call = dyn_cast<CallBase>(&I);
    return Call && !isa<IntrinsicInst>(Call) &&
           Call->hasFnAttr(Attribute::Cold);
  });
}

// The driver asks for PTX 9.0, which brought the pragma.
static bool hasFrequencyPragma(const Function &F) {
  return F.getFnAttribute("target-features")
      .getValueAsString()
      .contains("+ptx9");
}

void cudasan::annotateBlockFrequencies(Module &M,
                                       FunctionAnalysisManager &FAM) {
  // Given frequencies, ptxas moves the values that it takes for uniform into
  // registers that a warp shares. In a recursive function, it takes each
  // thread's own values for uniform too.
  const auto Recursive = findRecursive(M);
  for (Function &F : M) {
    if (F.hasOptNone() || !hasFrequencyPragma(F) || !callsSlowPath(F) ||
        Recursive.contains(&F))
      continue;
    const BlockFrequencyInfo &BFI = FAM.getResult<BlockFrequencyAnalysis>(F);
    const double Scale =
        threshold::EntryFrequency / double(BFI.getEntryFreq().getFrequency());
    for (BasicBlock &Block : F) {
      const auto Frequency = unsigned(
          std::clamp(Scale * double(BFI.getBlockFreq(&Block).getFrequency()),
                     threshold::MinFrequency, threshold::MaxFrequency));
      IRBuilder<> B(&Block, Block.getFirstNonPHIOrDbgOrAlloca());
      CallInst *Pragma = B.CreateCall(InlineAsm::get(
          FunctionType::get(B.getVoidTy(), false),
          ".pragma \"frequency " + std::to_string(Frequency) + "\";", "",
          /*hasSideEffects=*/true));
      Pragma->setOnlyAccessesInaccessibleMemory();
      Pragma->addFnAttr(Attribute::WillReturn);
      Pragma->setDoesNotThrow();
    }
  }
}
