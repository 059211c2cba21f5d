// An access whose value can be compared with the poison.

#ifndef CUDASAN_PASSES_UNINIT_ACCESSEDVALUE_H
#define CUDASAN_PASSES_UNINIT_ACCESSEDVALUE_H

#include "passes/access/Access.h"

#include "llvm/IR/IRBuilder.h"

namespace cudasan::uninit {

// A scalar or a vector that is loaded or stored.
struct Piece {
  // The piece is this value, or the field of this value at Path.
  llvm::Value *Whole;
  llvm::SmallVector<unsigned, 2> Path;
  // Where its bits start in the whole value.
  unsigned FirstBit;
  // The distance in bytes from the access's pointer.
  uint64_t Offset;
  unsigned Size;
  // The bytes that are tested at once: 1, 2 or 4.
  unsigned Unit;

  unsigned unitCount() const { return Size / Unit; }
  // The piece's units, as integers.
  llvm::SmallVector<llvm::Value *, 4> emitUnits(llvm::IRBuilderBase &B) const;
};

struct AccessedValue {
  enum Role : uint8_t {
    Load,
    Store,
    // An atomic that computes with the old value, or compares it.
    Accumulate,
    Exchange,
    // An atomic that sets or clears bits, and leaves the others as they are.
    SetBits,
  };
  // The most units in a piece, since each needs a flag.
  static constexpr unsigned MaxUnits = abi::ComputedFlag;

  Access What;
  // Code that tests the value goes before this instruction.
  llvm::Instruction *After;
  Role Does;
  // For an atomic, these are the pieces of the old value.
  llvm::SmallVector<Piece, 1> Pieces;
  llvm::Value *AtomicOperand = nullptr;
  // What the atomic does with its operand, if that is known.
  llvm::AtomicRMWInst::BinOp Operation = llvm::AtomicRMWInst::BAD_BINOP;

  // Empty for a copy or a fill, and for an instruction whose values are not in
  // the IR.
  static std::optional<AccessedValue> of(llvm::Instruction &I);
};

// The unit in which the copy of a by-value parameter is tested.
unsigned unitOfByValue(const llvm::Argument &Parameter);

} // namespace cudasan::uninit

#endif // CUDASAN_PASSES_UNINIT_ACCESSEDVALUE_H
