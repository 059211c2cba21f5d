#include "passes/bounds/LoopIntervals.h"

#include "passes/support/RingCounters.h"
#include "passes/support/Target.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace cudasan;

LoopIntervals::LoopIntervals(Loop &L, ScalarEvolution &SE, ValueRanges &Ranges)
    : L(L), SE(SE), Ranges(Ranges), Expander(SE, "cudasan", false),
      B(L.getHeader()->getContext(),
        InstSimplifyFolder(L.getHeader()->getDataLayout())) {
  B.SetInsertPoint(L.getLoopPreheader()->getTerminator());
}

Value *LoopIntervals::widen(Value *V) {
  if (V->getType()->isPointerTy())
    return emitAddress(B, V);
  return B.CreateSExt(V, B.getInt64Ty());
}

Value *LoopIntervals::isBelowPowerOfTwo(Value *V, unsigned Exponent) {
  return B.CreateICmpULT(V, B.getInt64(uint64_t(1) << Exponent));
}

Interval LoopIntervals::sum(const Interval &X, const Interval &Y) {
  return {B.CreateAdd(X.Low, Y.Low), B.CreateAdd(X.High, Y.High),
          B.CreateAnd(X.IsValid, Y.IsValid)};
}

// A variable factor must be small and not negative, or the guard just fails.
Interval LoopIntervals::scaled(const Interval &X, Value *Factor) {
  Interval Product = {B.CreateMul(X.Low, Factor), B.CreateMul(X.High, Factor),
                      X.IsValid};
  const auto *Constant = dyn_cast<ConstantInt>(Factor);
  if (Constant && Constant->isNegative())
    std::swap(Product.Low, Product.High);
  if (!Constant || !isInt<24>(Constant->getSExtValue()))
    Product.IsValid =
        B.CreateAnd({X.IsValid, isBelowPowerOfTwo(Factor, 31),
                     isBelowPowerOfTwo(B.CreateSub(X.High, X.Low), 32)});
  return Product;
}

// An interval that holds V's signed or unsigned value itself, and not only
// modulo its width.
std::optional<Interval> LoopIntervals::exactly(Value *V, bool IsSigned) {
  const unsigned Width = V->getType()->getIntegerBitWidth();
  if (L.isLoopInvariant(V) && Width < 64) {
    Value *Wide = B.CreateIntCast(V, B.getInt64Ty(), IsSigned);
    return Interval{Wide, Wide, B.getTrue()};
  }
  std::optional<Interval> X = of(V);
  if (!X || (Width == 64 && IsSigned))
    return X;
  const int64_t Min = IsSigned ? minIntN(Width) : 0;
  const int64_t Max = maxIntN(IsSigned || Width == 64 ? Width : Width + 1);
  X->IsValid =
      B.CreateAnd({X->IsValid, B.CreateICmpSGE(X->Low, B.getInt64(Min)),
                   B.CreateICmpSLE(X->High, B.getInt64(Max))});
  return X;
}

std::optional<Interval> LoopIntervals::ofProduct(Value *X, Value *Y) {
  if (L.isLoopInvariant(X))
    std::swap(X, Y);
  if (!L.isLoopInvariant(Y))
    return std::nullopt;
  if (const std::optional<Interval> Variant = of(X))
    return scaled(*Variant, widen(Y));
  return std::nullopt;
}

// Operations that keep the order of their first operand's values.
std::optional<Interval> LoopIntervals::ofMonotonic(Instruction &I) {
  const APInt *Amount = nullptr;
  auto *Clamp = dyn_cast<MinMaxIntrinsic>(&I);
  const bool Shrinks = match(&I, m_Shr(m_Value(), m_APInt(Amount))) ||
                       (match(&I, m_IDiv(m_Value(), m_APInt(Amount))) &&
                        Amount->isStrictlyPositive());
  if (!Clamp && !Shrinks)
    return std::nullopt;
  const bool IsSigned = Clamp ? Clamp->isSigned()
                              : I.getOpcode() == Instruction::AShr ||
                                    I.getOpcode() == Instruction::SDiv;
  const std::optional<Interval> X = exactly(I.getOperand(0), IsSigned);
  const std::optional<Interval> Y = exactly(I.getOperand(1), IsSigned);
  if (!X || !Y)
    return std::nullopt;
  const auto Apply = [&](Value *Left, Value *Right) {
    if (Clamp)
      return B.CreateBinaryIntrinsic(Clamp->getIntrinsicID(), Left, Right);
    return B.CreateBinOp(Instruction::BinaryOps(I.getOpcode()), Left, Right);
  };
  return Interval{Apply(X->Low, Y->Low), Apply(X->High, Y->High),
                  B.CreateAnd(X->IsValid, Y->IsValid)};
}

static bool dividesByVariable(const SCEV *S) {
  return SCEVExprContains(S, [](const SCEV *Part) {
    const auto *Division = dyn_cast<SCEVUDivExpr>(Part);
    return Division && !isa<SCEVConstant>(Division->getRHS());
  });
}

// The numbers of the loop's iterations, from 0.
std::optional<Interval> LoopIntervals::iterations() {
  const SCEV *Count = SE.getSymbolicMaxBackedgeTakenCount(&L);
  if (isa<SCEVCouldNotCompute>(Count) || dividesByVariable(Count) ||
      SE.getTypeSizeInBits(Count->getType()) > 64 ||
      !Expander.isSafeToExpandAt(Count, &*B.GetInsertPoint()))
    return std::nullopt;
  Value *Last =
      B.CreateZExt(Expander.expandCodeFor(Count, nullptr, B.GetInsertPoint()),
                   B.getInt64Ty());
  return Interval{B.getInt64(0), Last, isBelowPowerOfTwo(Last, 32)};
}

// Bounds the counter of `i < n; i += stride` by its limit. Counting the
// iterations would take a division, or a proof that the loop ends.
std::optional<Interval>
LoopIntervals::ofBoundedInduction(PHINode &Phi, Value *Start, Value *Step) {
  BasicBlock *Latch = L.getLoopLatch();
  const auto IsNext =
      m_ZExtOrSExtOrSelf(m_Specific(Phi.getIncomingValueForBlock(Latch)));
  CmpPredicate Compared;
  Value *Limit = nullptr;
  BasicBlock *IfTrue = nullptr;
  if (!Phi.getType()->isIntegerTy() ||
      !match(Latch->getTerminator(),
             m_Br(m_c_ICmp(Compared, IsNext, m_Value(Limit)),
                  m_BasicBlock(IfTrue), m_BasicBlock())) ||
      !L.isLoopInvariant(Limit) || Limit->getType()->getIntegerBitWidth() > 64)
    return std::nullopt;
  const CmpInst::Predicate Continues =
      IfTrue == L.getHeader() ? CmpInst::Predicate(Compared)
                              : ICmpInst::getInversePredicate(Compared);
  if (!ICmpInst::isLT(Continues) && !ICmpInst::isLE(Continues))
    return std::nullopt;

  // If the start, the step and the limit are small and positive, signedness
  // does not matter and the increment cannot wrap.
  Limit = widen(Limit);
  Value *AllBits = B.CreateOr(
      {Start, Step, Limit, B.CreateAdd(Limit, Step), B.CreateAdd(Start, Step)});
  const unsigned Width = std::min(Phi.getType()->getIntegerBitWidth(), 40U);
  Value *Last = B.CreateSub(Limit, B.getInt64(ICmpInst::isLT(Continues)));
  const unsigned Zeros =
      std::min(SE.getMinTrailingZeros(SE.getSCEV(&Phi)), 32U);
  Last = B.CreateAnd(Last, ~uint64_t(0) << Zeros);
  return Interval{Start, B.CreateBinaryIntrinsic(Intrinsic::smax, Start, Last),
                  isBelowPowerOfTwo(AllBits, Width - 1)};
}

std::optional<Interval> LoopIntervals::ofInduction(PHINode &Phi) {
  const auto *Recurrence = dyn_cast<SCEVAddRecExpr>(SE.getSCEV(&Phi));
  if (Phi.getParent() != L.getHeader() || !Recurrence ||
      Recurrence->getLoop() != &L || !Recurrence->isAffine())
    return std::nullopt;
  const SCEV *Stride = Recurrence->getStepRecurrence(SE);
  if (!Expander.isSafeToExpandAt(Stride, &*B.GetInsertPoint()))
    return std::nullopt;
  Value *Start = widen(Phi.getIncomingValueForBlock(L.getLoopPreheader()));
  Value *Step =
      widen(Expander.expandCodeFor(Stride, nullptr, B.GetInsertPoint()));
  // A count gives the exact last value, but may not be known.
  if (const std::optional<Interval> Numbers = iterations())
    return sum({Start, Start, B.getTrue()}, scaled(*Numbers, Step));
  return ofBoundedInduction(Phi, Start, Step);
}

// A counter that starts at -1 or at a stage never leaves the stages.
std::optional<Interval> LoopIntervals::ofRingCounter(Instruction &I) {
  auto *Phi = dyn_cast<PHINode>(&I);
  if (Phi && Phi->getParent() != L.getHeader())
    return std::nullopt;
  const std::optional<RingStep> Last =
      asRingStep(Phi ? Phi->getIncomingValueForBlock(L.getLoopLatch()) : &I);
  if (!Last)
    return std::nullopt;
  Value *Before = Last->Before;
  if (Phi) {
    // An unrolled loop takes several steps.
    for (auto Step = asRingStep(Before); Step && Step->Stages == Last->Stages;
         Step = asRingStep(Before))
      Before = Step->Before;
    if (Before != Phi)
      return std::nullopt;
    Before = Phi->getIncomingValueForBlock(L.getLoopPreheader());
  }
  const std::optional<Interval> X = of(Before);
  if (!X)
    return std::nullopt;
  Value *Zero = B.getInt64(0), *Top = B.getInt64(Last->Stages - 1);
  return Interval{
      Phi ? B.CreateBinaryIntrinsic(Intrinsic::smin, X->Low, Zero) : Zero, Top,
      B.CreateAnd({X->IsValid, B.CreateICmpSGE(X->Low, B.getInt64(-1)),
                   B.CreateICmpSLE(X->High, Top)})};
}

// Uses a range that holds everywhere, as for a masked index or a byte that
// indexes a table.
std::optional<Interval> LoopIntervals::ofProvenRange(Instruction &I) {
  constexpr unsigned MaxBits = 17;
  if (!I.getType()->isIntegerTy())
    return std::nullopt;
  const ConstantRange Range = Ranges.of(&I, &I);
  if (!Range.isAllNonNegative() || Range.isEmptySet() ||
      Range.getMinSignedBits() > MaxBits)
    return std::nullopt;
  return Interval{B.getInt(Range.getSignedMin()),
                  B.getInt(Range.getSignedMax()), B.getTrue()};
}

std::optional<Interval> LoopIntervals::ofInstruction(Instruction &I) {
  Value *X = nullptr, *Y = nullptr;
  uint64_t Shift = 0;
  if (const std::optional<Interval> Stages = ofRingCounter(I))
    return Stages;
  if (auto *Phi = dyn_cast<PHINode>(&I))
    return ofInduction(*Phi);
  if (isa<SExtInst, ZExtInst>(I))
    return exactly(I.getOperand(0), isa<SExtInst>(I));
  if (isa<TruncInst, FreezeInst>(I))
    return of(I.getOperand(0));
  if (match(&I, m_Mul(m_Value(X), m_Value(Y))))
    return ofProduct(X, Y);
  if (match(&I, m_Shl(m_Value(X), m_ConstantInt(Shift))) && Shift < 31)
    return ofProduct(X, B.getInt64(uint64_t(1) << Shift));
  if (!match(&I, m_AddLike(m_Value(X), m_Value(Y))) &&
      !match(&I, m_Sub(m_Value(X), m_Value(Y))))
    return ofMonotonic(I);
  const std::optional<Interval> Left = of(X), Right = of(Y);
  if (!Left || !Right)
    return std::nullopt;
  const bool Subtracts = I.getOpcode() == Instruction::Sub;
  return sum(*Left, Subtracts ? scaled(*Right, B.getInt64(-1)) : *Right);
}

std::optional<Interval> LoopIntervals::of(Value *V) {
  if (!V->getType()->isIntOrPtrTy() || V->getType()->getScalarSizeInBits() > 64)
    return std::nullopt;
  if (auto Found = Known.find(V); Found != Known.end())
    return Found->second;
  std::optional<Interval> Result;
  if (L.isLoopInvariant(V)) {
    Value *Wide = widen(V);
    Result = {Wide, Wide, B.getTrue()};
  } else {
    Result = ofInstruction(*cast<Instruction>(V));
    if (!Result)
      Result = ofProvenRange(*cast<Instruction>(V));
  }
  return Known[V] = Result;
}

std::optional<Interval> LoopIntervals::of(const Address &A, bool OffsetOnly) {
  Interval Total = {B.getInt64(A.Constant), B.getInt64(A.Constant),
                    B.getTrue()};
  if (!OffsetOnly) {
    const std::optional<Interval> Base = of(A.Base);
    if (!Base)
      return std::nullopt;
    Total = sum(*Base, Total);
  }
  for (const Address::Term &T : A.Terms) {
    const std::optional<Interval> Index = exactly(T.Index, /*IsSigned=*/true);
    if (!Index)
      return std::nullopt;
    Total = sum(scaled(*Index, B.getInt64(T.Scale)), Total);
  }
  Total.IsValid =
      B.CreateAnd(Total.IsValid, B.CreateICmpSLE(Total.Low, Total.High));
  return Total;
}
