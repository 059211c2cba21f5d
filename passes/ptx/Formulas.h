// The PTX instructions that addresses and predicates are computed with.

#ifndef CUDASAN_PASSES_PTX_FORMULAS_H
#define CUDASAN_PASSES_PTX_FORMULAS_H

#include "llvm/IR/IRBuilder.h"

namespace cudasan::ptx {

// Words is an instruction's name and modifiers, and Sources are integers of any
// width. Returns the result, or null if it has no formula.
llvm::Value *emitFormula(llvm::ArrayRef<llvm::StringRef> Words,
                         llvm::ArrayRef<llvm::Value *> Sources,
                         llvm::IRBuilderBase &B);

// The address spaces that the modifiers name, in order.
llvm::SmallVector<unsigned, 2> spacesOf(llvm::ArrayRef<llvm::StringRef> Words);

} // namespace cudasan::ptx

#endif // CUDASAN_PASSES_PTX_FORMULAS_H
