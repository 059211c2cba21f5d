#include "passes/thread/Inputs.h"

#include "passes/access/Roots.h"
#include "passes/support/CallGraph.h"
#include "passes/support/Target.h"
#include "passes/thread/SyncRoles.h"
#include "runtime/abi/Threads.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace cudasan;
using namespace cudasan::thread;

KernelInputs::KernelInputs(Function &Kernel, Instruction &Start)
    : AtStart(&Start) {
  for (Function *F : reachedFrom(Kernel))
    for (Instruction &I : instructions(*F))
      if (syncRoleOf(I).IsRecorded)
        for (const Access &A : accessesOf(I))
          if (A.Type == abi::AccessType::Write)
            addWrite(A.Pointer);
}

std::optional<KernelInputs::Source>
KernelInputs::sourceOf(const Value &Object) {
  auto *Base = const_cast<Value *>(&Object);
  auto *Load = dyn_cast<LoadInst>(Base);
  int64_t Offset = 0;
  if (Load)
    Base = GetPointerBaseWithConstantOffset(Load->getPointerOperand(), Offset,
                                            Load->getDataLayout());
  auto *Parameter = dyn_cast<Argument>(Base);
  if (!Parameter || !isKernel(*Parameter->getParent()) ||
      Parameter->hasByValAttr() != (Load != nullptr))
    return std::nullopt;
  return Source(Parameter, Offset);
}

void KernelInputs::addWrite(Value *Pointer) {
  if (Pointer->getType()->getPointerAddressSpace() >
      NVPTXAS::ADDRESS_SPACE_GLOBAL)
    return;
  for (const Value *Object : rootsOf(Pointer, NoStepLimit))
    if (const std::optional<Source> S = sourceOf(*Object))
      Written.insert(*S);
    else if (!isa<AllocaInst, GlobalVariable, ConstantData>(Object))
      WritesAnywhere = true;
}

Value *KernelInputs::emitAddressOf(Source S) {
  const auto [Parameter, Offset] = S;
  if (!Parameter->hasByValAttr())
    return emitAddress(AtStart, Parameter);
  return AtStart.CreateAlignedLoad(
      AtStart.getInt64Ty(),
      AtStart.CreatePtrAdd(Parameter, AtStart.getInt64(Offset)),
      commonAlignment(Parameter->getParamAlign().valueOrOne(), Offset));
}

Value *KernelInputs::emitIsWritten(Source S) {
  IRBuilderBase &B = AtStart;
  if (Written.empty() || Written.contains(S))
    return B.getInt1(!Written.empty());
  Value *&Test = Tests[S];
  if (Test)
    return Test;
  Value *Bounds =
      B.CreateCall(B.GetInsertBlock()->getModule()->getOrInsertFunction(
                       abi::FindAllocationName,
                       FixedVectorType::get(B.getInt64Ty(), 2), B.getInt64Ty()),
                   emitAddressOf(S));
  Value *Begin = B.CreateExtractElement(Bounds, uint64_t(0));
  Value *Size = B.CreateSub(B.CreateExtractElement(Bounds, 1), Begin);
  for (const Source &Target : Written) {
    Value *IsInside =
        B.CreateICmpULE(B.CreateSub(emitAddressOf(Target), Begin), Size);
    Test = Test ? B.CreateOr(Test, IsInside) : IsInside;
  }
  return Test;
}

Value *KernelInputs::emitMayBeWritten(IRBuilderBase &B, Value *Pointer) {
  const SmallVector<const Value *> Objects = rootsOf(Pointer, NoStepLimit);
  if (WritesAnywhere ||
      !all_of(Objects, [](const Value *V) { return sourceOf(*V); }))
    return nullptr;
  Value *Result = nullptr;
  for (const Value *Object : Objects)
    if (const std::optional<Source> S = sourceOf(*Object))
      Result =
          Result ? B.CreateOr(Result, emitIsWritten(*S)) : emitIsWritten(*S);
  return Result;
}
