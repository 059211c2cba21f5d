#include "passes/access/AccessMarkers.h"

#include "passes/access/Access.h"
#include "passes/access/Roots.h"
#include "passes/support/SourceLines.h"
#include "passes/support/Tags.h"
#include "passes/support/Target.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/MemoryBuiltins.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Local.h"

#include <numeric>
#include <set>

using namespace llvm;
using namespace cudasan;

enum InfoField : uint8_t {
  ScaleField,
  ConstantField,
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
  if (!Info || !Info->getName().starts_with(tag::MarkerInfoPrefix))
    return std::nullopt;
  const Constant *Fields = Info->getInitializer();
  const auto Number = [Fields](InfoField Field) {
    return cast<ConstantInt>(Fields->getAggregateElement(Field))
        ->getZExtValue();
  };
  const auto *Name =
      dyn_cast<ConstantDataArray>(Fields->getAggregateElement(NameField));
  const Address Where{nullptr,
                      {{Call->getArgOperand(0), int64_t(Number(ScaleField))}},
                      int64_t(Number(ConstantField))};
  return AccessMarker{
      Call, Where, Number(SizeField), abi::AccessType(Number(TypeField)),
      StaticObject{nullptr, abi::ObjectKind(Number(KindField)),
                   Number(ExtentField), Name ? Name->getAsString() : ""}};
}

static bool fits(uint64_t Offset, uint64_t Size, uint64_t Extent) {
  return int64_t(Size) <= int64_t(Extent) && Offset <= Extent - Size;
}

void cudasan::insertAccessMarker(IRBuilderBase &B, const Address &Where,
                                 uint64_t Size, abi::AccessType Type,
                                 const StaticObject &Object) {
  const uint64_t Extent = Object.Size.value_or(0);
  if (Where.Terms.empty() && fits(Where.Constant, Size, Extent))
    return;
  // The marker keeps the scale and the constant as data, because extra
  // instructions could tip a decision to unroll.
  int64_t Scale = 0;
  for (const Address::Term &T : Where.Terms)
    Scale = std::gcd(Scale, T.Scale);
  Scale = std::max<int64_t>(Scale, 1);
  Value *Index = nullptr;
  for (const Address::Term &T : Where.Terms) {
    Value *Part = B.CreateSExtOrTrunc(T.Index, B.getInt64Ty());
    if (T.Scale != Scale)
      Part = B.CreateMul(Part, B.getInt64(T.Scale / Scale));
    Index = Index ? B.CreateAdd(Index, Part) : Part;
  }
  Constant *Fields = ConstantStruct::getAnon(
      {B.getInt64(Scale), B.getInt64(Where.Constant), B.getInt64(Size),
       B.getInt64(uint64_t(Type)), B.getInt64(Extent),
       B.getInt64(uint64_t(Object.Kind)),
       ConstantDataArray::getString(B.getContext(), Object.RawName, false)});
  auto *Info = new GlobalVariable(
      *B.GetInsertBlock()->getModule(), Fields->getType(), true,
      GlobalValue::PrivateLinkage, Fields, tag::MarkerInfoPrefix);
  Info->setSection("llvm.metadata");
  CallInst *Marker = B.CreateIntrinsic(
      Intrinsic::annotation, {B.getInt64Ty(), B.getPtrTy()},
      {Index ? Index : B.getInt64(0), Info,
       ConstantPointerNull::get(B.getPtrTy()), B.getInt32(0)});
  Marker->setCannotMerge();
}

static void insertMarker(const Access &A, Value *Offset,
                         const StaticObject &Object) {
  IRBuilder<> B(A.Inst);
  insertAccessMarker(B, {nullptr, {{Offset, 1}}, 0},
                     A.constantSize().value_or(0), A.Type, Object);
}

// Accesses to a pinned variable survive, except that the optimizer takes any
// index into a one-element variable to be zero.
static bool mayVanish(const StaticObject &Object, uint64_t AccessSize) {
  const auto *GV = dyn_cast<GlobalVariable>(Object.Storage);
  return !GV || GV->isConstant() || Object.Size <= AccessSize;
}

// Marks an access whose pointer is a phi or a select: it walks through one
// local, or picks among several.
static bool markMergedPointer(const Access &A) {
  SmallMapVector<uint64_t, StaticObject, 2> BySize;
  for (const Value *Root : rootsOf(A.Pointer)) {
    const auto Object = StaticObject::of(const_cast<Value *>(Root));
    if (!Object || !Object->Size || Object->Kind != abi::ObjectKind::Local)
      return false;
    if (auto [Entry, IsNew] = BySize.insert({*Object->Size, *Object}); !IsNew)
      Entry->second.RawName = "";
  }
  // Each size of local gets its own marker. The markers of the sizes that were
  // not picked get offset 0, so offset 0 must be legal in every size.
  const auto IsTooSmall = [&A](uint64_t Size) {
    return Size < A.constantSize();
  };
  if (BySize.size() > 1 && any_of(BySize.keys(), IsTooSmall))
    return false;
  ObjectSizeOffsetEvaluator Evaluator(A.Inst->getDataLayout(), nullptr,
                                      A.Inst->getContext());
  const SizeOffsetValue Found = Evaluator.compute(A.Pointer);
  if (!Found.bothKnown())
    return false;
  IRBuilder<> B(A.Inst);
  for (const auto &[Size, Object] : BySize) {
    Value *Offset = Found.Offset;
    if (BySize.size() > 1)
      Offset = B.CreateSelect(B.CreateICmpEQ(Found.Size, B.getInt64(Size)),
                              Offset, B.getInt64(0));
    insertMarker(A, Offset, Object);
  }
  return true;
}

static bool markIfNeeded(const Access &A) {
  const Address Where = Address::of(A.Pointer, A.Inst->getDataLayout());
  const uint64_t Size = A.constantSize().value_or(0);
  if (Size != 0 && isa<PHINode, SelectInst>(Where.Base))
    return markMergedPointer(A);
  const std::optional<StaticObject> Object = StaticObject::of(Where.Base);
  if (!Object || !Object->Size || Size == 0)
    return false;
  if (Where.Terms.empty() ? fits(Where.Constant, Size, *Object->Size)
                          : !mayVanish(*Object, Size))
    return false;
  IRBuilder<> B(A.Inst);
  insertMarker(A, Where.emitOffset(B, B.getInt64Ty()), *Object);
  return true;
}

static bool isLegalConstant(const AccessMarker &Marker) {
  const auto [Index, Scale] = Marker.Where.Terms.front();
  const auto *Fixed = dyn_cast<ConstantInt>(Index);
  return Fixed && fits(Fixed->getZExtValue() * Scale + Marker.Where.Constant,
                       Marker.Size, Marker.Object.Size.value_or(0));
}

// An access's own check cannot replace a marker for a member array or a scope,
// since it knows of neither.
static bool canBeSuperseded(const AccessMarker &Marker) {
  return Marker.Object.Kind != abi::ObjectKind::Member &&
         int64_t(Marker.Object.Size.value_or(0)) >= 0;
}

bool cudasan::updateAccessMarkers(Function &F) {
  if (isFromLibdevice(F) || F.hasOptNone())
    return false;
  bool Changed = removeUnreachableBlocks(F);
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (std::optional<AccessMarker> Marker = AccessMarker::of(I);
        Marker && isLegalConstant(*Marker)) {
      I.eraseFromParent();
      Changed = true;
      continue;
    }
    if (!I.mayReadOrWriteMemory() || I.getMetadata(tag::Marked))
      continue;
    for (const Access &A : accessesOf(I))
      if (markIfNeeded(A)) {
        I.setMetadata(tag::Marked, MDNode::get(F.getContext(), {}));
        Changed = true;
      }
  }
  return Changed;
}

void cudasan::dropSupersededMarkers(Function &F) {
  std::set<std::pair<const DILocation *, std::optional<uint64_t>>> Survivors;
  SmallVector<AccessMarker> Markers;
  for (Instruction &I : instructions(F)) {
    if (std::optional<AccessMarker> Marker = AccessMarker::of(I);
        Marker && canBeSuperseded(*Marker))
      Markers.push_back(*Marker);
    for (const Access &A : accessesOf(I)) {
      const Address Where = Address::of(A.Pointer, F.getDataLayout());
      const std::optional<StaticObject> Object = StaticObject::of(Where.Base);
      if (Object && !Where.Terms.empty())
        Survivors.emplace(I.getDebugLoc().get(), Object->Size);
      else if (isa<PHINode, SelectInst>(Where.Base))
        Survivors.emplace(I.getDebugLoc().get(), std::nullopt);
    }
  }
  for (const AccessMarker &Marker : Markers) {
    const DILocation *Line = Marker.Inst->getDebugLoc();
    if (Survivors.count({Line, std::nullopt}) ||
        (!isa<Constant>(Marker.Where.Terms.front().Index) &&
         Survivors.count({Line, Marker.Object.Size})))
      Marker.Inst->eraseFromParent();
  }
}

void cudasan::eraseAccessMarkers(Module &M) {
  for (GlobalVariable &Info : make_early_inc_range(M.globals())) {
    if (!Info.getName().starts_with(tag::MarkerInfoPrefix))
      continue;
    while (!Info.use_empty())
      cast<Instruction>(Info.user_back())->eraseFromParent();
    Info.eraseFromParent();
  }
}
