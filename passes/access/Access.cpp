#include "passes/access/Access.h"

#include "passes/access/AccessNotes.h"
#include "passes/access/Roots.h"
#include "passes/support/Tags.h"
#include "passes/support/Target.h"
#include "runtime/abi/Dumps.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;
using namespace cudasan;
using abi::AccessType;

std::optional<uint64_t> Access::constantSize() const {
  if (const auto *Constant = dyn_cast<ConstantInt>(Size))
    return Constant->getZExtValue();
  return std::nullopt;
}

static Access typedAccess(Instruction &I, Value *Pointer, Type *Accessed,
                          MaybeAlign Alignment, AccessType Kind) {
  const DataLayout &DL = I.getDataLayout();
  return {&I, Pointer,
          ConstantInt::get(Type::getInt64Ty(I.getContext()),
                           DL.getTypeStoreSize(Accessed)),
          Alignment.value_or(DL.getABITypeAlign(Accessed)), Kind};
}

// The block- and system-scoped atomics, such as atomicAdd_block.
static bool isScopedAtomic(const IntrinsicInst &Call) {
  return Call.getCalledFunction()->getName().starts_with("llvm.nvvm.atomic.");
}

static SmallVector<Access, 2> accessesOfIntrinsic(IntrinsicInst &Call) {
  SmallVector<Access, 2> Accesses;
  if (auto *Copy = dyn_cast<MemTransferInst>(&Call))
    Accesses.push_back({Copy, Copy->getRawSource(), Copy->getLength(),
                        Copy->getSourceAlign().valueOrOne(), AccessType::Read});
  if (auto *Fill = dyn_cast<MemIntrinsic>(&Call))
    Accesses.push_back({Fill, Fill->getRawDest(), Fill->getLength(),
                        Fill->getDestAlign().valueOrOne(), AccessType::Write});
  else if (isScopedAtomic(Call))
    Accesses.push_back(typedAccess(Call, Call.getArgOperand(0), Call.getType(),
                                   std::nullopt, AccessType::Write));
  return Accesses;
}

Align cudasan::widestAccess(const Value &Pointer, const Function &F) {
  constexpr unsigned FirstWithWideVectors = 100;
  if (architectureOf(F) < FirstWithWideVectors)
    return WidestOnChip;
  const Value *Object = rootOf(&Pointer);

  const bool MayBeGlobal =
      !isThreadLocal(*Object) && Object->getType()->getPointerAddressSpace() <=
                                     NVPTXAS::ADDRESS_SPACE_GLOBAL;
  return MayBeGlobal ? Align(32) : WidestOnChip;
}

void cudasan::exemptFromChecks(Instruction &I) { I.setNoSanitizeMetadata(); }

bool cudasan::isExemptFromChecks(const Instruction &I) {
  return I.hasMetadata(LLVMContext::MD_nosanitize);
}

std::optional<abi::RangeRequest> cudasan::rangeRequestOf(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  if (!Call || Call->getCalledOperand()->getName() != tag::RangeRequest)
    return std::nullopt;
  const auto *Request = dyn_cast<ConstantInt>(Call->getArgOperand(0));
  return Request ? std::optional(abi::RangeRequest(Request->getZExtValue()))
                 : std::nullopt;
}

// Passing a struct by value copies it from wherever it lies.
static SmallVector<Access, 2> accessesOfCall(CallBase &Call) {
  if (const std::optional<abi::RangeRequest> Request = rangeRequestOf(Call))
    return {{&Call, Call.getArgOperand(1), Call.getArgOperand(2), Align(1),
             Request == abi::RangeRequest::AssertWritten ? AccessType::Read
                                                         : AccessType::Write}};
  if (Call.getCalledOperand()->getName() == abi::DumpName)
    return {{&Call, Call.getArgOperand(0), Call.getArgOperand(1), Align(1),
             AccessType::Read}};
  SmallVector<Access, 2> Accesses;
  for (unsigned Index = 0; Index < Call.arg_size(); ++Index)
    if (Call.isByValArgument(Index))
      Accesses.push_back(typedAccess(Call, Call.getArgOperand(Index),
                                     Call.getParamByValType(Index), Align(1),
                                     AccessType::Read));
  return Accesses;
}

static SmallVector<Access, 2> ordinaryAccessesOf(Instruction &I) {
  if (auto *Load = dyn_cast<LoadInst>(&I))
    return {typedAccess(I, Load->getPointerOperand(), Load->getType(),
                        Load->getAlign(), AccessType::Read)};
  if (auto *Store = dyn_cast<StoreInst>(&I))
    return {typedAccess(I, Store->getPointerOperand(),
                        Store->getValueOperand()->getType(), Store->getAlign(),
                        AccessType::Write)};
  if (auto *Update = dyn_cast<AtomicRMWInst>(&I))
    return {typedAccess(I, Update->getPointerOperand(), Update->getType(),
                        Update->getAlign(), AccessType::Write)};
  if (auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I))
    return {typedAccess(I, Swap->getPointerOperand(),
                        Swap->getCompareOperand()->getType(), Swap->getAlign(),
                        AccessType::Write)};
  if (auto *Intrinsic = dyn_cast<IntrinsicInst>(&I))
    return accessesOfIntrinsic(*Intrinsic);
  if (auto *Call = dyn_cast<CallBase>(&I))
    return accessesOfCall(*Call);
  return {};
}

SmallVector<Access, 2> cudasan::boundedAccessesOf(Instruction &I) {
  if (isExemptFromChecks(I))
    return {};
  SmallVector<Access, 2> Accesses = ordinaryAccessesOf(I);
  for_each(Accesses, followRedirection);
  if (auto *Call = dyn_cast<CallBase>(&I))
    append_range(Accesses, notedAccesses(*Call));
  return Accesses;
}

SmallVector<Access, 2> cudasan::accessesOf(Instruction &I) {
  SmallVector<Access, 2> Accesses = boundedAccessesOf(I);
  erase_if(Accesses, [](const Access &A) { return A.isOnlyBounded(); });
  return Accesses;
}

bool cudasan::isCheckable(const Access &A) {
  return A.Pointer->getType()->getPointerAddressSpace() <=
         NVPTXAS::ADDRESS_SPACE_LOCAL;
}

std::optional<StringRef> cudasan::hiddenAccessOf(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call || !hasUnknownAccess(*Call))
    return std::nullopt;
  return Call->isInlineAsm() ? "inline PTX"
                             : Call->getCalledFunction()->getName();
}
