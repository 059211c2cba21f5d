// Makes locals start out unwritten, in a way that the optimizer can neither
// fold nor be slowed by.
//
// Each local starts as a copy of an external variable of its own. Writing the
// local deletes the copy, and promoting the local leaves a load of that
// variable for each part that may be read before it is written.

#ifndef CUDASAN_PASSES_UNINIT_LOCALS_H
#define CUDASAN_PASSES_UNINIT_LOCALS_H

#include "passes/access/StaticObject.h"

namespace cudasan::uninit {

// The first runs before Clang's scalars are promoted, and the second after.
void poisonLocals(llvm::Function &F);
void dropNeedlessReads(llvm::Function &F);

// Call this after the optimizer. It fills the locals that are left in memory,
// and puts a RegisterRead before each use of a promoted local that may be
// unwritten.
void resolveLocalPoison(llvm::Module &M);

// A read of a promoted local. In the IR it is `select IsUnwritten, V, V`, so
// that it can be inlined and copied.
struct RegisterRead {
  llvm::Value *IsUnwritten;
  StaticObject Variable;
  uint64_t Offset;

  static std::optional<RegisterRead> of(llvm::Instruction &I);
};

// Looks through a RegisterRead.
llvm::Value *stripRegisterRead(llvm::Value *V);

void eraseRegisterReads(llvm::Function &F);

} // namespace cudasan::uninit

#endif // CUDASAN_PASSES_UNINIT_LOCALS_H
