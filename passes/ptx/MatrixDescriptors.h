// Works out where a matrix that wgmma reads from shared memory ends.

#ifndef CUDASAN_PASSES_PTX_MATRIXDESCRIPTORS_H
#define CUDASAN_PASSES_PTX_MATRIXDESCRIPTORS_H

#include "passes/access/Access.h"

#include "llvm/IR/IRBuilder.h"

namespace cudasan::ptx {

// An operand of a dense wgmma, which always has 32 bytes along K.
struct SharedMatrix {
  // An i64.
  llvm::Value *Descriptor;
  // The length along M or N.
  unsigned Rows;
  // Elements that are adjacent in memory lie along M or N, and not along K.
  bool IsTransposed;
};

// A read of the matrix's last bytes. Empty unless the descriptor is plainly
// made from the address of one variable.
std::optional<Access> emitEndOf(const SharedMatrix &Matrix,
                                llvm::IRBuilderBase &B);

// Whether I is the wgmma.fence that starts a batch of products.
bool isMatrixFence(const llvm::Instruction &I);
bool isMatrixProduct(const llvm::Instruction &I);

// Whether A is a matrix's end, and a later product of its batch reads the same
// variable. A batch works its way up through its tiles, so only the last
// product is worth a test.
bool isFollowedInBatch(const Access &A);

} // namespace cudasan::ptx

#endif // CUDASAN_PASSES_PTX_MATRIXDESCRIPTORS_H
