// Makes arithmetic give on the host what it gives on a GPU. LLVM leaves most of
// these cases undefined, but programs meet them in lanes whose results they
// discard, or rely on what PTX defines.

#include "passes/cpu/Retarget.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace cudasan;

// As PTX's cvt: it saturates, and its narrowest register has 16 bits.
static Value *emitConversion(IRBuilderBase &B, Instruction &I) {
  Value *Source = I.getOperand(0);
  const unsigned Width = std::max(I.getType()->getScalarSizeInBits(), 16U);
  Type *Wide = I.getType()->getWithNewBitWidth(Width);
  Value *Result = B.CreateIntrinsic(isa<FPToSIInst>(I) ? Intrinsic::fptosi_sat
                                                       : Intrinsic::fptoui_sat,
                                    {Wide, Source->getType()}, Source);
  // NaN gives zero only if both types are narrow.
  if (Width == 64 || Source->getType()->getScalarType()->isDoubleTy())
    Result = B.CreateSelect(B.CreateFCmpUNO(Source, Source),
                            ConstantInt::get(Wide, APInt::getSignMask(Width)),
                            Result);
  return B.CreateTrunc(Result, I.getType());
}

// PTX leaves the result of dividing by zero open, but never traps.
static Value *emitDivision(IRBuilderBase &B, BinaryOperator &I) {
  const APInt *Known = nullptr;
  if (match(I.getOperand(1), m_APInt(Known)) && !Known->isZero() &&
      !Known->isAllOnes())
    return nullptr;
  Type *Ty = I.getType();
  Value *Dividend = B.CreateFreeze(I.getOperand(0));
  Value *Divisor = B.CreateFreeze(I.getOperand(1));
  Value *AllOnes = Constant::getAllOnesValue(Ty);
  Value *IsByZero = B.CreateIsNull(Divisor);
  Value *Traps = IsByZero;
  if (I.getOpcode() == Instruction::SDiv ||
      I.getOpcode() == Instruction::SRem) {
    Value *Lowest =
        ConstantInt::get(Ty, APInt::getSignMask(Ty->getScalarSizeInBits()));
    Traps = B.CreateOr(Traps, B.CreateAnd(B.CreateICmpEQ(Dividend, Lowest),
                                          B.CreateICmpEQ(Divisor, AllOnes)));
  }
  Value *Safe = B.CreateSelect(Traps, ConstantInt::get(Ty, 1), Divisor);
  return B.CreateSelect(IsByZero, AllOnes,
                        B.CreateBinOp(I.getOpcode(), Dividend, Safe));
}

// A GPU clamps the distance, where the host takes it modulo the width.
static Value *emitShift(IRBuilderBase &B, BinaryOperator &I) {
  Value *Distance = I.getOperand(1);
  const unsigned Width = I.getType()->getScalarSizeInBits();
  if (const APInt *Known = nullptr;
      match(Distance, m_APInt(Known)) && Known->ult(Width))
    return nullptr;
  // PTX takes the distance from a 32-bit register.
  if (Width == 64)
    Distance = B.CreateAnd(Distance, UINT32_MAX);
  Value *Longest = ConstantInt::get(I.getType(), Width - 1);
  Value *Beyond = I.getOpcode() == Instruction::AShr
                      ? B.CreateAShr(I.getOperand(0), Longest)
                      : Constant::getNullValue(I.getType());
  return B.CreateSelect(
      B.CreateICmpUGT(Distance, Longest), Beyond,
      B.CreateBinOp(I.getOpcode(), I.getOperand(0), Distance));
}

// The host's back end would round a bfloat result twice.
static Value *emitFma(IRBuilderBase &B, Value *X, Value *Y, Value *Addend) {
  if (!X->getType()->getScalarType()->isBFloatTy())
    return B.CreateFMA(X, Y, Addend);
  auto *Vector = dyn_cast<FixedVectorType>(X->getType());
  if (!Vector)
    return B.CreateIntrinsic(Intrinsic::nvvm_fma_rn_bf16, {X, Y, Addend});
  Value *Result = PoisonValue::get(Vector);
  for (unsigned Lane = 0; Lane < Vector->getNumElements(); ++Lane) {
    Value *Element = B.CreateIntrinsic(Intrinsic::nvvm_fma_rn_bf16,
                                       {B.CreateExtractElement(X, Lane),
                                        B.CreateExtractElement(Y, Lane),
                                        B.CreateExtractElement(Addend, Lane)});
    Result = B.CreateInsertElement(Result, Element, Lane);
  }
  return Result;
}

// NVPTX's back end fuses within a block, even a product with other uses.
static Instruction *fusibleProduct(Instruction &Sum, unsigned Index) {
  auto *Product = dyn_cast<Instruction>(Sum.getOperand(Index));
  return Product && Product->getOpcode() == Instruction::FMul &&
                 Product->hasAllowContract() && Sum.hasAllowContract() &&
                 Product->getParent() == Sum.getParent()
             ? Product
             : nullptr;
}

static Value *emitFusedSum(IRBuilderBase &B, Instruction &Sum) {
  Instruction *Left = fusibleProduct(Sum, 0);
  Instruction *Right = fusibleProduct(Sum, 1);
  if (!Left && !Right)
    return nullptr;
  const bool TakesRight =
      !Left || (Right && Right->getNumUses() < Left->getNumUses());
  Instruction *Product = TakesRight ? Right : Left;
  Value *Factor = Product->getOperand(0);
  Value *Addend = Sum.getOperand(TakesRight ? 0 : 1);
  if (Sum.getOpcode() == Instruction::FSub) {
    Value *&Subtracted = TakesRight ? Factor : Addend;
    Subtracted = B.CreateFNeg(Subtracted);
  }
  return emitFma(B, Factor, Product->getOperand(1), Addend);
}

// A GPU's atomic float addition flushes subnormals in global memory, and the
// intrinsics library does the same.
static Value *emitAtomicSum(IRBuilderBase &B, AtomicRMWInst &I) {
  if (I.getOperation() != AtomicRMWInst::FAdd || !I.getType()->isFloatTy())
    return nullptr;
  return B.CreateIntrinsic(I.getType(), Intrinsic::nvvm_atomic_add_gen_f_sys,
                           {I.getPointerOperand(), I.getValOperand()});
}

// Returns null if I is right as it is.
static Value *emitAsOnGpu(Instruction &I) {
  IRBuilder<> B(&I);
  if (isa<FPToSIInst, FPToUIInst>(I))
    return emitConversion(B, I);
  if (I.isIntDivRem())
    return emitDivision(B, cast<BinaryOperator>(I));
  if (I.isShift())
    return emitShift(B, cast<BinaryOperator>(I));
  if (I.getOpcode() == Instruction::FAdd || I.getOpcode() == Instruction::FSub)
    return emitFusedSum(B, I);
  if (match(&I, m_Intrinsic<Intrinsic::fmuladd>()) ||
      match(&I, m_Intrinsic<Intrinsic::fma>()))
    return emitFma(B, I.getOperand(0), I.getOperand(1), I.getOperand(2));
  // A GPU orders -0 below +0.
  if (match(&I, m_Intrinsic<Intrinsic::minnum>()))
    return B.CreateMinimumNum(I.getOperand(0), I.getOperand(1));
  if (match(&I, m_Intrinsic<Intrinsic::maxnum>()))
    return B.CreateMaximumNum(I.getOperand(0), I.getOperand(1));
  if (auto *Atomic = dyn_cast<AtomicRMWInst>(&I))
    return emitAtomicSum(B, *Atomic);
  return nullptr;
}

// Whether I becomes an .ftz instruction under -fgpu-flush-denormals-to-zero.
static bool flushesSubnormals(const Instruction &I) {
  if (const auto *Call = dyn_cast<IntrinsicInst>(&I)) {
    if (!is_contained({Intrinsic::fma, Intrinsic::sqrt, Intrinsic::minimumnum,
                       Intrinsic::maximumnum, Intrinsic::floor,
                       Intrinsic::ceil},
                      Call->getIntrinsicID()))
      return false;
  } else if (!isa<BinaryOperator, FCmpInst, FPExtInst, FPTruncInst>(I)) {
    return false;
  }
  return isa<FPMathOperator>(I) &&
         I.getFunction()->getDenormalMode(APFloat::IEEEsingle()).Output ==
             DenormalMode::PreserveSign;
}

static void flush(Use &U, BasicBlock::iterator At) {
  Value *X = U.get();
  if (!X->getType()->getScalarType()->isFloatTy())
    return;
  IRBuilder<> B(At->getParent(), At);
  U.set(B.CreateSelect(
      B.createIsFPClass(X, fcSubnormal),
      B.CreateCopySign(Constant::getNullValue(X->getType()), X), X));
}

static void flushSubnormals(Instruction &I) {
  for (Use &Operand : I.operands())
    flush(Operand, I.getIterator());
  for (Use *Result : to_vector(make_pointer_range(I.uses())))
    flush(*Result, std::next(I.getIterator()));
}

void cudasan::matchGpuArithmetic(Module &M) {
  for (Instruction *I : collect<Instruction>(M))
    if (Value *Replacement = emitAsOnGpu(*I))
      replace(*I, Replacement);
  for (Instruction *I : collect<Instruction>(M)) {
    // Results should not depend on what the host's processor can fuse.
    if (isa<FPMathOperator>(I))
      I->copyFastMathFlags(FastMathFlags());
    if (flushesSubnormals(*I))
      flushSubnormals(*I);
  }
}

// Rounds to odd, so that rounding the result again is as good as rounding once.
static Value *emitNarrowedBits(IRBuilderBase &B, Value *Double) {
  Value *Float = B.CreateFPTrunc(Double, B.getFloatTy());
  Value *Back = B.CreateFPExt(Float, B.getDoubleTy());
  Value *Grew =
      B.CreateFCmpOGT(B.CreateUnaryIntrinsic(Intrinsic::fabs, Back),
                      B.CreateUnaryIntrinsic(Intrinsic::fabs, Double));
  Value *Truncated = B.CreateSub(B.CreateBitCast(Float, B.getInt32Ty()),
                                 B.CreateZExt(Grew, B.getInt32Ty()));
  return B.CreateOr(
      Truncated, B.CreateZExt(B.CreateFCmpONE(Back, Double), B.getInt32Ty()));
}

static void defineRounding(Module &M, StringRef Name, Type *From) {
  constexpr uint32_t CanonicalNan = 0x7FFF, BelowHalf = 0x7FFF;
  IRBuilder<> B(M.getContext());
  Function *F =
      Function::Create(FunctionType::get(B.getBFloatTy(), From, false),
                       GlobalValue::WeakAnyLinkage, Name, M);
  F->setVisibility(GlobalValue::HiddenVisibility);
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", F));
  Value *X = F->getArg(0);
  Value *Bits = From->isDoubleTy() ? emitNarrowedBits(B, X)
                                   : B.CreateBitCast(X, B.getInt32Ty());
  Value *IsOdd = B.CreateAnd(B.CreateLShr(Bits, 16), 1);
  Value *Rounded = B.CreateLShr(
      B.CreateAdd(Bits, B.CreateAdd(IsOdd, B.getInt32(BelowHalf))), 16);
  // The back end also calls this to move a bfloat, which must keep its bits.
  Value *IsInexactNan = B.CreateAnd(B.CreateFCmpUNO(X, X),
                                    B.CreateIsNotNull(B.CreateShl(Bits, 16)));
  Value *Result =
      B.CreateSelect(IsInexactNan, B.getInt32(CanonicalNan), Rounded);
  B.CreateRet(
      B.CreateBitCast(B.CreateTrunc(Result, B.getInt16Ty()), B.getBFloatTy()));
  appendToCompilerUsed(M, F);
}

void cudasan::defineBfloatRoutines(Module &M) {
  if (none_of(collect<Instruction>(M), [](const Instruction *I) {
        return I->getType()->getScalarType()->isBFloatTy();
      }))
    return;
  defineRounding(M, "__truncsfbf2", Type::getFloatTy(M.getContext()));
  defineRounding(M, "__truncdfbf2", Type::getDoubleTy(M.getContext()));
}
