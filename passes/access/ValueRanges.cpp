#include "passes/access/ValueRanges.h"

#include "llvm/ADT/SetVector.h"

using namespace llvm;

ConstantRange cudasan::ValueRanges::ofChoices(Value *Index) {
  constexpr size_t MaxValues = 32;
  ConstantRange Range = ConstantRange::getEmpty(64);
  SmallSetVector<Value *, 8> Values;
  // An extension leaves a number alone unless it is negative.
  Values.insert(isa<SExtInst, ZExtInst>(Index)
                    ? cast<CastInst>(Index)->getOperand(0)
                    : Index);
  for (size_t Next = 0; Next < Values.size(); ++Next)
    if (auto *Number = dyn_cast<ConstantInt>(Values[Next]);
        Number && !Number->isNegative())
      Range = Range.unionWith(Number->getValue().sextOrTrunc(64));
    else if (auto *Phi = dyn_cast<PHINode>(Values[Next]);
             Phi && Values.size() < MaxValues)
      Values.insert_range(Phi->incoming_values());
    else
      return ConstantRange::getFull(64);
  return Range;
}
