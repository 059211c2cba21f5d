// Makes locals start out unwritten, in a way that the optimizer can neither
// fold nor be slowed by.
//
// Each starts as a copy of an external variable of its own. Writing the local
// deletes the copy, and promoting it leaves a load of that variable for each
// part that may be read first.

#ifndef CUDASAN_PASSES_UNINIT_LOCALS_H
#define CUDASAN_PASSES_UNINIT_LOCALS_H

#include "passes/access/StaticObject.h"

namespace cudasan::uninit {

// These run before and after Clang's scalars are promoted.
void poisonLocals(llvm::Function &F);
void dropNeedlessReads(llvm::Function &F);

// After the optimizer: fills the locals that are left in memory, and puts a
// RegisterRead before each use of one that is not.
void resolveLocalPoison(llvm::Module &M);

// It is `select IsUnwritten, V, V`, so that it can be inlined and copied.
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
