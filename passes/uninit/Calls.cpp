#include "passes/uninit/Calls.h"

#include "passes/support/Config.h"
#include "passes/support/Target.h"
#include "passes/uninit/AccessedValue.h"
#include "passes/uninit/Poison.h"
#include "runtime/abi/Device.h"

#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace cudasan;
using namespace cudasan::uninit;

// Here the results' slots are numbered after the arguments'.
constexpr size_t ResultSlot = abi::MaxArgumentSlots;
constexpr size_t SlotCount = ResultSlot + abi::MaxResultSlots;
constexpr size_t ByValueSlots = 3;

static Type *exchangeType(LLVMContext &Context, size_t Slots) {
  return ArrayType::get(Type::getInt32Ty(Context),
                        Slots * sizeof(abi::ExchangeSlot) / sizeof(uint32_t));
}

static Value *addressOfSlot(IRBuilderBase &B, Value *Exchange, size_t Slot) {
  const size_t Field = Slot < ResultSlot ? offsetof(abi::ExchangeSlot, Argument)
                                         : offsetof(abi::ExchangeSlot, Result);
  return B.CreatePtrAdd(
      Exchange,
      B.getInt64(Slot % ResultSlot * sizeof(abi::ExchangeSlot) + Field));
}

static Value *loadSlot(IRBuilderBase &B, Value *Exchange, size_t Slot) {
  LoadInst *Load =
      B.CreateLoad(B.getInt32Ty(), addressOfSlot(B, Exchange, Slot));
  exemptFromChecks(*Load);
  return Load;
}

static void storeSlot(IRBuilderBase &B, Value *Exchange, size_t Slot,
                      Value *Word) {
  exemptFromChecks(*B.CreateStore(B.CreateTrunc(Word, B.getInt32Ty()),
                                  addressOfSlot(B, Exchange, Slot)));
}

static size_t slotsOf(const Argument &Parameter) {
  return Parameter.hasByValAttr()
             ? ByValueSlots
             : lanesOf(Parameter.getType(),
                       Parameter.getParent()->getDataLayout())
                   .size();
}

// Each declared parameter for which the exchange has room, with its first slot.
static SmallVector<std::pair<Argument *, size_t>> layOut(Function &Clone) {
  SmallVector<std::pair<Argument *, size_t>> Places;
  size_t Slot = 0;
  for (Argument &Parameter : originalParameters(Clone)) {
    const size_t First = Slot;
    Slot += slotsOf(Parameter);
    if (Slot <= ResultSlot)
      Places.emplace_back(&Parameter, First);
  }
  return Places;
}

static size_t slotsNeededBy(const CallInst &Call) {
  size_t Needed =
      std::min<size_t>(lanesOf(Call.getType(), Call.getDataLayout()).size(),
                       abi::MaxResultSlots);
  for (const auto &[Parameter, First] : layOut(*Call.getCalledFunction()))
    Needed = std::max(Needed, First + slotsOf(*Parameter));
  return Needed;
}

CallFlags::CallFlags(Function &F, const FunctionBoundary &Boundary,
                     const StoreWidthAnalysis &Memory, Checkpoints &Checks,
                     FlagPool &Pool, const Config &Cfg)
    : F(F), Context(Boundary.Context), Calls(from_range, Boundary.Calls),
      Memory(Memory), Checks(Checks), Pool(Pool), Cfg(Cfg) {
  IRBuilder<> B(&*F.getEntryBlock().begin());
  size_t Slots = 1;
  for (const CallInst *Call : Boundary.Calls)
    Slots = std::max(Slots, slotsNeededBy(*Call));
  if (!Calls.empty())
    Own = B.CreateAlloca(exchangeType(B.getContext(), Slots), nullptr,
                         "cudasan.exchange");
}

// A caller that was built without cuda-uninit has no exchange. A spare one,
// whose argument slots stay zero, then stands in.
Value *CallFlags::emitCallersExchange(IRBuilderBase &B) {
  Module &M = *F.getParent();
  constexpr char Name[] = "__cudasan_no_exchange";
  Type *Ty = exchangeType(B.getContext(), abi::MaxArgumentSlots);
  GlobalVariable *Spare = M.getOrInsertGlobal(Name, Ty, [&] {
    return new GlobalVariable(M, Ty, false, GlobalValue::InternalLinkage,
                              Constant::getNullValue(Ty), Name, nullptr,
                              GlobalValue::NotThreadLocal,
                              NVPTXAS::ADDRESS_SPACE_GLOBAL);
  });
  LoadInst *Exchange = B.CreateLoad(
      B.getPtrTy(), B.CreatePtrAdd(B.CreateIntToPtr(Context, B.getPtrTy()),
                                   B.getInt64(offsetof(abi::Frame, Exchange))));
  exemptFromChecks(*Exchange);
  return B.CreateSelect(B.CreateIsNull(Exchange),
                        B.CreateAddrSpaceCast(Spare, B.getPtrTy()), Exchange);
}

Taint CallFlags::receive(IRBuilderBase &B, Value *Exchange, Type *Ty,
                         size_t Slot, size_t End) {
  Taint Result;
  for (const APInt &Lane : lanesOf(Ty, F.getDataLayout()))
    if (Slot < End)
      Result.add(Pool.known(loadSlot(B, Exchange, Slot++), Lane));
  return Result;
}

void CallFlags::pass(Instruction &Before, Value *Exchange, Type *Ty,
                     const Taint &T, size_t Slot, size_t End) {
  for (const APInt &Lane : lanesOf(Ty, F.getDataLayout()))
    if (Slot < End) {
      Value *Word = Checks.emitFlags(
          {taintOfLane(T, Lane), /*NotesComputation=*/true}, Before);
      IRBuilder<> B(&Before);
      storeSlot(B, Exchange, Slot++, Word);
    }
}

DenseMap<Value *, Taint> CallFlags::receiveArguments() {
  IRBuilder<> B(&*afterAllocas(F));
  for (Argument &Parameter : F.args())
    if (Parameter.hasByValAttr() && !isKernel(F))
      Copies.push_back({&Parameter, B.getInt64(0), B.getInt32(0)});
  DenseMap<Value *, Taint> Taints;
  if (!Context)
    return Taints;
  Callers = emitCallersExchange(B);
  ByValueCopy *Copy = Copies.begin();
  for (const auto &[Parameter, Slot] : layOut(F)) {
    if (!Parameter->hasByValAttr()) {
      Taints[Parameter] =
          receive(B, Callers, Parameter->getType(), Slot, ResultSlot);
      continue;
    }
    Value *Low = B.CreateZExt(loadSlot(B, Callers, Slot), B.getInt64Ty());
    Value *High = B.CreateZExt(loadSlot(B, Callers, Slot + 1), B.getInt64Ty());
    Copy->Source = B.CreateOr(B.CreateShl(High, 32), Low);
    Copy++->SourceWidth = loadSlot(B, Callers, Slot + 2);
  }
  return Taints;
}

void CallFlags::followByValueCopies() {
  for (const auto &[Parameter, Source, SourceWidth] : Copies) {
    auto *Loaded = dyn_cast<Instruction>(SourceWidth);
    IRBuilder<> B(Loaded ? Loaded->getNextNode() : &*afterAllocas(F));
    const uint64_t Size =
        Parameter->getPassPointeeByValueCopySize(F.getDataLayout());
    const Align Alignment = Parameter->getParamAlign().valueOrOne();
    const uint64_t Unit = unitOfByValue(*Parameter);
    if (Size / Unit <= AccessedValue::MaxUnits) {
      Value *Matches = B.getFalse();
      for (uint64_t At = 0; At < Size; At += Unit) {
        LoadInst *Load = B.CreateLoad(
            B.getIntNTy(Unit * 8), B.CreatePtrAdd(Parameter, B.getInt64(At)));
        exemptFromChecks(*Load);
        Matches = B.CreateOr(emitMayBePoison(B, Load, Parameter, Alignment, At),
                             Matches);
      }
      B.SetInsertPoint(SplitBlockAndInsertIfThen(
          B.CreateFreeze(Matches), B.GetInsertPoint(), false,
          MDBuilder(F.getContext()).createUnlikelyBranchWeights()));
    }
    Checks.call(
        B, abi::FollowCopyName,
        {emitAddress(B, Parameter), Source, B.getInt64(Size),
         B.getInt32(uint32_t(Memory.onChip(PointsTo::of(Parameter, Cfg)))),
         SourceWidth});
  }
}

Taint CallFlags::passArguments(CallInst &Call, TaintLookUp TaintOf) {
  for (const auto &[Parameter, Slot] : layOut(*Call.getCalledFunction())) {
    Value *Given = Call.getArgOperand(Parameter->getArgNo());
    if (!Parameter->hasByValAttr()) {
      pass(Call, Own, Given->getType(), TaintOf(Given), Slot, ResultSlot);
      continue;
    }
    IRBuilder<> B(&Call);
    const PointsTo From = PointsTo::of(Given, Cfg);
    Value *Source =
        Memory.isFollowed(From) ? emitAddress(B, Given) : B.getInt64(0);
    storeSlot(B, Own, Slot, Source);
    storeSlot(B, Own, Slot + 1, B.CreateLShr(Source, 32));
    storeSlot(B, Own, Slot + 2, B.getInt32(uint32_t(Memory.onChip(From))));
  }
  // Clears the result slots, since a callee that was built without cuda-uninit
  // does not write them.
  pass(Call, Own, Call.getType(), {}, ResultSlot, SlotCount);
  IRBuilder<> After(Call.getNextNode());
  return receive(After, Own, Call.getType(), ResultSlot, SlotCount);
}

void CallFlags::passResult(ReturnInst &Return, const Taint &T) {
  if (Callers && !T.empty())
    pass(Return, Callers, F.getReturnType(), T, ResultSlot, SlotCount);
}
