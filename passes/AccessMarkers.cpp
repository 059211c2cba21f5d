#include "passes/AccessMarkers.h"

#include "passes/Access.h"
#include "passes/Address.h"
#include "passes/Target.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Local.h"

#include <set>

using namespace llvm;
using namespace cudasan;

constexpr StringRef InfoName = "cudasan.marker";
constexpr char MarkedMark[] = "cudasan.marked";
enum InfoField : uint8_t {
  SizeField,
  TypeField,
  ExtentField,
  KindField,
  NameField
};

std::optional<AccessMarker> AccessMarker::of(Instruction &I) {
  auto *Call = dyn_cast<IntrinsicInst>(&I);
  if (!Call || Call->getIntrinsicID() != Intrinsic::annotation)
    return std::nullopt;
  auto *Info = dyn_cast<GlobalVariable>(Call->getArgOperand(1));
  if (!Info || !Info->getName().starts_with(InfoName))
    return std::nullopt;
  const Constant *Fields = Info->getInitializer();
  const auto Number = [Fields](InfoField Field) {
    return cast<ConstantInt>(Fields->getAggregateElement(Field))
        ->getZExtValue();
  };
  const auto *Name =
      dyn_cast<ConstantDataArray>(Fields->getAggregateElement(NameField));
  return AccessMarker{Call, Call->getArgOperand(0), Number(SizeField),
                      abi::AccessType(Number(TypeField)),
                      StaticObject{nullptr, abi::ObjectKind(Number(KindField)),
                                   Number(ExtentField),
                                   Name ? Name->getAsString() : ""}};
}

static void insertMarker(const Access &A, const Address &Where,
                         const StaticObject &Object) {
  IRBuilder<> B(A.Inst);
  Constant *Fields = ConstantStruct::getAnon(
      {cast<Constant>(A.Size), B.getInt64(uint64_t(A.Type)),
       cast<Constant>(Object.emitSize(B)), B.getInt64(uint64_t(Object.Kind)),
       ConstantDataArray::getString(B.getContext(), Object.RawName, false)});
  auto *Info =
      new GlobalVariable(*A.Inst->getModule(), Fields->getType(), true,
                         GlobalValue::PrivateLinkage, Fields, InfoName);
  Info->setSection("llvm.metadata");
  CallInst *Marker = B.CreateIntrinsic(
      Intrinsic::annotation, {B.getInt64Ty(), B.getPtrTy()},
      {Where.emitOffset(B, B.getInt64Ty()), Info,
       ConstantPointerNull::get(B.getPtrTy()), B.getInt32(0)});
  Marker->setCannotMerge();
}

static bool fits(uint64_t Offset, uint64_t Size, uint64_t Extent) {
  return Size <= Extent && Offset <= Extent - Size;
}

// Accesses to a pinned variable survive, except that the optimizer takes any
// index into a one-element variable to be zero.
static bool mayVanish(const StaticObject &Object, uint64_t AccessSize) {
  const auto *GV = dyn_cast<GlobalVariable>(Object.Storage);
  return !GV || GV->isConstant() || Object.Size <= AccessSize;
}

static bool markIfNeeded(const Access &A) {
  const Address Where = Address::of(A.Pointer, A.Inst->getDataLayout());
  const std::optional<StaticObject> Object = StaticObject::of(Where.Base);
  const uint64_t Size = A.constantSize().value_or(0);
  if (!Object || !Object->Size || Size == 0)
    return false;
  if (Where.Terms.empty() ? fits(Where.Constant, Size, *Object->Size)
                          : !mayVanish(*Object, Size))
    return false;
  insertMarker(A, Where, *Object);
  return true;
}

static bool isLegalConstant(const AccessMarker &Marker) {
  const auto *Offset = dyn_cast<ConstantInt>(Marker.Offset);
  return Offset && fits(Offset->getZExtValue(), Marker.Size,
                        Marker.Object.Size.value_or(0));
}

bool cudasan::updateAccessMarkers(Function &F) {
  // Functions with no lines come from libdevice.
  if (!F.getSubprogram() || F.hasOptNone())
    return false;
  bool Changed = removeUnreachableBlocks(F);
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (std::optional<AccessMarker> Marker = AccessMarker::of(I);
        Marker && isLegalConstant(*Marker)) {
      I.eraseFromParent();
      Changed = true;
      continue;
    }
    if (!I.mayReadOrWriteMemory() || I.getMetadata(MarkedMark))
      continue;
    for (const Access &A : accessesOf(I))
      if (markIfNeeded(A)) {
        I.setMetadata(MarkedMark, MDNode::get(F.getContext(), {}));
        Changed = true;
      }
  }
  return Changed;
}

void cudasan::dropSupersededMarkers(Function &F) {
  std::set<std::pair<const DILocation *, std::optional<uint64_t>>> Survivors;
  SmallVector<AccessMarker> Markers;
  for (Instruction &I : instructions(F)) {
    if (std::optional<AccessMarker> Marker = AccessMarker::of(I))
      Markers.push_back(*Marker);
    for (const Access &A : accessesOf(I)) {
      const Address Where = Address::of(A.Pointer, F.getDataLayout());
      const std::optional<StaticObject> Object = StaticObject::of(Where.Base);
      if (Object && !Where.Terms.empty())
        Survivors.emplace(I.getDebugLoc().get(), Object->Size);
    }
  }
  for (const AccessMarker &Marker : Markers)
    if (!isa<Constant>(Marker.Offset) &&
        Survivors.count({Marker.Inst->getDebugLoc().get(), Marker.Object.Size}))
      Marker.Inst->eraseFromParent();
}

void cudasan::eraseAccessMarkers(Module &M) {
  for (GlobalVariable &Info : make_early_inc_range(M.globals())) {
    if (!Info.getName().starts_with(InfoName))
      continue;
    while (!Info.use_empty())
      cast<Instruction>(Info.user_back())->eraseFromParent();
    Info.eraseFromParent();
  }
}
