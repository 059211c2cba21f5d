#include "passes/support/RingCounters.h"

#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace cudasan;

std::optional<RingStep> cudasan::asRingStep(Value *V) {
  CmpPredicate Predicate;
  Value *Tested = nullptr, *Next = nullptr, *Other = nullptr, *Before = nullptr;
  const APInt *Limit = nullptr;
  if (!match(V, m_Select(m_ICmp(Predicate, m_Value(Tested), m_APInt(Limit)),
                         m_Value(Next), m_Value(Other))))
    return std::nullopt;
  // The values of Next that the select keeps.
  ConstantRange Kept = ConstantRange::makeExactICmpRegion(Predicate, *Limit);
  if (match(Next, m_Zero())) {
    std::swap(Next, Other);
    Kept = Kept.inverse();
  }
  if (!V->getType()->isIntegerTy() || Limit->getBitWidth() > 64 ||
      !match(Other, m_Zero()) ||
      !match(Next, m_Add(m_Value(Before), m_One())) ||
      (Tested != Next && Tested != Before))
    return std::nullopt;
  const APInt One(Limit->getBitWidth(), 1);
  if (Tested == Before)
    Kept = Kept.add(One);
  if (Kept.isFullSet() || !Kept.contains(One) ||
      !Kept.getUpper().isStrictlyPositive())
    return std::nullopt;
  return RingStep{Before, Kept.getUpper().getZExtValue()};
}
