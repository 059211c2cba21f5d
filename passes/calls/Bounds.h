// The values that travel with a pointer.

#ifndef CUDASAN_PASSES_CALLS_BOUNDS_H
#define CUDASAN_PASSES_CALLS_BOUNDS_H

#include "llvm/IR/ValueHandle.h"

#include <array>

namespace cudasan {

// Three i64 values; runtime/abi/Descriptors.h explains the origin.
struct Bounds {
  static constexpr unsigned WordCount = 3;
  std::array<llvm::WeakTrackingVH, WordCount> Words;

  llvm::Value *begin() const { return Words[0]; }
  llvm::Value *end() const { return Words[1]; }
  llvm::Value *origin() const { return Words[2]; }
};

} // namespace cudasan

#endif // CUDASAN_PASSES_CALLS_BOUNDS_H
