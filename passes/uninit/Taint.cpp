#include "passes/uninit/Taint.h"

#include "runtime/abi/Contents.h"

#include "llvm/IR/Module.h"

using namespace llvm;
using namespace cudasan;
using namespace cudasan::uninit;

static bool haveSameShape(const Term &A, const Term &B) {
  return A.Bits.getBitWidth() == B.Bits.getBitWidth() && A.Bits == B.Bits &&
         A.Is == B.Is && A.IsPart == B.IsPart && A.NeedsNaN == B.NeedsNaN;
}

void Taint::add(const Term &New) {
  if (New.Mask == 0 || New.Bits.isZero())
    return;
  for (Term &Old : Terms)
    if (Old.Source == New.Source && haveSameShape(Old, New)) {
      Old.Mask |= New.Mask;
      return;
    }
  Terms.push_back(New);
}

void Taint::add(const Taint &Other) {
  for (const Term &T : Other)
    add(T);
}

Taint Taint::map(function_ref<void(Term &)> Change) const {
  Taint Result;
  for (Term T : Terms) {
    Change(T);
    Result.add(T);
  }
  return Result;
}

Taint Taint::within(unsigned FirstBit, unsigned Count) const {
  return map([&](Term &T) {
    const unsigned Width = T.Bits.getBitWidth();
    T.Bits = T.Bits.lshr(std::min(FirstBit, Width)).zextOrTrunc(Count);
  });
}

void Taint::forEachSource(function_ref<void(Flags &, uint32_t)> Visit) const {
  SmallVector<const Taint *> Pending{this};
  SmallPtrSet<Flags *, 8> Gates;
  while (!Pending.empty())
    for (const Term &T : *Pending.pop_back_val())
      if (!T.Source->Tested)
        Visit(*T.Source, T.Mask);
      else if (Gates.insert(T.Source).second)
        Pending.append({&T.Source->Gated, &T.Source->TestedTaint});
}

unsigned Taint::depth() const {
  unsigned Depth = 0;
  for (const Term &T : Terms)
    Depth = std::max(Depth, T.Source->Depth);
  return Depth;
}

bool Taint::has(Change Is) const {
  return any_of(Terms, [Is](const Term &T) { return T.Is == Is; });
}

Taint Taint::asComputed() const {
  return map([](Term &T) { T.Is = Change::Computed; });
}

Taint FlagPool::known(Value *Word, const APInt &Bits, Change Is,
                      bool IsShuffled) {
  Flags &Source = create();
  Source.Known = Word;
  Source.IsShuffled = IsShuffled;
  Taint Result;
  Result.add({&Source, ~0U, Bits, Is});
  return Result;
}

// Whether the term's flags can be computed with no checkpoint.
static bool isReady(const Term &T) {
  Taint Alone;
  Alone.add(T);
  bool Is = true;
  Alone.forEachSource([&Is](Flags &Source, uint32_t) {
    Is &= Source.Known && !Source.Register;
  });
  return Is;
}

Taint FlagPool::mergeShuffled(const Taint &T, Instruction &Before) {
  const Term *Shuffled =
      find_if(T, [](const Term &Each) { return Each.Source->IsShuffled; });
  if (Shuffled == T.end())
    return T;
  Taint Merged, Rest;
  for (const Term &Each : T)
    (isReady(Each) && haveSameShape(Each, *Shuffled) ? Merged : Rest).add(Each);
  if (Merged.size() < 2)
    return T;
  IRBuilder<> B(&Before);
  Term Sum = *Shuffled;
  Sum.Mask = ~0U;
  Sum.Source = &create();
  Sum.Source->Known = FlagEmitter(B).emit(Merged);
  Sum.Source->IsShuffled = true;
  Rest.add(Sum);
  return Rest;
}

Taint FlagPool::gate(const Taint &T, Value *Tested, Test Condition,
                     const Taint &TestedTaint) {
  SmallVector<Term> Gates;
  for (const Term &Each : T) {
    Term *Same =
        find_if(Gates, [&](auto &G) { return haveSameShape(G, Each); });
    if (Same == Gates.end()) {
      Same = &Gates.emplace_back(Each);
      Same->Mask = ~0U;
      Same->Source = &create();
      Same->Source->Tested = Tested;
      Same->Source->Condition = Condition;
      Same->Source->TestedTaint = TestedTaint;
      Same->Source->Depth = std::max(T.depth(), TestedTaint.depth()) + 1;
    }
    Same->Source->Gated.add(Each);
  }
  Taint Result;
  for (const Term &G : Gates)
    Result.add(G);
  return Result;
}

Taint FlagPool::resolveNaN(const Taint &T, Value *V) {
  Taint Result, Unresolved;
  for (Term Each : T)
    (std::exchange(Each.NeedsNaN, false) ? Unresolved : Result).add(Each);
  Result.add(gate(Unresolved, V, {Test::IsNaN}));
  return Result;
}

// Tests the bits, since fast math would fold a floating-point comparison away.
static Value *emitIsNaN(IRBuilderBase &B, Value *V) {
  const APInt Infinity =
      APFloat::getInf(V->getType()->getFltSemantics()).bitcastToAPInt();
  Value *Bits = B.CreateBitCast(V, B.getIntNTy(Infinity.getBitWidth()));
  return B.CreateICmpUGT(
      B.CreateAnd(Bits, APInt::getSignedMaxValue(Infinity.getBitWidth())),
      B.getInt(Infinity));
}

static Value *emitTest(IRBuilderBase &B, Value *V, Test Condition) {
  if (Condition.Is == Test::IsNaN)
    return emitIsNaN(B, V);
  const unsigned Width = V->getType()->getPrimitiveSizeInBits();
  Type *Ty = B.getIntNTy(Width);
  V = B.CreateBitCast(V, Ty);
  if (Condition.Is == Test::IsSparse)
    return B.CreateAnd(
        B.CreateIsNotNull(V),
        B.CreateICmpULE(B.CreateUnaryIntrinsic(Intrinsic::ctpop, V),
                        ConstantInt::get(Ty, Width / 2)));
  return B.CreateICmp(
      Condition.Is == Test::Equals ? CmpInst::ICMP_EQ : CmpInst::ICMP_NE, V,
      Condition.With ? B.CreateBitCast(Condition.With, Ty)
                     : Constant::getNullValue(Ty));
}

Value *FlagEmitter::valueOf(Flags &Source) {
  if (Value *Found = Values.lookup(&Source))
    return Found;
  if (!Source.Tested)
    return Source.Known ? Source.Known : B.getInt32(0);
  Value *Passes = emitTest(B, B.CreateFreeze(Source.Tested), Source.Condition);
  if (!Source.TestedTaint.empty())
    Passes = B.CreateOr(Passes, B.CreateIsNotNull(emit(Source.TestedTaint)));
  Value *Result = B.CreateSelect(Passes, emit(Source.Gated), B.getInt32(0));
  return Values[&Source] = Result;
}

Value *FlagEmitter::emit(const Taint &T, bool NotesComputation) {
  if (NotesComputation && T.has(Change::Computed)) {
    const auto Part = [&](bool IsComputed) {
      return emit(T.map([IsComputed](Term &Each) {
        Each.Mask = (Each.Is == Change::Computed) == IsComputed ? Each.Mask : 0;
      }));
    };
    Value *Computed = Part(true);
    Value *Note =
        B.CreateShl(B.CreateZExt(B.CreateIsNotNull(Computed), B.getInt32Ty()),
                    abi::ComputedFlag);
    return B.CreateOr(Part(false), B.CreateOr(Computed, Note));
  }
  const Taint BySource =
      T.map([](Term &Each) { Each = {Each.Source, Each.Mask, APInt(1, 1)}; });
  Value *Result = nullptr;
  for (const Term &Each : BySource) {
    Value *Part = valueOf(*Each.Source);
    if (Each.Mask != ~0U)
      Part = B.CreateAnd(Part, Each.Mask);
    Result = Result ? B.CreateOr(Result, Part) : Part;
  }
  return Result ? Result : B.getInt32(0);
}

void FlagEmitter::addFlags(Flags &Pending, Value *Word) {
  Value *&Sum = Values[&Pending];
  Sum = Sum ? B.CreateOr(Sum, Word) : Word;
}

unsigned cudasan::uninit::taintWidth(Type *Ty, const DataLayout &DL) {
  constexpr uint64_t MaxBits = 1024;
  const uint64_t Bits = Ty->isSized() ? DL.getTypeSizeInBits(Ty) : 0;
  return Bits <= MaxBits ? Bits : 0;
}

SmallVector<APInt, 1> cudasan::uninit::lanesOf(Type *Ty, const DataLayout &DL) {
  const unsigned Width = taintWidth(Ty, DL);
  // A wide integer may be a struct.
  unsigned Step = Ty->isFloatingPointTy() || Ty->isPointerTy() ? Width : 32;
  if (Ty->isVectorTy())
    Step = std::min(Step, std::max(Ty->getScalarSizeInBits(), 8U));
  SmallVector<APInt, 1> Lanes;
  for (unsigned First = 0; First < Width; First += Step)
    Lanes.push_back(
        APInt::getBitsSet(Width, First, std::min(First + Step, Width)));
  return Lanes;
}

Taint cudasan::uninit::taintOfLane(const Taint &T, const APInt &Lane) {
  return T.map([&Lane](Term &Each) {
    if (Each.IsPart && !Lane.isSubsetOf(Each.Bits))
      Each.Mask = 0;
    Each.Bits &= Lane;
  });
}
