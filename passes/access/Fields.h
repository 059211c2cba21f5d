// Recovers what the source said about structs from Clang's unoptimized IR.

#ifndef CUDASAN_PASSES_ACCESS_FIELDS_H
#define CUDASAN_PASSES_ACCESS_FIELDS_H

#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"

#include <string>

namespace cudasan {

// One index of a GEP, or the stride of a pointer that a loop advances.
struct PathStep {
  // The type that the step arrives at.
  llvm::Type *Target;
  // Null for a loop's pointer.
  llvm::Value *Index;
  // Set if the step selects a field.
  llvm::StructType *Struct = nullptr;
  llvm::PHINode *Cursor = nullptr;

  unsigned field() const {
    return llvm::cast<llvm::ConstantInt>(Index)->getZExtValue();
  }
};

// How a pointer was computed, last step first.
struct AccessPath {
  llvm::SmallVector<PathStep, 8> Steps;
  llvm::Value *Base = nullptr;

  static AccessPath of(llvm::Value *Pointer);
};

// False for unions, and for the types that Clang makes up for initializers.
bool hasSeparateFields(const llvm::Type *Ty);

// Whether Outer is Inner, or an array of it with any number of dimensions.
bool isArrayOf(llvm::Type *Outer, const llvm::Type *Inner);

// As isArrayOf, but Inner may also be the first field of a struct.
bool startsWith(llvm::Type *Outer, const llvm::Type *Inner);

class Fields {
public:
  // Construct this before the optimizer, since field names come from the names
  // of Clang's values.
  explicit Fields(llvm::Module &M);

  // Empty if no instruction selects the field.
  llvm::StringRef nameOf(const PathStep &Field) const;

  // Whether at most padding follows the field in its struct.
  bool isLast(const PathStep &Field) const;

private:
  void collect(llvm::Function &F);

  const llvm::DataLayout &DL;
  llvm::DenseMap<std::pair<llvm::StructType *, unsigned>, std::string> Names;
};

} // namespace cudasan

#endif // CUDASAN_PASSES_ACCESS_FIELDS_H
