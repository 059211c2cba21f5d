#include "passes/uninit/Poison.h"

#include "passes/access/Access.h"
#include "passes/access/StaticObject.h"
#include "passes/support/SourceLines.h"
#include "passes/support/Target.h"
#include "passes/support/Thresholds.h"
#include "runtime/abi/Contents.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace cudasan;
using namespace cudasan::uninit;

Constant *uninit::poisonBytes(LLVMContext &Context, uint64_t Offset,
                              uint64_t Size) {
  SmallVector<uint8_t, 16> Bytes;
  for (uint64_t At = Offset; At < Offset + Size; ++At)
    Bytes.push_back(abi::poisonAt(At));
  return ConstantDataArray::get(Context, Bytes);
}

// Accesses at constant distances from each other share the rotation.
static Value *emitPoisonAt(IRBuilderBase &B, Type *Ty, Value *Pointer,
                           uint64_t Offset) {
  const DataLayout &DL = B.GetInsertBlock()->getDataLayout();
  APInt Distance(DL.getIndexTypeSizeInBits(Pointer->getType()), 0);
  Pointer = Pointer->stripAndAccumulateConstantOffsets(DL, Distance, true);
  const auto Rotate = [&B](Value *Word, Value *Bytes) {
    return B.CreateIntrinsic(Intrinsic::fshr, B.getInt32Ty(),
                             {Word, Word, B.CreateShl(Bytes, 3)});
  };
  Value *AtPointer = Rotate(B.getInt32(abi::Poison),
                            B.CreatePtrToInt(Pointer, B.getInt32Ty()));
  return B.CreateTrunc(
      Rotate(AtPointer, B.getInt32((Distance.getZExtValue() + Offset) % 4)),
      Ty);
}

Value *uninit::emitIsPoison(IRBuilderBase &B, Value *Unit, Value *Pointer,
                            Align Alignment, uint64_t Offset) {
  auto *Ty = cast<IntegerType>(Unit->getType());
  if (Alignment >= 4)
    return B.CreateICmpEQ(
        Unit, ConstantInt::get(Ty, abi::poisonAt(Offset) & Ty->getBitMask()));
  if (auto *Fixed = dyn_cast<Constant>(Unit);
      Fixed && isFreeOfPoison(*Fixed, B.GetInsertBlock()->getDataLayout()))
    return B.getFalse();
  // A bool, say, is below every byte of the pattern.
  if (computeKnownBits(Unit, B.GetInsertBlock()->getDataLayout())
          .getMaxValue()
          .ult(uint8_t(abi::poisonAt(1))))
    return B.getFalse();
  return B.CreateICmpEQ(Unit, emitPoisonAt(B, Ty, Pointer, Offset));
}

Value *uninit::emitMayBePoison(IRBuilderBase &B, Value *Unit, Value *Pointer,
                               Align Alignment, uint64_t Offset) {
  if (Alignment >= 4 || !Unit->getType()->isIntegerTy(16))
    return emitIsPoison(B, Unit, Pointer, Alignment, Offset);
  // The halves differ in one bit, so this finds both without the address.
  constexpr uint16_t Low = abi::Poison & 0xFFFF, High = abi::Poison >> 16;
  return B.CreateICmpEQ(B.CreateOr(Unit, Low ^ High), B.getInt16(Low | High));
}

bool uninit::isFreeOfPoison(Constant &C, const DataLayout &DL) {
  const uint64_t Size = DL.getTypeStoreSize(C.getType());
  for (uint64_t At = 0; At < Size; ++At) {
    const auto *Byte = dyn_cast_or_null<ConstantInt>(ConstantFoldLoadFromConst(
        &C, Type::getInt8Ty(C.getContext()), APInt(64, At), DL));
    for (unsigned Lane = 0; Lane < 4; ++Lane)
      if (!Byte || Byte->equalsInt(uint8_t(abi::poisonAt(Lane))))
        return false;
  }
  return true;
}

static bool isFloatArithmetic(const Value &V) {
  using namespace PatternMatch;
  return isa<SIToFPInst, UIToFPInst>(V) ||
         (isa<BinaryOperator>(V) && V.getType()->isFPOrFPVectorTy()) ||
         match(&V, m_Intrinsic<Intrinsic::fma>()) ||
         match(&V, m_Intrinsic<Intrinsic::fmuladd>());
}

bool uninit::isComputedFloat(const Value &V, const Config &Cfg) {
  constexpr size_t MostSources = 32;
  if (Cfg.UsesCpuDevice || !V.getType()->getScalarType()->isFloatTy())
    return false;
  SmallSetVector<const Value *, 8> Sources;
  Sources.insert(&V);
  for (size_t Next = 0; Next < Sources.size(); ++Next) {
    const Value *Each = Sources[Next];
    const auto *Fixed = dyn_cast<ConstantFP>(Each);
    if (isa<PHINode, SelectInst>(Each) && Sources.size() < MostSources)
      Sources.insert_range(drop_begin(cast<User>(Each)->operand_values(),
                                      isa<SelectInst>(Each)));
    else if (Fixed ? Fixed->isNaN() : !isFloatArithmetic(*Each))
      return false;
  }
  return true;
}

static void emitPoisonStore(IRBuilderBase &B, Value *Pointer, Value *Offset,
                            unsigned Width) {
  Value *At = B.CreatePtrAdd(Pointer, Offset);
  Value *Pattern =
      Width < 4 ? emitPoisonAt(B, B.getIntNTy(Width * 8), At, 0)
                : B.CreateVectorSplat(Width / 4, B.getInt32(abi::Poison));
  exemptFromChecks(*B.CreateAlignedStore(Pattern, At, Align(Width)));
}

// Poisons Width bytes at First, First + Step and so on, up to End.
static void emitFillLoop(IRBuilderBase &B, Value *Pointer, Value *First,
                         Value *Step, Value *End, unsigned Width) {
  Instruction *Next = &*B.GetInsertPoint();
  BasicBlock *Entry = Next->getParent();
  Instruction *Branch =
      SplitBlockAndInsertIfThen(B.CreateICmpULT(First, End), Next, false);
  B.SetInsertPoint(Branch);
  PHINode *Counter = B.CreatePHI(B.getInt32Ty(), 2);
  emitPoisonStore(B, Pointer, Counter, Width);
  Value *Following = B.CreateAdd(Counter, Step);
  Counter->addIncoming(First, Entry);
  Counter->addIncoming(Following, Branch->getParent());
  B.CreateCondBr(B.CreateICmpULT(Following, End), Counter->getParent(),
                 Next->getParent());
  Branch->eraseFromParent();
  B.SetInsertPoint(Next);
}

// Thread number Thread, out of Threads, does its share of the fill: wide
// stores, and the bytes on either side of them.
static void emitFill(IRBuilderBase &B, Value *Pointer, Value *Size,
                     Align Alignment, Value *Thread, Value *Threads) {
  Size = B.CreateZExtOrTrunc(Size, B.getInt32Ty());
  Value *Head = B.getInt32(0);
  // Dynamic shared memory is large, and is often declared as chars.
  if (!isa<Constant>(Size) && Alignment < WidestOnChip) {
    Alignment = WidestOnChip;
    Head = B.CreateBinaryIntrinsic(
        Intrinsic::umin, Size,
        B.CreateAnd(B.CreateNeg(B.CreatePtrToInt(Pointer, B.getInt32Ty())),
                    Alignment.value() - 1));
    emitFillLoop(B, Pointer, Thread, Threads, Head, 1);
  }
  const unsigned Width = std::min(Alignment, WidestOnChip).value();
  Value *Tail = B.CreateAdd(B.CreateAnd(B.CreateSub(Size, Head), -Width), Head);
  emitFillLoop(B, Pointer,
               B.CreateAdd(B.CreateMul(Thread, B.getInt32(Width)), Head),
               B.CreateMul(Threads, B.getInt32(Width)), Tail, Width);
  if (Tail != Size)
    emitFillLoop(B, Pointer, B.CreateAdd(Tail, Thread), Threads, Size, 1);
}

void uninit::emitLocalFill(Instruction &Before, Value *Pointer, Value *Size,
                           Align Alignment) {
  IRBuilder<> B(&Before);
  const auto *Fixed = dyn_cast<ConstantInt>(Size);
  const uint64_t Widest = std::min<uint64_t>(Alignment.value(), 16);
  if (!Fixed ||
      Fixed->getZExtValue() > Widest * threshold::MaxUnrolledFillStores)
    return emitFill(B, Pointer, Size, Alignment, B.getInt32(0), B.getInt32(1));
  for (uint64_t At = 0, End = Fixed->getZExtValue(); At < End;) {
    const uint64_t Width = std::min(Widest, bit_floor(End - At));
    emitPoisonStore(B, Pointer, B.getInt32(At), Width);
    At += Width;
  }
}

void uninit::poisonSharedMemory(BasicBlock &Body,
                                ArrayRef<GlobalVariable *> Variables) {
  if (Variables.empty())
    return;
  // A debugger expects the parameters to be stored before the first branch.
  BasicBlock::iterator Start = Body.getFirstNonPHIOrDbgOrAlloca();
  while (Body.getParent()->hasOptNone() && !hasLine(*Start) &&
         !Start->isTerminator())
    ++Start;
  IRBuilder<> B(&*Start);
  Value *Thread = B.getInt32(0);
  Value *Threads = B.getInt32(1);
  for (const auto &[Index, Extent] :
       {std::pair(Intrinsic::nvvm_read_ptx_sreg_tid_z,
                  Intrinsic::nvvm_read_ptx_sreg_ntid_z),
        {Intrinsic::nvvm_read_ptx_sreg_tid_y,
         Intrinsic::nvvm_read_ptx_sreg_ntid_y},
        {Intrinsic::nvvm_read_ptx_sreg_tid_x,
         Intrinsic::nvvm_read_ptx_sreg_ntid_x}}) {
    Value *Count = B.CreateIntrinsic(Extent, {});
    Thread =
        B.CreateAdd(B.CreateMul(Thread, Count), B.CreateIntrinsic(Index, {}));
    Threads = B.CreateMul(Threads, Count);
  }

  bool HasFilledDynamic = false;
  for (GlobalVariable *GV : Variables) {
    const std::optional<StaticObject> Object = StaticObject::of(GV);
    if (Object && (Object->Size || !std::exchange(HasFilledDynamic, true)))
      emitFill(B, GV, Object->emitSize(B), GV->getAlign().valueOrOne(), Thread,
               Threads);
  }
  B.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_sync_aligned_all,
                    {B.getInt32(0)});
}
