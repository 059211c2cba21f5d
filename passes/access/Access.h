// One description for every kind of memory access.

#ifndef CUDASAN_PASSES_ACCESS_ACCESS_H
#define CUDASAN_PASSES_ACCESS_ACCESS_H

#include "runtime/abi/Contents.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/IR/Instruction.h"

#include <optional>

namespace cudasan {

// No instruction on shared or local memory moves more bytes, or demands a
// stricter alignment.
constexpr llvm::Align WidestOnChip = llvm::Align::Constant<16>();

// The widest access that one instruction of F can make through Pointer.
llvm::Align widestAccess(const llvm::Value &Pointer, const llvm::Function &F);

enum class AccessRole : uint8_t {
  Ordinary,
  // The shared side of a tensor copy. Only the map knows its size, so until
  // cuda-bounds has asked, Size is the least that a tile can have.
  Tile,
  // Only bounds are checked for the next two, and accessesOf leaves them out.
  //
  // Of a tensor map, by an instruction that builds one.
  MapUpdate,
  // The last bytes of a matrix that wgmma reads. The offset is made from
  // address bits, but cannot lead to another object.
  MatrixEnd,
};

struct Access {
  llvm::Instruction *Inst;
  llvm::Value *Pointer;
  // In bytes; a constant except for some copies and matrix tiles.
  llvm::Value *Size;
  llvm::Align Alignment;
  abi::AccessType Type;
  // If set, the access happens only where this is true.
  llvm::Value *IsActive = nullptr;
  // False if recovery must not skip the access, because other threads wait for
  // it.
  bool IsSkippable = true;
  // The instruction demands Alignment, however few bytes it touches.
  bool IsAlignmentExact = false;
  // The access is to another block's shared memory, and Pointer is the same
  // place in this block's.
  bool IsMapped = false;
  AccessRole Role = AccessRole::Ordinary;

  bool isOnlyBounded() const { return Role >= AccessRole::MapUpdate; }
  std::optional<uint64_t> constantSize() const;
};

// The accesses that I makes, reads first. Those of inline PTX and of most NVVM
// intrinsics appear only after exposeHiddenAccesses.
llvm::SmallVector<Access, 2> accessesOf(llvm::Instruction &I);
// The same, with those of which only bounds are checked.
llvm::SmallVector<Access, 2> boundedAccessesOf(llvm::Instruction &I);

// Use these two for the accesses that the checks themselves make.
void exemptFromChecks(llvm::Instruction &I);
bool isExemptFromChecks(const llvm::Instruction &I);

// What I asks for, if I is a call from <cudasan/cudasan.h>. Such a call counts
// as an access of its range.
std::optional<abi::RangeRequest> rangeRequestOf(const llvm::Instruction &I);

// False in the address spaces that have no generic address to compare.
bool isCheckable(const Access &A);

// If I touches memory in a way that accessesOf cannot describe, names the way.
std::optional<llvm::StringRef> hiddenAccessOf(const llvm::Instruction &I);

} // namespace cudasan

#endif // CUDASAN_PASSES_ACCESS_ACCESS_H
