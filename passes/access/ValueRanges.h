// What the compiler can prove about the values of indices.

#ifndef CUDASAN_PASSES_ACCESS_VALUERANGES_H
#define CUDASAN_PASSES_ACCESS_VALUERANGES_H

#include "passes/access/Address.h"

#include "llvm/Analysis/LazyValueInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"

namespace cudasan {

class ValueRanges {
public:
  ValueRanges(llvm::LazyValueInfo &LVI, llvm::ScalarEvolution &SE)
      : LVI(LVI), SE(SE) {}

  // Sign-extended to 64 bits.
  llvm::ConstantRange of(llvm::Value *Index, llvm::Instruction *At) {
    return LVI.getConstantRange(Index, At, /*UndefAllowed=*/false)
        .intersectWith(SE.getSignedRange(SE.getSCEV(Index)),
                       llvm::ConstantRange::Signed)
        .sextOrTrunc(64)
        .intersectWith(ofChoices(Index), llvm::ConstantRange::Signed);
  }

  llvm::ConstantRange ofOffset(const Address &A, llvm::Instruction *At) {
    const auto Number = [](int64_t N) { return llvm::APInt(64, N, true); };
    llvm::ConstantRange Offset(Number(A.Constant));
    for (const Address::Term &T : A.Terms)
      Offset = Offset.add(of(T.Index, At).multiply(Number(T.Scale)));
    return Offset;
  }

private:
  // LLVM's analyses give up on phis that pass constants round, as the numbers
  // of a ring of buffers are.
  static llvm::ConstantRange ofChoices(llvm::Value *Index);

  llvm::LazyValueInfo &LVI;
  llvm::ScalarEvolution &SE;
};

} // namespace cudasan

#endif // CUDASAN_PASSES_ACCESS_VALUERANGES_H
