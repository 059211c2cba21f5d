// Objects whose bounds the compiler knows: locals, by-value parameters, and
// shared, device and constant variables.

#ifndef CUDASAN_PASSES_ACCESS_STATICOBJECT_H
#define CUDASAN_PASSES_ACCESS_STATICOBJECT_H

#include "runtime/abi/Descriptors.h"

#include "llvm/IR/IRBuilder.h"

#include <optional>
#include <string>

namespace cudasan {

struct StaticObject {
  // Null if the optimizer has removed the object.
  llvm::Value *Storage;
  abi::ObjectKind Kind;
  // Empty for dynamic shared memory and alloca().
  std::optional<uint64_t> Size;
  // As in the IR: mangled, or with the suffixes that inlining adds.
  llvm::StringRef RawName;

  static std::optional<StaticObject> of(llvm::Value *V);

  std::string sourceName() const;
  // The size in bytes of one step along each dimension of an array.
  llvm::SmallVector<uint64_t, 2> strides() const;
  llvm::Value *emitSize(llvm::IRBuilderBase &B) const;
};

// Whether V's address can reach code that sees it as a pointer of unknown root.
bool addressEscapes(const llvm::Value &V);

// F's by-value parameters and fixed locals whose address escapes.
llvm::SmallVector<llvm::Value *> escapingLocals(llvm::Function &F);

// Zero if known only at run time.
uint64_t allocatedSize(const llvm::AllocaInst &Local);

} // namespace cudasan

#endif // CUDASAN_PASSES_ACCESS_STATICOBJECT_H
