// Knows which bytes each PTX memory instruction touches. An NVVM intrinsic is
// named after its instruction, so one table serves both.

#ifndef CUDASAN_PASSES_PTX_EFFECTS_H
#define CUDASAN_PASSES_PTX_EFFECTS_H

#include "passes/access/Access.h"
#include "passes/access/DelegatedAccess.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"

namespace cudasan::ptx {

// An instruction that reaches memory. An operand that is not known is null.
struct MemoryOperation {
  // The name, then the modifiers.
  llvm::SmallVector<llvm::StringRef, 8> Words;
  // Pointers in the state space that the instruction gives them.
  llvm::SmallVector<llvm::Value *, 3> Addresses;
  // The scalar operands that follow the first address, or all those of wgmma.
  llvm::SmallVector<llvm::Value *, 3> Numbers;
  // Of an address such as [map, {x, y}], whose place in Addresses is null: the
  // map or handle as an integer, and the vector.
  llvm::Value *Through = nullptr;
  llvm::SmallVector<llvm::Value *, 5> Coordinates = {};
  // The vector that follows the addresses.
  llvm::SmallVector<llvm::Value *, 3> Offsets = {};
};

struct Effects {
  // The Inst of each access is unset.
  llvm::SmallVector<Access, 2> Accesses;
  // False if the instruction may make other accesses too.
  bool IsComplete = true;
  llvm::SmallVector<DelegatedAccess, 0> Delegated = {};
};

// Emits what it takes to compute sizes and predicates.
Effects effectsOf(const MemoryOperation &Op, llvm::IRBuilderBase &B);
Effects effectsOf(llvm::IntrinsicInst &Call, llvm::IRBuilderBase &B);

// The rows or columns that a wmma loads or stores, a stride apart.
struct MatrixTile {
  unsigned Lines, Length, Bits;
};
std::optional<MatrixTile> tileOf(llvm::ArrayRef<llvm::StringRef> Words);

// Whether Name is that of an instruction on a texture or a surface.
bool takesHandle(llvm::StringRef Name);

// Whether other threads may be waiting for this thread to run the instruction.
bool isAwaited(llvm::ArrayRef<llvm::StringRef> Words);

// The width of a type such as "u32" or "f16x2", or zero if Word is no type.
unsigned bitsOfType(llvm::StringRef Word);

} // namespace cudasan::ptx

#endif // CUDASAN_PASSES_PTX_EFFECTS_H
