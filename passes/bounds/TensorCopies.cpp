#include "passes/bounds/TensorCopies.h"

#include "passes/access/AccessNotes.h"
#include "passes/access/Address.h"
#include "passes/access/Roots.h"
#include "passes/support/Debug.h"
#include "passes/support/LoopVersions.h"
#include "passes/support/SourceLines.h"
#include "passes/support/Target.h"
#include "runtime/abi/TensorMaps.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace cudasan;

CUDASAN_STATISTIC(NumTensorCopies, "bounds", "Tensor copies checked");

// A base and a constant offset, since each copy has a conversion of its own.
static std::pair<Value *, int64_t> placeOfMap(const DelegatedAccess &Copy,
                                              const DataLayout &DL) {
  Value *Base = Copy.Through, *Rest = nullptr;
  int64_t Offset = 0;
  if (const APInt *Added = nullptr;
      match(Base, m_AddLike(m_Value(Rest), m_APInt(Added)))) {
    Base = Rest;
    Offset = Added->getSExtValue();
  }
  if (!match(Base, m_PtrToInt(m_Value(Rest))))
    return {Base, Offset};
  const Address A = Address::of(Rest, DL);
  return A.Terms.empty() ? std::pair(A.Base, wrappingAdd(Offset, A.Constant))
                         : std::pair(Rest, Offset);
}

static Value *addApprovedMap(Function &F) {
  IRBuilder<> B(&*F.getEntryBlock().begin());
  static_assert(sizeof(abi::ApprovedMap) == 24);
  AllocaInst *Slot = B.CreateAlloca(
      StructType::get(B.getInt64Ty(), B.getInt64Ty(), B.getInt32Ty()), nullptr,
      "cudasan.approved");
  B.SetInsertPoint(afterAllocas(F));
  exemptFromChecks(
      *B.CreateStore(Constant::getNullValue(Slot->getAllocatedType()), Slot));
  return Slot;
}

static Constant *sitesOf(const DelegatedAccess &Copy, Instruction &I,
                         DescriptorTable &Descriptors) {
  constexpr uint32_t MapBytes = abi::TensorMapWords * sizeof(uint32_t);
  const DILocation *Where = bestLocation(I);
  return Descriptors.sites(
      {{Where, 0, MapBytes, Align(MapBytes), abi::AccessType::Read},
       {Where, 0, 0, Align(1), Copy.Type}},
      *I.getFunction());
}

static CallInst *emitTensorCheck(IRBuilderBase &B, const DelegatedAccess &Copy,
                                 bool IsFixed, Value *Approved,
                                 Constant *Sites) {
  const abi::TensorMode Mode = Copy.Kind == DelegatedAccess::TiledCopy
                                   ? abi::TensorMode::Tiled
                                   : abi::TensorMode::Im2col;
  SmallVector<Value *, 16> Arguments = {
      B.CreateZExt(Copy.IsActive, B.getInt32Ty()), B.getInt32(IsFixed),
      Copy.Through, B.getInt32(uint32_t(Mode)),
      B.getInt32(Copy.Coordinates.size())};
  for (Value *Coordinate : Copy.Coordinates)
    Arguments.push_back(B.CreateZExtOrTrunc(Coordinate, B.getInt32Ty()));
  Arguments.append(abi::MaxTensorRank - Copy.Coordinates.size(), B.getInt32(0));
  Value *Offsets = B.getInt64(0);
  for (Value *Offset : reverse(Copy.Offsets))
    Offsets =
        B.CreateOr(B.CreateShl(Offsets, 16),
                   B.CreateZExt(B.CreateZExtOrTrunc(Offset, B.getInt16Ty()),
                                B.getInt64Ty()));
  // The last is for the context.
  Arguments.append({Offsets, Approved, Sites, B.getInt64(0)});
  const auto Types =
      map_to_vector(Arguments, [](Value *V) { return V->getType(); });
  return B.CreateCall(B.GetInsertBlock()->getModule()->getOrInsertFunction(
                          abi::CheckTensorName,
                          FunctionType::get(B.getInt32Ty(), Types, false)),
                      Arguments);
}

static CallInst *emitTileQuery(IRBuilderBase &B, DelegatedAccess Copy,
                               std::pair<Value *, int64_t> Place,
                               Value *Approved) {
  Copy.IsActive = B.getTrue();
  Copy.Through =
      emitAddress(B, B.CreatePtrAdd(Place.first, B.getInt64(Place.second)));
  fill(Copy.Coordinates, B.getInt32(0));
  Copy.Offsets.clear();
  return emitTensorCheck(B, Copy, /*IsFixed=*/true, Approved,
                         Constant::getNullValue(B.getPtrTy()));
}

void cudasan::checkTensorCopies(FunctionContext &Context) {
  const LoopInfo &LI = Context.FAM.getResult<LoopAnalysis>(Context.F);
  DenseMap<std::pair<Value *, int64_t>, Value *> ApprovedByMap;
  for (Instruction &I : instructions(Context.F)) {
    unsigned Tiles = 0;
    for (const DelegatedAccess &Copy : delegatedAccessesOf(I)) {
      if (!Copy.isTensorCopy() ||
          Context.Ignored.ignoresBounds(bestLocation(I)))
        continue;
      ++NumTensorCopies;
      const auto Place = placeOfMap(Copy, I.getDataLayout());
      Value *&Approved = ApprovedByMap[Place];
      if (!Approved)
        Approved = addApprovedMap(Context.F);
      const bool IsFixed = asLaunchStruct(Place.first);
      IRBuilder<> B(&I);
      CallInst *Check = emitTensorCheck(B, Copy, IsFixed, Approved,
                                        sitesOf(Copy, I, Context.Descriptors));
      Context.Awaited.push_back({Check, /*OnlySearches=*/false});
      if (!Copy.HasTile)
        continue;
      // A loop's guard needs the tile's size beforehand.
      if (const Loop *L = LI.getLoopFor(I.getParent());
          IsFixed && L && canVersion(*L)) {
        B.SetInsertPoint(L->getLoopPreheader()->getTerminator());
        Check = emitTileQuery(B, Copy, Place, Approved);
        Context.Awaited.push_back({Check, /*OnlySearches=*/true});
      }
      resizeNotedTile(cast<CallBase>(I), Tiles++,
                      B.CreateZExt(Check, B.getInt64Ty()));
    }
  }
}
