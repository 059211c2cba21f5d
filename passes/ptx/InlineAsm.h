// Binds the operands of an asm statement, $0, $1 and so on, to the call's
// values.

#ifndef CUDASAN_PASSES_PTX_INLINEASM_H
#define CUDASAN_PASSES_PTX_INLINEASM_H

#include "passes/ptx/Parser.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstrTypes.h"

namespace cudasan::ptx {

struct AsmOperand {
  // The constraint, such as "r". Empty if it has alternatives.
  std::string Code;
  // Null for an output that the call returns.
  llvm::Value *Input = nullptr;
  // For an input that shares the register of an output, that output's number.
  std::optional<unsigned> TiedTo;
  // The input is a constant that the back end pastes into the text.
  bool IsImmediate = false;
};

class BoundAsm {
public:
  // Call must be an asm statement.
  explicit BoundAsm(const llvm::CallBase &Call);

  // By number, so the outputs come first.
  llvm::ArrayRef<AsmOperand> operands() const { return Operands; }
  unsigned outputCount() const { return OutputCount; }
  // Null unless operand Number exists and is an input.
  llvm::Value *input(uint64_t Number) const {
    return Number < Operands.size() ? Operands[Number].Input : nullptr;
  }
  // False if an operand is in memory, or its constraint has alternatives.
  bool hasPlainOperands() const { return HasPlainOperands; }

  Snippet parse() const { return parse(/*PastesRegisters=*/false); }
  // Constants that are passed in registers become part of the text too.
  Snippet parseWithAllConstants() const {
    return parse(/*PastesRegisters=*/true);
  }

private:
  Snippet parse(bool PastesRegisters) const;

  const llvm::InlineAsm &Asm;
  llvm::SmallVector<AsmOperand, 4> Operands;
  unsigned OutputCount = 0;
  bool HasPlainOperands = true;
};

} // namespace cudasan::ptx

#endif // CUDASAN_PASSES_PTX_INLINEASM_H
