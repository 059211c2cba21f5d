// Tells whose code an instruction is, and how the source wrote an access. That
// decides what counts as using an unwritten value.

#ifndef CUDASAN_PASSES_UNINIT_CODEORIGIN_H
#define CUDASAN_PASSES_UNINIT_CODEORIGIN_H

#include "passes/support/Config.h"
#include "runtime/abi/Contents.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Instructions.h"

namespace cudasan::uninit {

enum class CodeOrigin : uint8_t {
  User,
  // Math functions, halves, intrinsics and the like. They stand for operators,
  // so their branches are no use of a value.
  Operator,
  // Thrust, CUB and libcu++, which copy padding and compute on partial tiles.
  Library,
};

class CodeOrigins {
public:
  explicit CodeOrigins(const Config &Cfg) : Cfg(Cfg) {}

  CodeOrigin of(const llvm::Function &F);
  CodeOrigin of(const llvm::Instruction &I);
  CodeOrigin of(const llvm::DILocation &Innermost);
  static abi::ValueKind kindOfLoad(llvm::Instruction &Load);
  abi::ValueKind kindOfStore(const llvm::Instruction &Store);

private:
  CodeOrigin of(const llvm::DIFile *File);

  const Config &Cfg;
  llvm::DenseMap<const llvm::DIFile *, CodeOrigin> ByFile;
};

// Run this before the optimizer, which turns a struct copy into scalar
// accesses.
void markScalarAccesses(llvm::Function &F);

} // namespace cudasan::uninit

#endif // CUDASAN_PASSES_UNINIT_CODEORIGIN_H
