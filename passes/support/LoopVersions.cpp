#include "passes/support/LoopVersions.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace cudasan;

size_t cudasan::instructionCount(const Loop &L) {
  size_t Count = 0;
  for (const BasicBlock *Block : L.blocks())
    Count += Block->size();
  return Count;
}

bool cudasan::meetsOtherThreads(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call || !Call->isConvergent())
    return false;
  // Clang makes every asm statement convergent.
  const auto *Asm = dyn_cast<InlineAsm>(Call->getCalledOperand());
  if (!Asm)
    return true;
  // Threads arrive at an mbarrier one by one, from any instruction.
  const StringRef Text = Asm->getAsmString();
  return Text.count("bar") > Text.count("mbarrier") ||
         any_of(ArrayRef<StringRef>{".sync", ".aligned", "activemask", "call",
                                    "shfl", "vote"},
                [Text](StringRef Word) { return Text.contains(Word); });
}

// Threads that took different versions could not meet at a barrier or a
// shuffle.
bool cudasan::canVersion(const Loop &L) {
  const auto MustStaySingle = [](const Instruction &I) {
    return meetsOtherThreads(I) ||
           (isa<CallBase>(I) && cast<CallBase>(I).cannotDuplicate());
  };
  return L.isInnermost() && L.getLoopPreheader() &&
         none_of(L.blocks(), [&](const BasicBlock *Block) {
           return any_of(*Block, MustStaySingle);
         });
}

Loop *LoopVersioner::reserve(BasicBlock &Header, size_t Folded) {
  Loop *L = LI.getLoopFor(&Header);
  if (!L || L->getHeader() != &Header || !canVersion(*L))
    return nullptr;
  const size_t Size = instructionCount(*L);
  const size_t Added = Size - std::min(Size, Folded);
  if (Added > Room)
    return nullptr;
  Room -= Added;
  return L;
}

Loop &LoopVersioner::fork(Loop &L, Value &Guard) {
  formLCSSA(L, DT, &LI, nullptr);
  BasicBlock *Fork = L.getLoopPreheader();
  BasicBlock *Entry = SplitBlock(Fork, Fork->getTerminator(), &DT, &LI);
  ValueToValueMapTy Copies;
  SmallVector<BasicBlock *> Blocks;
  Loop *Checked = cloneLoopWithPreheader(Entry, Fork, &L, Copies, ".checked",
                                         &LI, &DT, Blocks);
  remapInstructionsInBlocks(Blocks, Copies);
  ReplaceInstWithInst(
      Fork->getTerminator(),
      BranchInst::Create(Entry, Checked->getLoopPreheader(), &Guard));

  Fork->getTerminator()->setMetadata(
      LLVMContext::MD_prof,
      MDBuilder(Guard.getContext())
          .createBranchWeights(threshold::LoopGuardOdds, 1));

  SmallVector<Loop::Edge> Exits;
  L.getExitEdges(Exits);
  for (const auto &[From, To] : Exits)
    for (PHINode &Phi : To->phis()) {
      Value *Leaving = Phi.getIncomingValueForBlock(From);
      Value *Copy = Copies.lookup(Leaving);
      Phi.addIncoming(Copy ? Copy : Leaving, cast<BasicBlock>(Copies[From]));
    }

  // The fork is now the immediate dominator of the blocks that the loop's own
  // blocks dominated.
  for (BasicBlock *Block : L.blocks())
    for (DomTreeNode *Child : to_vector(DT[Block]->children()))
      if (!L.contains(Child->getBlock()))
        DT.changeImmediateDominator(Child, DT[Fork]);
  return *Checked;
}
