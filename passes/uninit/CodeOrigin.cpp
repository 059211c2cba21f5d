// A scalar access is tagged in its source location, as implicit code, because
// the optimizer keeps locations where it drops metadata. An access that does
// lose the tag is merely taken for a copy.

#include "passes/uninit/CodeOrigin.h"

#include "passes/support/SourceLines.h"
#include "passes/uninit/Idioms.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace cudasan;
using namespace cudasan::uninit;

CodeOrigin CodeOrigins::of(const DIFile *File) {
  const auto [Entry, IsNew] = ByFile.try_emplace(File, CodeOrigin::Operator);
  if (!IsNew)
    return Entry->second;
  const auto IsInPath = [File](StringRef Part) {
    return File->getFilename().contains(Part);
  };
  if (isUserCode(*File, Cfg))
    Entry->second = CodeOrigin::User;
  // A project may carry its own copy of CUB.
  if (any_of(ArrayRef<StringRef>{"/cub/agent/", "/cub/block/", "/cub/device/",
                                 "/cub/thread/", "/cub/warp/"},
             IsInPath) ||
      (Entry->second != CodeOrigin::User && IsInPath("/cccl/")))
    Entry->second = CodeOrigin::Library;
  return Entry->second;
}

CodeOrigin CodeOrigins::of(const Function &F) {
  return isFromLibdevice(F) ? CodeOrigin::Operator
                            : of(F.getSubprogram()->getFile());
}

CodeOrigin CodeOrigins::of(const Instruction &I) {
  return I.getDebugLoc() ? of(*I.getDebugLoc().get()) : of(*I.getFunction());
}

CodeOrigin CodeOrigins::of(const DILocation &Innermost) {
  const DILocation *Where = &Innermost;
  const CodeOrigin Own = of(Where->getFile());
  while (Where->getInlinedAt() && of(Where->getFile()) == CodeOrigin::Operator)
    Where = Where->getInlinedAt();
  return of(Where->getFile()) == CodeOrigin::Library ? CodeOrigin::Library
                                                     : Own;
}

static bool isScalarAccess(const Instruction &I) {
  return isa<CallInst>(I) ||
         (I.getDebugLoc() && I.getDebugLoc().isImplicitCode());
}

abi::ValueKind CodeOrigins::kindOfLoad(Instruction &Load) {
  if (Load.getName().starts_with("bf.load"))
    return abi::ValueKind::BitField;
  const bool MayCopyStruct =
      Load.getType()->isIntegerTy() && isStoredUnchanged(Load);
  return isScalarAccess(Load) && !MayCopyStruct ? abi::ValueKind::ScalarLoad
                                                : abi::ValueKind::Load;
}

abi::ValueKind CodeOrigins::kindOfStore(const Instruction &Store) {
  const CodeOrigin By = of(Store);
  if (By == CodeOrigin::Library)
    return abi::ValueKind::Copy;
  return By == CodeOrigin::User && isScalarAccess(Store)
             ? abi::ValueKind::UserStore
             : abi::ValueKind::UserCopy;
}

// A bit-field is accessed together with its neighbours, and a returned struct
// is stored field by field.
static bool movesOneScalar(const Instruction &I) {
  const auto *Store = dyn_cast<StoreInst>(&I);
  const Value *V = Store ? Store->getValueOperand() : &I;
  return (Store || isa<LoadInst>(I)) && !V->getName().starts_with("bf.set") &&
         !V->getName().starts_with("bf.load") && !isa<ExtractValueInst>(V) &&
         !V->getType()->isAggregateType();
}

void uninit::markScalarAccesses(Function &F) {
  for (Instruction &I : instructions(F))
    if (const DILocation *Where = I.getDebugLoc(); Where && movesOneScalar(I))
      I.setDebugLoc(DILocation::get(
          I.getContext(), Where->getLine(), Where->getColumn(),
          Where->getScope(), Where->getInlinedAt(), /*ImplicitCode=*/true));
}
