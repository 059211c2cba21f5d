#include "passes/tuning/Reductions.h"

#include "passes/access/Roots.h"
#include "passes/direct/Expressions.h"
#include "passes/support/Tags.h"
#include "passes/support/Target.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace cudasan;

// The operation and the letter of its type, or nothing if `red` lacks it.
static StringRef operationOf(const AtomicRMWInst &Atomic) {
  constexpr std::pair<AtomicRMWInst::BinOp, const char *> Table[] = {
      {AtomicRMWInst::Add, "add.u"}, {AtomicRMWInst::FAdd, "add.f"},
      {AtomicRMWInst::And, "and.b"}, {AtomicRMWInst::Or, "or.b"},
      {AtomicRMWInst::Xor, "xor.b"}, {AtomicRMWInst::Min, "min.s"},
      {AtomicRMWInst::Max, "max.s"}, {AtomicRMWInst::UMin, "min.u"},
      {AtomicRMWInst::UMax, "max.u"}};
  for (const auto &[Operation, Name] : Table)
    if (Operation == Atomic.getOperation())
      return Name;
  return "";
}

static StringRef constraintOf(const Type &Ty) {
  if (Ty.isFloatTy() || Ty.isDoubleTy())
    return Ty.isFloatTy() ? "f" : "d";
  if (Ty.isIntegerTy(32) || Ty.isIntegerTy(64))
    return Ty.isIntegerTy(32) ? "r" : "l";
  return "";
}

// The back end takes a kernel's pointers to be global, but cannot see into an
// asm statement.
static bool isGlobal(const Value *Pointer) {
  return all_of(rootsOf(Pointer, NoStepLimit), [](const Value *Root) {
    return Root->getType()->getPointerAddressSpace() ==
               NVPTXAS::ADDRESS_SPACE_GLOBAL ||
           direct::fieldOf(*const_cast<Value *>(Root));
  });
}

// The back end gives an atomicrmw no order and no scope, and `red` has the same
// defaults as `atom`.
static void formReduction(AtomicRMWInst &Atomic) {
  Type *Ty = Atomic.getType();
  const StringRef Operation = operationOf(Atomic), Letter = constraintOf(*Ty);
  if (!Atomic.use_empty() || Operation.empty() || Letter.empty() ||
      !isGlobal(Atomic.getPointerOperand()))
    return;
  IRBuilder<> B(&Atomic);
  Value *Pointer = B.CreateAddrSpaceCast(
      Atomic.getPointerOperand(), B.getPtrTy(NVPTXAS::ADDRESS_SPACE_GLOBAL));
  const std::string Text = ("red.global." + Operation +
                            Twine(Ty->getScalarSizeInBits()) + " [$0], $1;")
                               .str();
  B.CreateCall(
      InlineAsm::get(
          FunctionType::get(B.getVoidTy(), {Pointer->getType(), Ty}, false),
          Text, ("l," + Letter + ",~{memory}").str(), /*hasSideEffects=*/true),
      {Pointer, Atomic.getValOperand()});
  Atomic.eraseFromParent();
}

void cudasan::formReductions(Module &M) {
  for (Function &F : M)
    if (!F.hasOptNone() && !F.hasFnAttribute(tag::Runtime))
      for (Instruction &I : make_early_inc_range(instructions(F)))
        if (auto *Atomic = dyn_cast<AtomicRMWInst>(&I))
          formReduction(*Atomic);
}
