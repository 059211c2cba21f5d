// Facts about NVPTX modules that several passes need.

#ifndef CUDASAN_PASSES_SUPPORT_TARGET_H
#define CUDASAN_PASSES_SUPPORT_TARGET_H

#include "passes/support/Tags.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"

namespace cudasan {

constexpr char PassName[] = "cudasan";

inline bool isDeviceModule(const llvm::Module &M) {
  return M.getTargetTriple().isNVPTX();
}

inline bool isKernel(const llvm::Function &F) {
  return F.getCallingConv() == llvm::CallingConv::PTX_Kernel;
}

// 90 for sm_90a, or 0 if the function does not say.
inline unsigned architectureOf(const llvm::Function &F) {
  llvm::StringRef Target = F.getFnAttribute("target-cpu").getValueAsString();
  unsigned Sm = 0;
  return Target.consume_front("sm_") && !Target.consumeInteger(10, Sm) ? Sm : 0;
}

inline uint64_t parameterSize(const llvm::Argument &Parameter) {
  return Parameter.getParent()->getDataLayout().getTypeAllocSize(
      Parameter.hasByValAttr() ? Parameter.getParamByValType()
                               : Parameter.getType());
}

// Returns V if it is a kernel's struct parameter that keeps what the host
// passed.
inline llvm::Argument *asLaunchStruct(llvm::Value *V) {
  auto *Struct = llvm::dyn_cast<llvm::Argument>(V);
  return Struct && isKernel(*Struct->getParent()) && Struct->hasByValAttr() &&
                 (Struct->onlyReadsMemory() ||
                  Struct->hasAttribute("nvvm.grid_constant"))
             ? Struct
             : nullptr;
}

inline bool hasFullDebugInfo(const llvm::Module &M) {
  return any_of(M.debug_compile_units(), [](const llvm::DICompileUnit *Unit) {
    return Unit->getEmissionKind() == llvm::DICompileUnit::FullDebug;
  });
}

// Checks and the device runtime work on generic addresses.
inline llvm::Value *emitAddress(llvm::IRBuilderBase &B, llvm::Value *Pointer) {
  return B.CreatePtrToInt(B.CreateAddrSpaceCast(Pointer, B.getPtrTy()),
                          B.getInt64Ty());
}

// The first place in the function where all of its fixed locals exist.
inline llvm::BasicBlock::iterator afterAllocas(llvm::Function &F) {
  return F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
}

// Moves the fixed locals to the top of the entry block. Inlining and promotion
// leave them anywhere in that block.
inline void gatherAllocas(llvm::Function &F) {
  const llvm::BasicBlock::iterator Top = afterAllocas(F);
  for (llvm::Instruction &I :
       make_early_inc_range(make_range(Top, F.getEntryBlock().end())))
    if (auto *Local = llvm::dyn_cast<llvm::AllocaInst>(&I);
        Local && Local->isStaticAlloca())
      Local->moveBefore(Top);
}

// A lifted module is optimized already, and has lost its source's types.
inline bool isLifted(const llvm::Module &M) {
  return M.getModuleFlag(tag::Lifted);
}

// False once the pipeline has run on M.
inline bool isPending(const llvm::Module &M) {
  return !M.getModuleFlag(tag::Instrumented);
}

} // namespace cudasan

#endif // CUDASAN_PASSES_SUPPORT_TARGET_H
