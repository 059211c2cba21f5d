#include "passes/calls/ClonedCallees.h"

#include "passes/ptx/MatrixDescriptors.h"
#include "passes/support/CallGraph.h"
#include "passes/support/HostSymbols.h"
#include "runtime/abi/Device.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
using namespace cudasan;

// ptxas yields in any loop that polls memory. No GPU has zero multiprocessors.
constexpr char UnreachedYield[] =
    "{ .reg .pred p; .reg .b32 word; .reg .b64 at; mov.u32 word, %nsmid; "
    "setp.ne.u32 p, word, 0; @p bra Done; mov.u64 at, 0; "
    "Poll: ld.volatile.global.u32 word, [at]; setp.eq.u32 p, word, 0; "
    "@p bra Poll; Done: }";

// ptxas ignores setmaxnreg under the ABI, and can crash on it with clones.
static void dropRegisterMoves(CallInst &Call) {
  static const Regex Statement("setmaxnreg[^;]*;");
  const auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand());
  if (!Asm) {
    if (Call.getCalledOperand()->getName().starts_with("llvm.nvvm.setmaxnreg"))
      Call.eraseFromParent();
    return;
  }
  std::string Text = Asm->getAsmString().str();
  while (Statement.match(Text))
    Text = Statement.sub("", Text);
  Call.setCalledOperand(InlineAsm::get(Asm->getFunctionType(), Text,
                                       Asm->getConstraintString(),
                                       Asm->hasSideEffects()));
}

static void addAsm(Instruction &Before, StringRef Text) {
  IRBuilder<> B(&Before);
  B.CreateCall(InlineAsm::get(FunctionType::get(B.getVoidTy(), false), Text, "",
                              /*hasSideEffects=*/true));
}

// A check may have parted a product from its fence. ptxas would add a fence
// itself, and then serialize the products because of it.
static void repeatFence(BasicBlock &Block) {
  for (Instruction &I : Block) {
    if (ptx::isMatrixFence(I))
      return;
    if (ptx::isMatrixProduct(I))
      return addAsm(I, "wgmma.fence.sync.aligned;");
  }
}

void cudasan::prepareForClones(Module &M) {
  if (none_of(M, [](const Function &F) {
        return any_of(instructions(F), ptx::isMatrixFence);
      }))
    return;
  // With clones, a recursive kernel faults on the GPU.
  if (!findRecursive(M).empty() || any_of(M, hasIndirectCall))
    return;
  defineModuleMark(M, abi::WantsClonesName);
  for (Function &F : M) {
    for_each(F, repeatFence);
    for (Instruction &I : make_early_inc_range(instructions(F)))
      if (auto *Call = dyn_cast<CallInst>(&I)) {
        if (Call->isInlineAsm() || isa<IntrinsicInst>(Call))
          dropRegisterMoves(*Call);
        else
          addAsm(*Call->getNextNode(), UnreachedYield);
      }
  }
}
