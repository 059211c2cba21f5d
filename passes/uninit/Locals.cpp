#include "passes/uninit/Locals.h"

#include "passes/support/SourceLines.h"
#include "passes/support/Tags.h"
#include "passes/support/Target.h"
#include "passes/uninit/Poison.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;
using namespace cudasan;
using namespace cudasan::uninit;

static bool isInitializedAtOnce(const AllocaInst &Local, Instruction &Start) {
  for (Instruction &I :
       make_range(std::next(Start.getIterator()), Start.getParent()->end())) {
    if (!is_contained(I.operand_values(), &Local))
      continue;
    if (const auto *Fill = dyn_cast<MemIntrinsic>(&I))
      return Fill->getRawDest() == &Local &&
             Fill->getLengthInBytes() == APInt(64, allocatedSize(Local));
    const auto *Store = dyn_cast<StoreInst>(&I);
    return Store &&
           Store->getValueOperand()->getType() == Local.getAllocatedType();
  }
  return false;
}

// The instructions after which the local is unwritten.
static SmallVector<Instruction *> startsOf(AllocaInst &Local) {
  SmallVector<Instruction *> Starts;
  for (User *U : Local.users())
    if (auto *Marker = dyn_cast<LifetimeIntrinsic>(U);
        Marker && Marker->getIntrinsicID() == Intrinsic::lifetime_start &&
        !isInitializedAtOnce(Local, *Marker))
      Starts.push_back(Marker);
  // A struct that is built in the place of the result has no markers.
  if (Local.getName() == "retval" && Local.getAllocatedType()->isStructTy())
    Starts.push_back(afterAllocas(*Local.getFunction())->getPrevNode());
  return Starts;
}

static Function *declareRead(Module &M, Type *Ty) {
  std::string Name = tag::ScalarReadPrefix;
  raw_string_ostream(Name) << *Ty;
  auto *F = cast<Function>(M.getOrInsertFunction(Name, Ty, Ty).getCallee());
  F->setDoesNotAccessMemory();
  F->setDoesNotThrow();
  F->setWillReturn();
  return F;
}

static void wrapReads(AllocaInst &Scalar) {
  for (User *U : Scalar.users())
    if (auto *Load = dyn_cast<LoadInst>(U)) {
      IRBuilder<> B(Load->getNextNode());
      B.SetCurrentDebugLocation(Load->getDebugLoc());
      CallInst *Read =
          B.CreateCall(declareRead(*Load->getModule(), Load->getType()), Load);
      Load->replaceUsesWithIf(Read,
                              [Read](Use &U) { return U.getUser() != Read; });
    }
}

static void poisonLocal(AllocaInst &Local, ArrayRef<Instruction *> Starts) {
  const uint64_t Size = allocatedSize(Local);
  auto *Source = new GlobalVariable(
      *Local.getModule(),
      ArrayType::get(Type::getInt8Ty(Local.getContext()), Size), false,
      GlobalValue::ExternalLinkage, nullptr,
      tag::UnwrittenPrefix + Local.getName() + ".", nullptr,
      GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_GLOBAL);
  // Without this alignment, a buffer of bytes would be filled one byte at a
  // time.
  if (Size >= 16)
    Local.setAlignment(std::max(Local.getAlign(), Align(4)));
  Source->setAlignment(Local.getAlign());
  const bool IsScalar = isAllocaPromotable(&Local) &&
                        !Local.getAllocatedType()->isAggregateType();
  if (IsScalar)
    wrapReads(Local);
  for (Instruction *Start : Starts) {
    IRBuilder<> B(Start->getNextNode());
    B.SetCurrentDebugLocation(Start->getDebugLoc());
    if (IsScalar)
      B.CreateStore(B.CreateLoad(Local.getAllocatedType(), Source), &Local);
    else
      B.CreateMemCpy(&Local, Local.getAlign(), Source, Local.getAlign(), Size);
  }
}

void uninit::poisonLocals(Function &F) {
  for (Instruction *I : to_vector(make_pointer_range(F.getEntryBlock())))
    if (auto *Local = dyn_cast<AllocaInst>(I); Local && allocatedSize(*Local))
      if (const SmallVector<Instruction *> Starts = startsOf(*Local);
          !Starts.empty())
        poisonLocal(*Local, Starts);
}

static GlobalVariable *sourceOf(Value *Pointer, APInt &Offset,
                                const DataLayout &DL) {
  Offset = APInt(DL.getIndexTypeSizeInBits(Pointer->getType()), 0);
  auto *GV = dyn_cast<GlobalVariable>(
      Pointer->stripAndAccumulateConstantOffsets(DL, Offset, true));
  return GV && GV->getName().starts_with(tag::UnwrittenPrefix) ? GV : nullptr;
}

static bool isWrappedRead(const Value &V) {
  const auto *Call = dyn_cast<CallInst>(&V);
  return Call && Call->getCalledFunction() &&
         Call->getCalledFunction()->getName().starts_with(
             tag::ScalarReadPrefix);
}

static void unwrap(Instruction &Read, unsigned Operand) {
  Read.replaceAllUsesWith(Read.getOperand(Operand));
  Read.eraseFromParent();
}

static bool passesOn(const Use &U) {
  return isa<PHINode>(U.getUser()) ||
         (isa<SelectInst>(U.getUser()) && U.getOperandNo() != 0);
}

// Each value that may be an unwritten part of a local, with a load that it may
// come from.
static MapVector<Instruction *, LoadInst *> findUnwrittenValues(Function &F) {
  MapVector<Instruction *, LoadInst *> Values;
  APInt Offset;
  for (Instruction &I : instructions(F))
    if (auto *Load = dyn_cast<LoadInst>(&I);
        Load && sourceOf(Load->getPointerOperand(), Offset, F.getDataLayout()))
      Values[Load] = Load;
  for (size_t Next = 0; Next < Values.size(); ++Next) {
    const auto [V, Load] = *(Values.begin() + Next);
    for (Use &U : V->uses())
      if (passesOn(U))
        Values.insert({cast<Instruction>(U.getUser()), Load});
  }
  return Values;
}

void uninit::dropNeedlessReads(Function &F) {
  const MapVector<Instruction *, LoadInst *> Values = findUnwrittenValues(F);
  SmallVector<Instruction *> Needless;
  for (Instruction &I : instructions(F))
    if (isWrappedRead(I) &&
        !Values.contains(dyn_cast<Instruction>(I.getOperand(0))))
      Needless.push_back(&I);
  for (Instruction *Read : Needless)
    unwrap(*Read, 0);
}

// Gives each value an i1 that says whether it is unwritten.
static DenseMap<Value *, Value *>
emitStates(const MapVector<Instruction *, LoadInst *> &Values) {
  DenseMap<Value *, Value *> States;
  for (Instruction *V : Values.keys()) {
    Instruction *State = nullptr;
    Constant *No = ConstantInt::getFalse(V->getContext());
    if (isa<PHINode>(V))
      State = PHINode::Create(No->getType(), 2, "", V->getIterator());
    else if (isa<SelectInst>(V) && !V->getOperand(0)->getType()->isVectorTy())
      State =
          SelectInst::Create(V->getOperand(0), No, No, "", V->getIterator());
    States[V] = State ? static_cast<Value *>(State)
                      : ConstantInt::getBool(V->getContext(), isa<LoadInst>(V));
  }
  for (Instruction *V : Values.keys()) {
    const auto StateOf = [&](Value *Other) {
      return States.lookup_or(Other, ConstantInt::getFalse(V->getContext()));
    };
    if (auto *Phi = dyn_cast<PHINode>(States[V]))
      for (const Use &U : V->operands())
        Phi->addIncoming(StateOf(U), cast<PHINode>(V)->getIncomingBlock(U));
    else if (auto *Select = dyn_cast<SelectInst>(States[V]))
      for (const unsigned Arm : {1, 2})
        Select->setOperand(Arm, StateOf(V->getOperand(Arm)));
  }
  return States;
}

static MDNode *describeOrigin(LoadInst &Load) {
  APInt Offset;
  const GlobalVariable *Source =
      sourceOf(Load.getPointerOperand(), Offset, Load.getDataLayout());
  const auto Number = [&Load](uint64_t N) {
    return ConstantAsMetadata::get(
        ConstantInt::get(Type::getInt64Ty(Load.getContext()), N));
  };
  return MDNode::get(
      Load.getContext(),
      {MDString::get(Load.getContext(), Source->getName().drop_front(
                                            strlen(tag::UnwrittenPrefix))),
       Number(Source->getValueType()->getArrayNumElements()),
       Number(Offset.getZExtValue())});
}

std::optional<RegisterRead> RegisterRead::of(Instruction &I) {
  const MDNode *Origin =
      isa<SelectInst>(I) ? I.getMetadata(tag::RegisterRead) : nullptr;
  if (!Origin)
    return std::nullopt;
  const auto Number = [Origin](unsigned Index) {
    return mdconst::extract<ConstantInt>(Origin->getOperand(Index))
        ->getZExtValue();
  };
  return RegisterRead{I.getOperand(0),
                      {nullptr, abi::ObjectKind::Local, Number(1),
                       cast<MDString>(Origin->getOperand(0))->getString()},
                      Number(2)};
}

Value *uninit::stripRegisterRead(Value *V) {
  auto *I = dyn_cast<Instruction>(V);
  return I && RegisterRead::of(*I) ? I->getOperand(1) : V;
}

static void replaceWithPoison(LoadInst &Load) {
  const DataLayout &DL = Load.getDataLayout();
  APInt Offset;
  sourceOf(Load.getPointerOperand(), Offset, DL);
  Constant *Pattern = ConstantFoldLoadFromConst(
      poisonBytes(Load.getContext(), Offset.getZExtValue(),
                  DL.getTypeStoreSize(Load.getType())),
      Load.getType(), DL);
  Load.replaceAllUsesWith(Pattern ? Pattern
                                  : Constant::getNullValue(Load.getType()));
  Load.eraseFromParent();
}

static void exposeRegisterReads(Function &F) {
  const MapVector<Instruction *, LoadInst *> Values = findUnwrittenValues(F);
  const DenseMap<Value *, Value *> States = emitStates(Values);
  for (const auto &[V, Load] : Values)
    for (Use *U : to_vector(make_pointer_range(V->uses()))) {
      if (passesOn(*U))
        continue;
      auto *Reader = cast<Instruction>(U->getUser());
      auto *Read =
          SelectInst::Create(States.at(V), V, V, "", Reader->getIterator());
      Read->setDebugLoc(bestLocation(*Reader));
      Read->setMetadata(tag::RegisterRead, describeOrigin(*Load));
      U->set(Read);
    }
  for (const auto &[V, Load] : Values)
    if (V == Load)
      replaceWithPoison(*Load);
}

// A large local is worth aligning for the widest stores.
static Align alignForFill(MemTransferInst &Fill) {
  constexpr Align Widest = Align::Constant<16>();
  auto *Local = dyn_cast<AllocaInst>(Fill.getRawDest());
  if (!Local || allocatedSize(*Local) < 4 * Widest.value())
    return Fill.getDestAlign().valueOrOne();
  Local->setAlignment(std::max(Local->getAlign(), Widest));
  return Widest;
}

void uninit::resolveLocalPoison(Module &M) {
  for (Function &F : M) {
    exposeRegisterReads(F);
    APInt Offset;
    for (Instruction *I : to_vector(make_pointer_range(instructions(F))))
      if (isWrappedRead(*I)) {
        unwrap(*I, 0);
      } else if (auto *Copy = dyn_cast<MemTransferInst>(I);
                 Copy &&
                 sourceOf(Copy->getRawSource(), Offset, M.getDataLayout())) {
        emitLocalFill(*Copy, Copy->getRawDest(), Copy->getLength(),
                      alignForFill(*Copy));
        Copy->eraseFromParent();
      }
  }
  for (GlobalValue &GV : make_early_inc_range(M.global_values())) {
    if (!GV.getName().starts_with(tag::UnwrittenPrefix) &&
        !GV.getName().starts_with(tag::ScalarReadPrefix))
      continue;
    GV.removeDeadConstantUsers();
    if (GV.use_empty()) {
      GV.eraseFromParent();
    } else if (auto *Source = dyn_cast<GlobalVariable>(&GV)) {
      // The optimizer has merged a load of this variable with another load, so
      // the variable must really hold the poison.
      Source->setInitializer(poisonBytes(
          M.getContext(), 0, Source->getValueType()->getArrayNumElements()));
      Source->setLinkage(GlobalValue::PrivateLinkage);
    }
  }
}

void uninit::eraseRegisterReads(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (RegisterRead::of(I))
      unwrap(I, 1);
}
