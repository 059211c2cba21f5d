// Keeps, in the IR, what is known about accesses that the IR itself hides.
//
// Notes are operand bundles, so they follow a call when it is inlined or copied
// and keep their values alive. They last only while a module is instrumented.

#ifndef CUDASAN_PASSES_ACCESS_ACCESSNOTES_H
#define CUDASAN_PASSES_ACCESS_ACCESSNOTES_H

#include "passes/access/Access.h"
#include "passes/access/DelegatedAccess.h"

#include "llvm/IR/Instructions.h"

namespace cudasan {

// Replaces Call with a copy that has notes, if there is anything to note. For
// each result of Call, Outputs has an integer equal to that result, or null.
void attachNotes(llvm::CallInst &Call, llvm::ArrayRef<Access> Accesses,
                 llvm::ArrayRef<DelegatedAccess> Delegated, bool IsComplete,
                 llvm::ArrayRef<llvm::Value *> Outputs);

llvm::SmallVector<Access, 2> notedAccesses(llvm::CallBase &Call);
llvm::SmallVector<DelegatedAccess, 0>
delegatedAccessesOf(const llvm::Instruction &I);

// Whether Call may make accesses other than the noted ones.
bool hasUnknownAccess(const llvm::CallBase &Call);

// The integer that V, a result of a call, was noted to equal; or null.
llvm::Value *notedValueOf(llvm::Value &V);
bool isNotedValue(const llvm::Use &U);

// Makes the check of noted access number Index use Pointer.
void redirectNotedAccess(llvm::CallBase &Call, unsigned Index,
                         llvm::Value *Pointer, bool IsMapped);
// Number counts only the accesses that are tiles.
void resizeNotedTile(llvm::CallBase &Call, unsigned Number, llvm::Value *Size);

// Pointer is the operand of an ordinary access to another block's shared
// memory. Makes the access's check use Own, the same place in this block's.
void redirectMappedAccess(llvm::Use &Pointer, llvm::Value *Own);
void followRedirection(Access &A);

// Whether I is a load that must stay where it is (see tag::PinnedLoad).
bool isPinnedLoad(const llvm::Instruction &I);

void eraseNotes(llvm::Module &M);

} // namespace cudasan

#endif // CUDASAN_PASSES_ACCESS_ACCESSNOTES_H
