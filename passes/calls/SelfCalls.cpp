#include "passes/calls/SelfCalls.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/IRBuilder.h"

using namespace llvm;

static Function *createForwarder(Function &Target) {
  Function *Forwarder =
      Function::Create(Target.getFunctionType(), GlobalValue::InternalLinkage,
                       Target.getName() + "_forward", Target.getParent());
  Forwarder->setCallingConv(Target.getCallingConv());
  Forwarder->setAttributes(Target.getAttributes());
  Forwarder->removeFnAttr(Attribute::AlwaysInline);
  Forwarder->addFnAttr(Attribute::NoInline);

  IRBuilder<> B(BasicBlock::Create(Target.getContext(), "", Forwarder));
  CallInst *Call =
      B.CreateCall(&Target, map_to_vector(Forwarder->args(),
                                          [](Value &Given) { return &Given; }));
  Call->setCallingConv(Target.getCallingConv());
  Call->setAttributes(
      Target.getAttributes().removeFnAttributes(Target.getContext()));
  B.CreateRet(Call->getType()->isVoidTy() ? nullptr : Call);
  return Forwarder;
}

void cudasan::forwardSelfCalls(Module &M) {
  for (Function *F : to_vector(make_pointer_range(M))) {
    // Variable arguments cannot be passed on.
    if (F->isVarArg())
      continue;
    Function *Forwarder = nullptr;
    for (Use *U : to_vector(make_pointer_range(F->uses())))
      if (const auto *Call = dyn_cast<CallInst>(U->getUser());
          Call && Call->isCallee(U) && Call->getFunction() == F) {
        if (!Forwarder)
          Forwarder = createForwarder(*F);
        U->set(Forwarder);
      }
  }
}
