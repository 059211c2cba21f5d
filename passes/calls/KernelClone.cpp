#include "passes/calls/KernelClone.h"

#include "passes/access/Access.h"
#include "passes/support/Config.h"
#include "passes/support/Debug.h"
#include "passes/support/Tags.h"
#include "passes/support/Target.h"
#include "runtime/abi/Direct.h"
#include "runtime/abi/Streams.h"

#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using namespace cudasan;

constexpr uint64_t GivenAlignment = 16;

bool cudasan::canCloneKernel(const Function &Kernel, uint64_t Size,
                             const Config &Cfg) {
  // The host finds the copy by name, which a device link may not keep apart.
  if (Cfg.HasRelocatableCode && Kernel.hasLocalLinkage())
    return false;
  constexpr uint64_t ParameterSpace = 4096;
  uint64_t Bytes = Size + GivenAlignment;
  for (const Argument &Parameter : Kernel.args())
    Bytes += GivenAlignment + parameterSize(Parameter);
  return Bytes <= ParameterSpace;
}

Function &cudasan::cloneKernel(Function &Kernel, KernelCopyKind Kind,
                               uint64_t Size, const Config &Cfg,
                               ValueToValueMapTy &Copies) {
  const bool IsDirect = Kind == KernelCopyKind::Direct;
  LLVMContext &Context = Kernel.getContext();
  SmallVector<Type *> Parameters(Kernel.getFunctionType()->params());
  Parameters.push_back(PointerType::getUnqual(Context));
  Function *Copy = Function::Create(
      FunctionType::get(Kernel.getReturnType(), Parameters, false),
      // Under a device link, several objects may have the kernel.
      Cfg.HasRelocatableCode && Kernel.isWeakForLinker()
          ? GlobalValue::WeakODRLinkage
          : GlobalValue::ExternalLinkage,
      Kernel.getName() + (IsDirect ? abi::DirectSuffix : abi::TracedSuffix),
      Kernel.getParent());
  for (auto [Old, New] : zip(Kernel.args(), Copy->args())) {
    New.setName(Old.getName());
    Copies[&Old] = &New;
  }
  SmallVector<ReturnInst *> Returns;
  CloneFunctionInto(Copy, &Kernel, Copies,
                    CloneFunctionChangeType::LocalChangesOnly, Returns);
  Copy->setComdat(nullptr);
  Copy->addFnAttr(IsDirect ? tag::DirectCopy : tag::TracedCopy);
  AttrBuilder Given(Context);
  Given.addByValAttr(ArrayType::get(Type::getInt8Ty(Context), Size))
      .addAlignmentAttr(GivenAlignment)
      .addAttribute(Attribute::ReadOnly);
  Copy->addParamAttrs(Kernel.arg_size(), Given);
  return *Copy;
}

bool cudasan::isKernelCopy(const Function &F) {
  return isDirectCopy(F) || F.hasFnAttribute(tag::TracedCopy);
}

bool cudasan::isDirectCopy(const Function &F) {
  return F.hasFnAttribute(tag::DirectCopy);
}

StringRef cudasan::sourceSymbolOf(const Function &F) {
  if (!isKernelCopy(F))
    return F.getName();
  return F.getName()
      .rsplit(isDirectCopy(F) ? abi::DirectSuffix : abi::TracedSuffix)
      .first;
}

Value *cudasan::emitGivenWord(IRBuilderBase &B, size_t Offset) {
  const Function &Copy = *B.GetInsertBlock()->getParent();
  CUDASAN_ASSERT(isKernelCopy(Copy), "only a copy is given words");
  LoadInst *Word = B.CreateLoad(
      B.getInt64Ty(),
      B.CreatePtrAdd(Copy.getArg(Copy.arg_size() - 1), B.getInt64(Offset)));
  exemptFromChecks(*Word);
  return Word;
}

Value *cudasan::emitGivenContext(IRBuilderBase &B) {
  return emitGivenWord(B, offsetof(abi::DirectArguments, Context));
}
