#include "passes/uninit/StoreWidthAnalysis.h"

#include "passes/access/AccessNotes.h"
#include "passes/access/Roots.h"
#include "passes/access/StaticObject.h"
#include "passes/calls/CallBoundary.h"
#include "passes/support/Config.h"
#include "passes/support/HostSymbols.h"
#include "passes/support/Target.h"
#include "passes/uninit/AccessedValue.h"
#include "passes/uninit/Poison.h"
#include "runtime/abi/Device.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace cudasan;
using namespace cudasan::uninit;
using abi::StoreWidth;

static void raise(StoreWidth &G, StoreWidth Least) { G = abi::wider(G, Least); }

// Every name for the dynamic shared memory stands for the same bytes.
static Value *objectKey(Value *Object) {
  const auto *GV = dyn_cast<GlobalVariable>(Object);
  return GV && GV->isDeclaration() ? nullptr : Object;
}

static StoreWidth storeWidthOfWrite(Instruction &I,
                                    const std::optional<AccessedValue> &T) {
  // Copies, fills and range requests are followed byte by byte.
  if (isa<MemIntrinsic>(I) || rangeRequestOf(I))
    return StoreWidth::Byte;
  if (!T) {
    const bool IsCopied = isa<StoreInst>(I) && !accessesOf(I)[0].IsMapped;
    return IsCopied ? StoreWidth::Byte : StoreWidth::Unseen;
  }
  StoreWidth Widest = StoreWidth::Byte;
  for (const Piece &P : T->Pieces)
    if (auto *Fixed = dyn_cast<Constant>(P.Whole);
        !Fixed || !isFreeOfPoison(*Fixed, I.getDataLayout()))
      raise(Widest, StoreWidth(P.Unit));
  return Widest;
}

static bool mayWriteUnseen(const CallBase &Call) {
  const Function *Callee = Call.getCalledFunction();
  if (hasUnknownAccess(Call) || Call.isIndirectCall())
    return true;
  // The device's CUDA runtime copies memory and launches kernels.
  return Callee && Callee->isDeclaration() && !Callee->isIntrinsic() &&
         (!isProvidedByCuda(Callee->getName()) ||
          Callee->getName().ltrim('_').starts_with("cuda")) &&
         !Callee->getName().starts_with("__cudasan");
}

// An address may travel as an integer, or in the bytes of a copy.
static bool mayStoreAddress(const Instruction &I) {
  if (isa<MemTransferInst>(I))
    return true;
  const Value *Stored = isa<StoreInst>(I) ? I.getOperand(0) : &I;
  const Type *Scalar = Stored->getType()->getScalarType();
  return !isa<Constant>(Stored) &&
         (Scalar->isPointerTy() || Scalar->isAggregateType() ||
          (Scalar->isIntegerTy() && Scalar->getIntegerBitWidth() >= 64));
}

static abi::MapsForStores placeOfMap(const DelegatedAccess &A) {
  using namespace PatternMatch;
  if (!A.isTensorCopy() || A.Type != abi::AccessType::Write)
    return abi::MapsForStores::None;
  Value *Pointer = nullptr;
  const auto Address = m_PtrToInt(m_Value(Pointer));
  const auto *Parameter =
      match(A.Through, m_CombineOr(Address, m_Add(Address, m_ConstantInt())))
          ? dyn_cast<Argument>(rootOf(Pointer))
          : nullptr;
  return Parameter && Parameter->hasByValAttr() &&
                 isKernel(*Parameter->getParent())
             ? abi::MapsForStores::InParameters
             : abi::MapsForStores::Anywhere;
}

static void collectShared(Constant &C,
                          SmallSetVector<GlobalVariable *, 2> &Shared) {
  if (auto *GV = dyn_cast<GlobalVariable>(&C);
      GV && GV->getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED)
    Shared.insert(GV);
  if (isa<ConstantExpr, ConstantAggregate>(C))
    for (Value *Operand : C.operand_values())
      collectShared(*cast<Constant>(Operand), Shared);
}

void StoreWidthAnalysis::scan(Instruction &I, Effects &Own) {
  for (Value *Operand : I.operand_values())
    if (auto *C = dyn_cast<Constant>(Operand))
      collectShared(*C, Own.Shared);
  if (isa<AllocaInst>(I) && addressEscapes(I))
    Escaping.insert(&I);
  if (auto *Call = dyn_cast<CallBase>(&I)) {
    if (Function *Callee = Call->getCalledFunction())
      Own.Callees.insert(Callee);
    if (mayWriteUnseen(*Call))
      Own.Elsewhere = StoreWidth::Unseen;
  }
  for (const DelegatedAccess &A : delegatedAccessesOf(I))
    Own.Maps = std::max(Own.Maps, placeOfMap(A));
  for (const Access &A : boundedAccessesOf(I)) {
    // A tensor map holds an address, and no data that could match the poison.
    Own.StoresPointers |= A.Role == AccessRole::MapUpdate;
    if (A.Type != abi::AccessType::Write || A.isOnlyBounded())
      continue;
    const StoreWidth G = storeWidthOfWrite(I, AccessedValue::of(I));
    const PointsTo T = PointsTo::of(A.Pointer, Cfg);
    for (Value *Object : T.OnChip)
      raise(ByObject[objectKey(Object)], G);
    for (Argument *Parameter : T.Parameters)
      raise(ByParameter[Parameter], G);
    const bool IsShared = isToSharedSpace(A);
    if (T.IsUnknown)
      raise(IsShared ? OfUnknownStores : Own.Elsewhere, G);
    Own.StoresPointers |= T.OnChip.empty() && !IsShared && mayStoreAddress(I);
  }
  raise(OfUnknownStores, Own.Elsewhere);
}

void StoreWidthAnalysis::addCallees(Function &F) {
  Effects All = ByFunction.lookup(&F);
  for (size_t Next = 0; Next < All.Callees.size(); ++Next) {
    const Effects Callee = ByFunction.lookup(All.Callees[Next]);
    raise(All.Elsewhere, Callee.Elsewhere);
    All.StoresPointers |= Callee.StoresPointers;
    All.Maps = std::max(All.Maps, Callee.Maps);
    All.Shared.insert_range(Callee.Shared);
    All.Callees.insert_range(Callee.Callees);
  }
  ByFunction[&F] = std::move(All);
}

StoreWidthAnalysis::StoreWidthAnalysis(Module &M, CodeOrigins &Origins,
                                       const Config &Cfg)
    : Cfg(Cfg) {
  for (GlobalVariable &GV : M.globals())
    if (GV.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED &&
        (addressEscapes(GV) ||
         (Cfg.HasRelocatableCode && !GV.hasLocalLinkage())))
      Escaping.insert(&GV);
  for (Function &F : M) {
    for (Argument &Parameter : F.args()) {
      if (!Parameter.hasByValAttr())
        continue;
      raise(ByObject[&Parameter], isKernel(F)
                                      ? StoreWidth::Unseen
                                      : StoreWidth(unitOfByValue(Parameter)));
      if (addressEscapes(Parameter))
        Escaping.insert(&Parameter);
    }
    for (Instruction &I : instructions(F))
      scan(I, ByFunction[&F]);
  }
  for (Function &F : M) {
    if (isKernel(F))
      addCallees(F);
    if (Origins.of(F) == CodeOrigin::User)
      Poisoned.insert_range(ByFunction[&F].Shared);
  }
  for (Function &F : M)
    if (isKernel(F))
      ByFunction[&F].Shared.remove_if(
          [this](Value *GV) { return !Poisoned.contains(GV); });
  for (Value *Object : Escaping)
    raise(OfEscaping, storeWidthOf(Object));
  // Another file's kernel may pass memory that it has filled unseen.
  if (Cfg.HasRelocatableCode)
    OfEscaping = StoreWidth::Unseen;
}

StoreWidth StoreWidthAnalysis::storeWidthOf(Value *Object) const {
  StoreWidth G = ByObject.lookup_or(objectKey(Object), StoreWidth::Byte);
  // A store into a variable of one or two bytes is no wider than the variable.
  const std::optional<StaticObject> Known = StaticObject::of(Object);
  if (const uint64_t Size = Known ? Known->Size.value_or(0) : 0;
      (Size == 1 || Size == 2) && OfUnknownStores != StoreWidth::Unseen)
    return abi::wider(G, StoreWidth(Size));
  if (Escaping.contains(Object))
    raise(G, OfUnknownStores);
  return G;
}

bool StoreWidthAnalysis::mayBeUnwritten(Value *Object) const {
  if (const auto *Parameter = dyn_cast<Argument>(Object))
    return !isKernel(*Parameter->getParent());
  return isa<AllocaInst>(Object) || Poisoned.contains(Object);
}

bool StoreWidthAnalysis::isFollowed(const PointsTo &T) const {
  return T.IsUnknown || !T.Parameters.empty() ||
         any_of(T.OnChip, [this](Value *Object) {
           return mayBeUnwritten(Object) || Escaping.contains(Object);
         });
}

StoreWidth StoreWidthAnalysis::onChip(const PointsTo &T) const {
  StoreWidth G =
      T.IsUnknown ? abi::wider(OfEscaping, OfUnknownStores) : StoreWidth::Byte;
  for (Value *Object : T.OnChip)
    raise(G,
          mayBeUnwritten(Object) ? storeWidthOf(Object) : StoreWidth::Ignored);
  return G;
}

ArrayRef<GlobalVariable *>
StoreWidthAnalysis::sharedVariablesOf(Function &Kernel) const {
  return ByFunction.at(&Kernel).Shared.getArrayRef();
}

void StoreWidthAnalysis::notePoisonStore(Function &F, const PointsTo &T) {
  LeavePoison.insert_range(T.Parameters);
  if (T.IsUnknown)
    LeavePoison.insert(&F);
}

void StoreWidthAnalysis::summarize(Function &Kernel) const {
  const Effects &All = ByFunction.at(&Kernel);
  const auto LeavesPoison = [this](const Value *V) {
    return LeavePoison.contains(V);
  };
  static_assert(sizeof(abi::KernelStores) == 4 && sizeof(abi::StoreKinds) == 2);
  SmallVector<uint8_t> Bytes = {uint8_t(All.Elsewhere),
                                LeavesPoison(&Kernel) ||
                                    any_of(All.Callees, LeavesPoison),
                                All.StoresPointers, uint8_t(All.Maps)};
  for (Argument &Parameter : Kernel.args())
    Bytes.append({uint8_t(ByParameter.lookup_or(&Parameter, StoreWidth::Byte)),
                  LeavesPoison(&Parameter)});
  defineForHost(*Kernel.getParent(), abi::KernelStoresPrefix + Kernel.getName(),
                ConstantDataArray::get(Kernel.getContext(), Bytes));
}
