#include "passes/access/Roots.h"

#include "passes/access/PointerDifferences.h"
#include "passes/support/Tags.h"

#include "llvm/IR/Instructions.h"
#include "llvm/IR/Operator.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;
using namespace cudasan;

SmallVector<const Value *> cudasan::rootsOf(const Value *Pointer,
                                            unsigned MaxSteps) {
  SmallVector<const Value *> Roots;
  getUnderlyingObjects(Pointer, Roots, nullptr, MaxSteps);
  return Roots;
}

bool cudasan::keepsRoot(const Value &V) {
  return isa<GEPOperator, AddrSpaceCastOperator, FreezeInst>(V);
}

Value *cudasan::stripOffsets(Value *Pointer, bool &IsRebased) {
  while (keepsRoot(*Pointer)) {
    IsRebased |= hasRebasingOffset(*Pointer);
    Pointer = cast<User>(Pointer)->getOperand(0);
  }
  return Pointer;
}

Value *cudasan::refreshedPointer(const Value &V) {
  const auto *Cast = dyn_cast<BitCastInst>(&V);
  return Cast && Cast->getMetadata(tag::Refresh) ? Cast->getOperand(0)
                                                 : nullptr;
}

RootTrace cudasan::traceRoots(Value *Pointer) {
  RootTrace Result;
  unsigned RootCount = 0;
  SmallVector<Value *> Pending{Pointer};
  SmallVector<Value *> Refreshed;
  SmallPtrSet<Value *, 8> Seen;
  // A bounds refresh is a root, but the offsets before it still count.
  bool IsPastRoots = false;
  while (!Pending.empty() || !Refreshed.empty()) {
    IsPastRoots |= Pending.empty();
    Value *V =
        stripOffsets((Pending.empty() ? Refreshed : Pending).pop_back_val(),
                     Result.IsRebased);
    if (!Seen.insert(V).second)
      continue;
    if (Value *Earlier = refreshedPointer(*V))
      Refreshed.push_back(Earlier);
    if (auto *Phi = dyn_cast<PHINode>(V))
      append_range(Pending, Phi->incoming_values());
    else if (auto *Select = dyn_cast<SelectInst>(V))
      Pending.append({Select->getTrueValue(), Select->getFalseValue()});
    else if (!IsPastRoots)
      Result.OnlyRoot = ++RootCount == 1 ? V : nullptr;
  }
  return Result;
}

bool cudasan::isThreadLocal(const Value &Root) {
  const auto *Parameter = dyn_cast<Argument>(&Root);
  return isa<AllocaInst>(Root) || (Parameter && Parameter->hasByValAttr());
}

bool cudasan::isInSharedSpace(const Value &Root) {
  return Root.getType()->getPointerAddressSpace() ==
         NVPTXAS::ADDRESS_SPACE_SHARED;
}

bool cudasan::hasOnlySharedRoots(const Value *Pointer) {
  return all_of(rootsOf(Pointer),
                [](const Value *Root) { return isInSharedSpace(*Root); });
}
