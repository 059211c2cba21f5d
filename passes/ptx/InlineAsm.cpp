#include "passes/ptx/InlineAsm.h"

#include "llvm/IR/Constants.h"

using namespace llvm;
using namespace cudasan;

static std::optional<int64_t> numberOf(const Value *Input) {
  const auto *Number = dyn_cast_or_null<ConstantInt>(Input);
  if (!Number || Number->getBitWidth() > 64)
    return std::nullopt;
  return Number->getBitWidth() == 1 ? Number->getZExtValue()
                                    : Number->getSExtValue();
}

ptx::BoundAsm::BoundAsm(const CallBase &Call)
    : Asm(*cast<InlineAsm>(Call.getCalledOperand())) {
  unsigned NextInput = 0;
  for (const InlineAsm::ConstraintInfo &Info : Asm.ParseConstraints()) {
    if (Info.Type == InlineAsm::isClobber)
      continue;
    HasPlainOperands &= !Info.isIndirect && Info.Codes.size() == 1;
    AsmOperand &Bound = Operands.emplace_back();
    if (Info.Codes.size() == 1)
      Bound.Code = Info.Codes.front();
    if (!Info.hasArg()) {
      ++OutputCount;
      continue;
    }
    Bound.Input = Call.getArgOperand(NextInput++);
    Bound.IsImmediate =
        numberOf(Bound.Input) &&
        (is_contained(Info.Codes, "n") || is_contained(Info.Codes, "i"));
    if (unsigned Output = 0; !StringRef(Bound.Code).getAsInteger(10, Output))
      Bound.TiedTo = Output;
  }
}

ptx::Snippet ptx::BoundAsm::parse(bool PastesRegisters) const {
  Immediates Constants;
  for (const auto &[Index, Bound] : enumerate(Operands))
    if (const std::optional<int64_t> Number = numberOf(Bound.Input);
        Number && (Bound.IsImmediate || PastesRegisters))
      Constants[Index] = *Number;
  return ptx::parse(Asm.getAsmString(), Constants);
}
