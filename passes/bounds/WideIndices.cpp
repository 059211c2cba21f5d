#include "passes/bounds/WideIndices.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Operator.h"

using namespace llvm;
using namespace cudasan;

// Enough for ((w * Z + z) * Y + y) * X + x.
constexpr unsigned MaxDepth = 6;

// Differences are left alone, since a product that wraps may cancel in one.
static BinaryOperator *asSignedStep(Value *V, unsigned Depth) {
  auto *Step = dyn_cast<BinaryOperator>(V);
  return Step && Depth < MaxDepth &&
                 is_contained({Instruction::Add, Instruction::Mul},
                              Step->getOpcode()) &&
                 Step->hasNoSignedWrap()
             ? Step
             : nullptr;
}

static bool hasProduct(Value *V, unsigned Depth = 0) {
  const BinaryOperator *Step = asSignedStep(V, Depth);
  return Step && (Step->getOpcode() == Instruction::Mul ||
                  hasProduct(Step->getOperand(0), Depth + 1) ||
                  hasProduct(Step->getOperand(1), Depth + 1));
}

static Value *emitWide(IRBuilderBase &B, Value *V, Type *Wide,
                       unsigned Depth = 0) {
  const BinaryOperator *Step = asSignedStep(V, Depth);
  if (!Step)
    return B.CreateSExt(V, Wide);
  Value *Left = emitWide(B, Step->getOperand(0), Wide, Depth + 1);
  Value *Right = emitWide(B, Step->getOperand(1), Wide, Depth + 1);
  return B.CreateBinOp(Step->getOpcode(), Left, Right);
}

void cudasan::widenIndices(Function &F) {
  for (Instruction &I : instructions(F))
    if (auto *GEP = dyn_cast<GetElementPtrInst>(&I))
      for (Use &Index : GEP->indices())
        if (auto *Extended = dyn_cast<SExtInst>(Index);
            Extended && hasProduct(Extended->getOperand(0))) {
          IRBuilder<> B(GEP);
          Index = emitWide(B, Extended->getOperand(0), Extended->getType());
        }
}
