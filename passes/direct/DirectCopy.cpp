#include "passes/direct/DirectCopy.h"

#include "passes/calls/KernelClone.h"
#include "passes/direct/Expressions.h"
#include "passes/support/Config.h"
#include "passes/support/Debug.h"
#include "passes/support/HostSymbols.h"
#include "passes/support/Target.h"
#include "passes/support/Thresholds.h"
#include "runtime/abi/Device.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;
using namespace cudasan;
using namespace cudasan::direct;

CUDASAN_STATISTIC(NumCopies, "direct", "Kernels that got a direct copy");

static size_t offsetOfBounds(size_t Slot) {
  return offsetof(abi::DirectArguments, Bounds) +
         Slot * sizeof(abi::ShadowEntry);
}

static Type *boundsArrayType(LLVMContext &Context, size_t Count) {
  return ArrayType::get(Type::getInt8Ty(Context), offsetOfBounds(Count));
}

bool direct::mayHaveCopy(const Function &F, const Config &Cfg) {
  // Such a launch counts its grid in clusters, and a proof needs the blocks.
  if (F.hasFnAttribute("nvvm.blocksareclusters"))
    return false;
  return Cfg.MakesDirectCopies && Cfg.ChecksBounds && Cfg.OptimizeChecks &&
         isKernel(F) && !F.isDeclaration() && !F.hasOptNone() &&
         canCloneKernel(F, sizeof(abi::DirectArguments), Cfg) &&
         !hasFullDebugInfo(*F.getParent());
}

static bool usesPointerArgument(Function &Kernel) {
  const auto IsUsedPointer = [](Value &V) {
    return V.getType()->isPointerTy() && !V.use_empty() && fieldOf(V);
  };
  return any_of(Kernel.args(), IsUsedPointer) ||
         any_of(instructions(Kernel), IsUsedPointer);
}

std::unique_ptr<DirectCopy> DirectCopy::create(Function &Kernel,
                                               const Config &Cfg) {
  if (!mayHaveCopy(Kernel, Cfg) || !usesPointerArgument(Kernel) ||
      Kernel.getInstructionCount() > threshold::MaxDirectCopyInstructions) {
    takeObligations(Kernel);
    return nullptr;
  }
  ValueToValueMapTy Copies;
  Function &Copy = cloneKernel(Kernel, KernelCopyKind::Direct,
                               sizeof(abi::DirectArguments), Cfg, Copies);
  ++NumCopies;
  CUDASAN_DEBUG(Cfg, "direct", "copied " << Kernel.getName());
  return std::unique_ptr<DirectCopy>(
      new DirectCopy(Copy, takeObligations(Kernel)));
}

std::optional<std::pair<Value *, Value *>>
DirectCopy::emitBounds(IRBuilderBase &B, Value &Root) {
  const std::optional<abi::ParameterField> Field = fieldOf(Root);
  if (!Field)
    return std::nullopt;
  const size_t Slot = find(Given, *Field) - Given.begin();
  if (Slot == abi::MaxGivenBounds)
    return std::nullopt;
  if (Slot == Given.size())
    Given.push_back(*Field);
  const size_t At = offsetOfBounds(Slot);
  Value *Begin = emitGivenWord(B, At + offsetof(abi::ShadowEntry, Begin));
  return std::pair(Begin,
                   emitGivenWord(B, At + offsetof(abi::ShadowEntry, End)));
}

static bool mayCheckBounds(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call || Call->isInlineAsm() || Call->getIntrinsicID())
    return false;
  const StringRef Name = Call->getCalledOperand()->getName();
  return Name == abi::CheckName || Name == abi::CheckAndRecoverName ||
         Name == abi::CheckTensorName || !Name.starts_with("__cudasan_");
}

void DirectCopy::definePlan() const {
  LLVMContext &Context = Copy.getContext();
  Copy.addParamAttr(Copy.arg_size() - 1,
                    Attribute::getWithByValType(
                        Context, boundsArrayType(Context, Given.size())));
  const abi::PlanHeader Header = {
      uint16_t(Made.Nodes.size() / sizeof(abi::PlanNode)),
      uint16_t(Made.Steps.size() / sizeof(abi::PlanStep)),
      uint8_t(Given.size()), any_of(instructions(Copy), mayCheckBounds),
      uint16_t(Premises.size())};
  std::string Bytes(reinterpret_cast<const char *>(&Header), sizeof Header);
  Bytes += Made.Nodes;
  Bytes += Made.Steps;
  Bytes.append(reinterpret_cast<const char *>(Given.data()),
               Given.size_in_bytes());
  Bytes.append(reinterpret_cast<const char *>(Premises.data()),
               Premises.size_in_bytes());
  const uint64_t Digest = Copy.isWeakForLinker() ? xxh3_64bits(Bytes) | 1 : 0;
  if (Digest)
    Copy.setName(Copy.getName() + Twine(Digest));

  IRBuilder<> B(Context);
  Constant *Words = ConstantDataArray::getRaw(
      Bytes, Bytes.size() / sizeof(uint64_t), B.getInt64Ty());
  auto *Plan = new GlobalVariable(
      *Copy.getParent(), Words->getType(), /*isConstant=*/true,
      GlobalValue::PrivateLinkage, Words, "cudasan.plan", nullptr,
      GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_GLOBAL);
  defineForHost(*Copy.getParent(), abi::DirectPlanPrefix + sourceSymbolOf(Copy),
                ConstantStruct::getAnon(
                    {ConstantExpr::getAddrSpaceCast(Plan, B.getPtrTy()),
                     B.getInt64(Bytes.size()), B.getInt64(Digest)}));
}
