#include "passes/calls/Frames.h"

#include "passes/calls/KernelClone.h"
#include "passes/support/Config.h"
#include "passes/support/SourceLines.h"
#include "passes/support/Target.h"
#include "passes/support/Thresholds.h"
#include "runtime/abi/Device.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace cudasan;

EscapingShared::EscapingShared(Module &M) {
  for (GlobalVariable &GV : M.globals()) {
    if (GV.getAddressSpace() != NVPTXAS::ADDRESS_SPACE_SHARED ||
        !addressEscapes(GV))
      continue;
    SmallVector<User *> Users(GV.users());
    while (!Users.empty()) {
      User *U = Users.pop_back_val();
      if (auto *I = dyn_cast<Instruction>(U))
        Used[I->getFunction()].insert(&GV);
      else if (!isa<GlobalValue>(U))
        append_range(Users, U->users());
    }
  }
}

SmallVector<Value *> EscapingShared::listedBy(Function &F) const {
  if (Used.empty() ||
      (F.hasLocalLinkage() && !isKernel(F) && !F.hasAddressTaken()))
    return {};
  SmallSetVector<Value *, 4> Variables;
  SmallSetVector<Function *, 8> Reached;
  Reached.insert(&F);
  for (size_t Next = 0; Next < Reached.size(); ++Next) {
    Function *Current = Reached[Next];
    Variables.insert_range(Used.lookup(Current));
    for (Instruction &I : instructions(*Current))
      if (auto *Call = dyn_cast<CallBase>(&I);
          Call && Call->getCalledFunction())
        Reached.insert(Call->getCalledFunction());
  }
  return SmallVector<Value *>(Variables.getArrayRef());
}

FunctionFrame::FunctionFrame(Function &F, const FunctionBoundary &Boundary,
                             const EscapingShared &Shared,
                             DescriptorTable &Descriptors, bool IsRecursive)
    : F(F), Boundary(Boundary), Descriptors(Descriptors),
      IsRecursive(IsRecursive) {
  SmallVector<Value *> Candidates = Shared.listedBy(F);
  append_range(Candidates, escapingLocals(F));
  for (Value *Candidate : Candidates)
    if (const std::optional<StaticObject> Object = StaticObject::of(Candidate))
      Objects.push_back(*Object);
  HasUnlistedObjects = any_of(instructions(F), [](const Instruction &I) {
    const auto *Local = dyn_cast<AllocaInst>(&I);
    return Local && !Local->isStaticAlloca() && addressEscapes(*Local);
  });
  if (Objects.size() > UINT16_MAX) {
    Objects.truncate(UINT16_MAX);
    HasUnlistedObjects = true;
  }
}

static Value *emitLowWord(IRBuilderBase &B, Argument &Parameter) {
  Type *Ty = Parameter.getType();
  if (Parameter.hasByValAttr())
    return B.CreateAlignedLoad(B.getInt32Ty(), &Parameter,
                               Parameter.getParamAlign().valueOrOne());
  const DataLayout &DL = Parameter.getParent()->getDataLayout();
  return B.CreateZExtOrTrunc(
      B.CreateBitOrPointerCast(&Parameter,
                               B.getIntNTy(DL.getTypeSizeInBits(Ty))),
      B.getInt32Ty());
}

// Parameters sit in the constant bank, so a cold path can read them afresh.
Value *FunctionFrame::emitLaunchContext(IRBuilderBase &B) const {
  if (isDirectCopy(F))
    return emitGivenContext(B);
  Value *Digest = B.getInt32(abi::digestSymbol(F.getName()));
  for (Argument &Parameter : F.args())
    if (Parameter.getArgNo() < abi::DigestedParameters &&
        abi::isDigested(parameterSize(Parameter)))
      Digest = B.CreateAdd(
          B.CreateMul(emitLowWord(B, Parameter),
                      B.getInt32(abi::digestWeight(Parameter.getArgNo()))),
          Digest);
  // A shift would become a wide multiplication with a constant low half, on
  // which ptxas 13.0 can crash.
  static_assert(abi::ContextDigestShift == 32);
  Value *Halves = B.CreateVectorSplat(2, B.getInt32(abi::ContextIsLaunch));
  return B.CreateBitCast(B.CreateInsertElement(Halves, Digest, 1),
                         B.getInt64Ty());
}

Value *FunctionFrame::emitCallerContext(IRBuilderBase &B) const {
  if (isKernel(F))
    return emitLaunchContext(B);
  if (Boundary.Context)
    return Boundary.Context;
  return B.getInt64(0);
}

Value *FunctionFrame::emitContext(IRBuilderBase &B) const {
  if (!Frame)
    return emitCallerContext(B);
  return B.CreateOr(emitAddress(B, Frame), abi::ContextIsOwnFrame);
}

Value *FunctionFrame::emitSearchContext(IRBuilderBase &B) const {
  return isKernel(F) && !Frame ? B.getInt64(0) : emitContext(B);
}

StoreInst *FunctionFrame::store(IRBuilderBase &B, Value *Word,
                                size_t Offset) const {
  return B.CreateStore(Word, B.CreatePtrAdd(Frame, B.getInt64(Offset)));
}

void FunctionFrame::setThreadState(IRBuilderBase &B, Value *State) const {
  if (Frame)
    store(B, State, offsetof(abi::Frame, ThreadState));
}

StoreInst *FunctionFrame::setTraceRequest(IRBuilderBase &B,
                                          Value *Request) const {
  return Frame ? store(B, Request, offsetof(abi::Frame, TraceRequest))
               : nullptr;
}

static SmallVector<LifetimeIntrinsic *> lifetimeMarkersOf(Value &Storage) {
  SmallVector<LifetimeIntrinsic *> Markers;
  if (isa<AllocaInst>(Storage))
    for (User *U : Storage.users())
      if (auto *Marker = dyn_cast<LifetimeIntrinsic>(U))
        Markers.push_back(Marker);
  return Markers;
}

void FunctionFrame::list(IRBuilderBase &B, const StaticObject &Object,
                         size_t Offset) {
  const size_t EndOffset = Offset + offsetof(abi::ListedObject, End);
  Value *Begin = emitAddress(B, Object.Storage);
  Value *End = B.CreateAdd(Begin, Object.emitSize(B));
  bool LivesFromEntry = true;
  for (LifetimeIntrinsic *Marker : lifetimeMarkersOf(*Object.Storage)) {
    const bool Starts = Marker->getIntrinsicID() == Intrinsic::lifetime_start;
    // The store goes after the marker, because B may be inserting just before
    // the marker.
    IRBuilder<> AtMarker(Marker->getNextNode());
    store(AtMarker, Starts ? End : AtMarker.CreateNeg(End), EndOffset);
    LivesFromEntry &= !Starts;
  }
  store(B, Begin, Offset + offsetof(abi::ListedObject, Begin));
  store(B, LivesFromEntry ? End : B.CreateNeg(End), EndOffset);
  store(B, Descriptors.object(Object, true),
        Offset + offsetof(abi::ListedObject, Descriptor));
}

void FunctionFrame::build(bool ChecksSearchObjects, const Config &Cfg) {
  const bool HasObjects = !Objects.empty() || HasUnlistedObjects;
  const bool KeepsDigest =
      isKernel(F) && !isDirectCopy(F) &&
      F.getInstructionCount() >= threshold::MinInstructionsForFrame;
  // Recovery keeps its state in the outermost frame.
  if (Cfg.RecoversBounds || Cfg.RecoversUninit || Cfg.RecoversRaces ||
      !Boundary.Calls.empty() || (HasObjects && ChecksSearchObjects) ||
      KeepsDigest)
    emitFrame();
}

void FunctionFrame::separateStackSlots() const {
  for (const StaticObject &Object : Objects)
    for (LifetimeIntrinsic *Marker : lifetimeMarkersOf(*Object.Storage))
      Marker->eraseFromParent();
}

void FunctionFrame::emitFrame() {
  const auto OffsetOf = [](size_t Index) {
    return sizeof(abi::Frame) + Index * sizeof(abi::ListedObject);
  };
  IRBuilder<> B(&F.getEntryBlock(), afterAllocas(F));
  Frame =
      B.CreateAlloca(ArrayType::get(B.getInt64Ty(), OffsetOf(Objects.size()) /
                                                        sizeof(uint64_t)),
                     nullptr, "cudasan.frame");
  store(B, emitCallerContext(B), offsetof(abi::Frame, CallerContext));
  static_assert(offsetof(abi::Frame, HasUnlistedObjects) ==
                offsetof(abi::Frame, ObjectCount) + sizeof(uint16_t));
  // One store sets both fields, and also clears RecursionBytes.
  store(B, B.getInt64(Objects.size() | uint64_t(HasUnlistedObjects) << 16),
        offsetof(abi::Frame, ObjectCount));
  store(B, B.getInt64(0), offsetof(abi::Frame, RecoveredSites));
  store(B, Exchange ? emitAddress(B, Exchange) : B.getInt64(0),
        offsetof(abi::Frame, Exchange));
  for (const auto &[Index, Object] : enumerate(Objects))
    list(B, Object, OffsetOf(Index));
  if (IsRecursive && Boundary.Context && F.getSubprogram()) {
    DISubprogram *Own = F.getSubprogram();
    DILocation *Entry = DILocation::get(F.getContext(), Own->getLine(), 0, Own);
    B.SetCurrentDebugLocation(Entry);
    B.CreateCall(F.getParent()->getOrInsertFunction(abi::EnterRecursionName,
                                                    B.getVoidTy(), B.getPtrTy(),
                                                    B.getPtrTy()),
                 {Frame, Descriptors.location(Entry, F)});
  }

  for (CallInst *Call : Boundary.Calls) {
    B.SetInsertPoint(Call);
    // A thunk has no lines, and is no part of the user's call chain.
    Constant *Site = F.getSubprogram() || isKernel(F)
                         ? Descriptors.location(bestLocation(*Call), F)
                         : ConstantPointerNull::get(B.getPtrTy());
    store(B, Site, offsetof(abi::Frame, CallInProgress));
    Call->setArgOperand(Call->arg_size() - 1, emitAddress(B, Frame));
  }
}
