// A pointer as a base, scaled indices and a constant.

#ifndef CUDASAN_PASSES_ACCESS_ADDRESS_H
#define CUDASAN_PASSES_ACCESS_ADDRESS_H

#include "llvm/IR/IRBuilder.h"

#include <tuple>
#include <vector>

namespace cudasan {

struct Address {
  struct Term {
    llvm::Value *Index;
    int64_t Scale;
  };

  // The first value on the way back that is neither a GEP nor a cast.
  llvm::Value *Base = nullptr;
  llvm::SmallVector<Term, 2> Terms;
  int64_t Constant = 0;

  static Address of(llvm::Value *Pointer, const llvm::DataLayout &DL);

  // The distance from Base, in wrapping arithmetic: a bad offset must not be
  // poison, or the optimizer could drop its check.
  llvm::Value *emitOffset(llvm::IRBuilderBase &B, llvm::IntegerType *Ty) const;

  bool hasTermsAlignedTo(llvm::Align A, const llvm::DataLayout &DL) const;
};

// Addresses with the same Variable differ by the difference of their Constants.
// A family sees through `a[i + 1]`, where Address takes `i + 1` for one opaque
// index.
struct AddressFamily {
  using Key = std::vector<std::tuple<llvm::Value *, unsigned, int64_t>>;

  Key Variable;
  int64_t Constant;

  static AddressFamily of(const Address &A);
};

inline int64_t wrappingAdd(int64_t A, int64_t B) {
  return int64_t(uint64_t(A) + uint64_t(B));
}

inline int64_t wrappingMultiply(int64_t A, int64_t B) {
  return int64_t(uint64_t(A) * uint64_t(B));
}

} // namespace cudasan

#endif // CUDASAN_PASSES_ACCESS_ADDRESS_H
