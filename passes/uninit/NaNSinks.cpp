#include "passes/uninit/NaNSinks.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"

using namespace llvm;
using namespace cudasan;

static bool passesNaNOn(const Instruction &I) {
  if (!I.getType()->isFloatTy() && !I.getType()->isDoubleTy())
    return false;
  if (isa<FPMathOperator>(I) && (I.hasNoNaNs() || I.hasAllowReassoc()))
    return false;
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  if (!Call)
    return isa<BinaryOperator, UnaryOperator, FPExtInst, FPTruncInst>(I);
  StringRef Name = Call->getCalledFunction()->getName();
  Name.consume_front("llvm.");
  Name.consume_front("nvvm.");
  // A saturating operation turns a NaN into 0.
  return !Name.contains(".sat") &&
         is_contained({"fma", "fmuladd", "fabs", "sqrt", "rsqrt", "rcp", "ex2"},
                      Name.split('.').first);
}

// One more use of a product would keep it from being fused, and change results.
static bool canBeTested(const Instruction &I) {
  if (const auto *Call = dyn_cast<IntrinsicInst>(&I))
    return Call->getIntrinsicID() != Intrinsic::fabs;
  return is_contained<unsigned>(
      {Instruction::Load, Instruction::FAdd, Instruction::FSub}, I.getOpcode());
}

SmallVector<Value *> uninit::findNaNSinks(ArrayRef<LoadInst *> Loads,
                                          Instruction &End) {
  MapVector<Value *, BitVector> Covers;
  for (const auto &[Index, Load] : enumerate(Loads))
    Covers.try_emplace(Load, Loads.size()).first->second.set(Index);
  for (Instruction &I : make_range(End.getParent()->begin(), End.getIterator()))
    if (passesNaNOn(I)) {
      BitVector Covered(Loads.size());
      for (Value *Operand : I.operand_values())
        if (const auto *Found = Covers.find(Operand); Found != Covers.end())
          Covered |= Found->second;
      if (Covered.any())
        Covers[&I] = std::move(Covered);
    }
  auto Candidates = Covers.takeVector();
  erase_if(Candidates, [](const auto &Each) {
    return !canBeTested(*cast<Instruction>(Each.first));
  });

  SmallVector<Value *> Sinks;
  while (!Candidates.empty()) {
    const auto [Best, Covered] = *max_element(Candidates, [](auto &X, auto &Y) {
      return X.second.count() < Y.second.count();
    });
    Sinks.push_back(Best);
    for (auto &Each : Candidates)
      Each.second.reset(Covered);
    erase_if(Candidates, [](const auto &Each) { return Each.second.none(); });
  }
  return Sinks;
}
