#include "passes/calls/KernelClone.h"

#include "passes/access/Access.h"
#include "passes/support/Debug.h"
#include "passes/support/Tags.h"
#include "runtime/abi/Direct.h"

using namespace llvm;
using namespace cudasan;

bool cudasan::isDirectCopy(const Function &F) {
  return F.hasFnAttribute(tag::DirectCopy);
}

StringRef cudasan::sourceSymbolOf(const Function &F) {
  return F.getName().drop_back(isDirectCopy(F) ? strlen(abi::DirectSuffix) : 0);
}

Value *cudasan::emitGivenWord(IRBuilderBase &B, size_t Offset) {
  const Function &Copy = *B.GetInsertBlock()->getParent();
  CUDASAN_ASSERT(isDirectCopy(Copy), "only a direct copy is given words");
  LoadInst *Word = B.CreateLoad(
      B.getInt64Ty(),
      B.CreatePtrAdd(Copy.getArg(Copy.arg_size() - 1), B.getInt64(Offset)));
  exemptFromChecks(*Word);
  return Word;
}

Value *cudasan::emitGivenContext(IRBuilderBase &B) {
  return emitGivenWord(B, offsetof(abi::DirectArguments, Context));
}
