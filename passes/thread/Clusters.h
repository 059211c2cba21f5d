// Tells the runtime whose shared memory an access is to, in a cluster.

#ifndef CUDASAN_PASSES_THREAD_CLUSTERS_H
#define CUDASAN_PASSES_THREAD_CLUSTERS_H

#include "passes/access/Access.h"

#include "llvm/IR/IRBuilder.h"

namespace cudasan::thread {

// The program's own pointer, if A is a load, store or atomic that IsMapped.
llvm::Value *mappedPointerOf(const Access &A);
bool hasMappedAccesses(llvm::Function &F);

// Returns the bits that abi::AccessUse has for A's owner.
llvm::Value *emitOwner(llvm::IRBuilderBase &B, const Access &A);

// Ranks has a bit for each block of the cluster.
llvm::Value *emitIsOwnBlockAmong(llvm::IRBuilderBase &B, llvm::Value *Ranks);

} // namespace cudasan::thread

#endif // CUDASAN_PASSES_THREAD_CLUSTERS_H
