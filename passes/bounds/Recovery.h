// Leaves out an access that has been reported, for -fsanitize-recover.

#ifndef CUDASAN_PASSES_BOUNDS_RECOVERY_H
#define CUDASAN_PASSES_BOUNDS_RECOVERY_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/IR/Instruction.h"

namespace cudasan {

// What the check of one of an instruction's accesses found.
struct Permission {
  // The access's index in boundedAccessesOf(the instruction).
  unsigned AccessIndex;
  llvm::Value *IsGranted;
};

// Makes I touch no memory that it has no permission for. What it would have
// read is zero, except that a compare-and-swap appears to succeed.
void skipUnlessPermitted(llvm::Instruction &I,
                         llvm::ArrayRef<Permission> Permissions);

} // namespace cudasan

#endif // CUDASAN_PASSES_BOUNDS_RECOVERY_H
