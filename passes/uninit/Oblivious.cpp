#include "passes/uninit/Oblivious.h"

#include "passes/direct/Expressions.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace cudasan;
using namespace cudasan::uninit;

ControlDependence::ControlDependence(Function &F) {
  const PostDominatorTree PDT(F);
  for (BasicBlock &Block : F) {
    Instruction *Branch = Block.getTerminator();
    if (Branch->getNumSuccessors() < 2)
      continue;
    const DomTreeNode *Join = PDT[&Block]->getIDom();
    for (BasicBlock *Next : successors(&Block))
      for (const DomTreeNode *Node = PDT[Next]; Node != Join;
           Node = Node->getIDom()) {
        Controllers[Node->getBlock()].push_back(Branch);
        Joins[Branch].push_back(Node->getBlock());
      }
    if (Join->getBlock())
      Joins[Branch].push_back(Join->getBlock());
  }
}

ArrayRef<Instruction *>
ControlDependence::controllersOf(const BasicBlock &Block) const {
  const auto Found = Controllers.find(&Block);
  return Found == Controllers.end() ? ArrayRef<Instruction *>() : Found->second;
}

ArrayRef<BasicBlock *>
ControlDependence::joinsOf(const Instruction &Branch) const {
  const auto Found = Joins.find(&Branch);
  return Found == Joins.end() ? ArrayRef<BasicBlock *>() : Found->second;
}

// Whether I's result follows from its operands and the launch.
static bool isDeterministic(const Instruction &I, LaunchInputs &Inputs) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return !I.mayReadOrWriteMemory();
  if (!isa<IntrinsicInst>(Call))
    return false;
  StringRef Name = Call->getCalledFunction()->getName();
  if (!Name.consume_front("llvm.nvvm.read.ptx.sreg."))
    return Call->doesNotAccessMemory() && !Call->isConvergent();
  const StringRef Register = Name.split('.').first;
  const bool IsOfGrid = Register == "ctaid" || Register == "nctaid";
  Inputs.HasGrid |= IsOfGrid;
  return IsOfGrid || is_contained({"tid", "ntid", "laneid", "lanemask",
                                   "warpsize", "dynamic_smem_size"},
                                  Register);
}

std::optional<LaunchInputs>
uninit::findInputs(ArrayRef<Access> Accesses,
                   const ControlDependence &Control) {
  LaunchInputs Inputs;
  // A block stands for whether it runs.
  SmallSetVector<Value *, 32> Slice;
  for (const Access &A : Accesses) {
    Slice.insert_range(
        std::array<Value *, 3>{A.Pointer, A.Size, A.Inst->getParent()});
    if (A.IsActive)
      Slice.insert(A.IsActive);
  }
  for (size_t Next = 0; Next < Slice.size(); ++Next) {
    Value *V = Slice[Next];
    auto *I = dyn_cast<Instruction>(V);
    if (auto *Block = dyn_cast<BasicBlock>(V)) {
      Slice.insert_range(Control.controllersOf(*Block));
    } else if (direct::fieldOf(*V)) {
      Inputs.Fields.insert(V);
    } else if (I) {
      if (!isDeterministic(*I, Inputs))
        return std::nullopt;
      // After a loop, a value is that of the last iteration.
      Slice.insert(I->getParent());
      Slice.insert_range(make_filter_range(
          I->operand_values(), [](Value *Op) { return !isa<BasicBlock>(Op); }));
      if (auto *Phi = dyn_cast<PHINode>(I))
        for (BasicBlock *From : Phi->blocks())
          Slice.insert(From->getTerminator());
    }
  }
  return Inputs;
}
