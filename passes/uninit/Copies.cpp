#include "passes/uninit/Copies.h"

#include "passes/direct/ProofObligations.h"
#include "passes/uninit/AccessedValue.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace cudasan::uninit;

void cudasan::uninit::expandSmallCopies(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    auto *Copy = dyn_cast<MemTransferInst>(&I);
    const auto *Length =
        Copy ? dyn_cast<ConstantInt>(Copy->getLength()) : nullptr;
    if (!Length || Length->isZero())
      continue;
    const uint64_t Size = Length->getZExtValue();
    const Align To = Copy->getDestAlign().valueOrOne();
    const Align From = Copy->getSourceAlign().valueOrOne();
    const uint64_t Unit =
        MinAlign(Size, std::min({To, From, Align(4)}).value());
    if (Size / Unit > AccessedValue::MaxUnits)
      continue;
    IRBuilder<> B(Copy);
    Type *Ty = FixedVectorType::get(B.getIntNTy(Unit * 8), Size / Unit);
    // Both sides must agree on the unit.
    const auto Limited = [Unit](Align A) { return Unit < 4 ? Align(Unit) : A; };
    LoadInst *Load = B.CreateAlignedLoad(Ty, Copy->getRawSource(),
                                         Limited(From), Copy->isVolatile());
    direct::moveObligation(*Copy, 0, *Load);
    direct::moveObligation(*Copy, 1,
                           *B.CreateAlignedStore(Load, Copy->getRawDest(),
                                                 Limited(To),
                                                 Copy->isVolatile()));
    Copy->eraseFromParent();
  }
}
