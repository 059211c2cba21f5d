// Gives the input, as the text of an asm statement, to the parser and the
// evaluator, and has LLVM verify the IR that comes out.

#include "passes/ptx/Evaluator.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"

#include <cstdlib>

using namespace llvm;

// One operand of each kind, so that the text picks a type by its number.
static CallInst *emitStatement(StringRef Text, Module &M, IRBuilderBase &B) {
  SmallVector<Type *> Types = {B.getPtrTy(),   B.getInt32Ty(), B.getInt64Ty(),
                               B.getFloatTy(), B.getInt16Ty(), B.getInt1Ty(),
                               B.getPtrTy(3)};
  Function *F = Function::Create(FunctionType::get(B.getVoidTy(), Types, false),
                                 Function::ExternalLinkage, "kernel", M);
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", F));
  SmallVector<Value *> Inputs(make_pointer_range(F->args()));
  Inputs.append({B.getInt32(16), B.getInt32(0)});
  Types.append(2, B.getInt32Ty());
  FunctionType *Signature = FunctionType::get(
      StructType::get(B.getInt32Ty(), B.getInt64Ty()), Types, false);
  CallInst *Call = B.CreateCall(
      InlineAsm::get(Signature, Text, "=r,=l,l,r,l,f,h,b,r,n,0", true), Inputs);
  B.CreateRetVoid();
  return Call;
}

static bool isWellFormed(const cudasan::Access &A) {
  return A.Pointer->getType()->isPointerTy() &&
         A.Size->getType()->isIntegerTy(64) &&
         (!A.IsActive || A.IsActive->getType()->isIntegerTy(1));
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const char *Data, size_t Size) {
  LLVMContext Context;
  Module M("fuzz", Context);
  IRBuilder<> B(Context);
  CallInst *Call = emitStatement({Data, Size}, M, B);
  B.SetInsertPoint(Call);
  if (!all_of(cudasan::ptx::evaluate(*Call, B).Accesses, isWellFormed) ||
      verifyModule(M, &errs()))
    std::abort();
  return 0;
}
