#include "passes/support/HostSymbols.h"

#include "llvm/IR/Constants.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace cudasan;

void cudasan::defineForHost(Module &M, const Twine &Name, Constant *Value) {
  appendToCompilerUsed(M, new GlobalVariable(M, Value->getType(), false,
                                             GlobalValue::WeakODRLinkage, Value,
                                             Name, nullptr,
                                             GlobalValue::NotThreadLocal,
                                             NVPTXAS::ADDRESS_SPACE_GLOBAL));
}

void cudasan::defineModuleMark(Module &M, StringRef Name) {
  defineForHost(M, Name, ConstantInt::get(Type::getInt32Ty(M.getContext()), 1));
}
