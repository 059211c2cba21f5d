#include "passes/uninit/AccessedValue.h"

#include "passes/access/AccessNotes.h"
#include "passes/ptx/InlineAsm.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace cudasan;
using namespace cudasan::uninit;

SmallVector<Value *, 4> Piece::emitUnits(IRBuilderBase &B) const {
  const DataLayout &DL = B.GetInsertBlock()->getDataLayout();
  Value *V = Path.empty() ? Whole : B.CreateExtractValue(Whole, Path);
  if (V->getType()->isPtrOrPtrVectorTy())
    V = B.CreatePtrToInt(V, DL.getIntPtrType(V->getType()));
  // A bool is narrower than its memory, and a PTX register may be wider.
  if (const uint64_t Bits = DL.getTypeSizeInBits(V->getType());
      Bits != uint64_t(Size) * 8)
    V = B.CreateZExtOrTrunc(B.CreateBitCast(V, B.getIntNTy(Bits)),
                            B.getIntNTy(Size * 8));
  Type *UnitType = B.getIntNTy(Unit * 8);
  if (unitCount() == 1)
    return {B.CreateBitCast(V, UnitType)};
  V = B.CreateBitCast(V, FixedVectorType::get(UnitType, unitCount()));
  SmallVector<Value *, 4> Units;
  for (unsigned Index = 0; Index < unitCount(); ++Index)
    Units.push_back(B.CreateExtractElement(V, Index));
  return Units;
}

// Sets P's Unit, and adds P. Returns false if the access is too large to test.
static bool addPiece(AccessedValue &T, Piece P) {
  const Align Alignment = commonAlignment(T.What.Alignment, P.Offset);
  P.Unit = MinAlign(P.Size, std::min<uint64_t>(Alignment.value(), 4));
  T.Pieces.push_back(P);
  return P.Size != 0 && P.unitCount() <= AccessedValue::MaxUnits &&
         T.Pieces.size() <= AccessedValue::MaxUnits;
}

static bool addFields(AccessedValue &T, Piece P, Type *Ty) {
  const DataLayout &DL = T.What.Inst->getDataLayout();
  if (!Ty->isAggregateType()) {
    P.Size = DL.getTypeStoreSize(Ty);
    P.FirstBit = P.Offset * 8;
    return addPiece(T, P);
  }
  auto *Struct = dyn_cast<StructType>(Ty);
  const uint64_t Count =
      Struct ? Struct->getNumElements() : Ty->getArrayNumElements();
  for (unsigned Index = 0; Index < Count; ++Index) {
    Type *FieldType = ExtractValueInst::getIndexedType(Ty, Index);
    Piece Field = P;
    Field.Path.push_back(Index);
    Field.Offset += Struct ? DL.getStructLayout(Struct)->getElementOffset(Index)
                           : Index * DL.getTypeAllocSize(FieldType);
    if (!addFields(T, Field, FieldType))
      return false;
  }
  return true;
}

static std::optional<ptx::Statement>
findMemoryStatement(const ptx::BoundAsm &Asm) {
  for (const ptx::Statement &S : Asm.parseWithAllConstants().Statements)
    if (is_contained({"ld", "ldu", "st", "atom"}, StringRef(S.Name)) &&
        S.Operands.size() >= 2 && !is_contained(S.Modifiers, "async"))
      return S;
  return std::nullopt;
}

// Words has the parts of a PTX instruction, or of an intrinsic's name.
template <class Range>
static AtomicRMWInst::BinOp operationNamed(const Range &Words) {
  const auto Has = [&Words](StringRef Word) {
    return is_contained(Words, Word);
  };
  const bool IsUnsigned = Has("u32") || Has("u64");
  if (Has("exch"))
    return AtomicRMWInst::Xchg;
  if (Has("and") || Has("or"))
    return Has("and") ? AtomicRMWInst::And : AtomicRMWInst::Or;
  if (Has("min"))
    return IsUnsigned ? AtomicRMWInst::UMin : AtomicRMWInst::Min;
  if (Has("max"))
    return IsUnsigned ? AtomicRMWInst::UMax : AtomicRMWInst::Max;
  return AtomicRMWInst::BAD_BINOP;
}

static AccessedValue::Role roleOf(AtomicRMWInst::BinOp Operation) {
  if (Operation == AtomicRMWInst::And || Operation == AtomicRMWInst::Or)
    return AccessedValue::SetBits;
  return Operation == AtomicRMWInst::Xchg ? AccessedValue::Exchange
                                          : AccessedValue::Accumulate;
}

// Fails unless the accessed values are operands of the asm statement itself.
static bool describeAsm(AccessedValue &T, CallInst &Call) {
  auto *Results = dyn_cast<StructType>(Call.getType());
  const ptx::BoundAsm Asm(Call);
  const std::optional<ptx::Statement> S = findMemoryStatement(Asm);
  if (!S)
    return false;
  T.Does = S->Name == "st" ? AccessedValue::Store : AccessedValue::Load;
  if (S->Name == "atom") {
    T.Operation = operationNamed(S->Modifiers);
    T.Does = roleOf(T.Operation);
  }
  const ptx::Operand &Data = S->Operands[T.Does == AccessedValue::Store];
  const ArrayRef<ptx::Operand> Parts =
      Data.Kind == ptx::Operand::Vector ? ArrayRef(Data.Elements) : Data;
  const unsigned Size = T.What.constantSize().value_or(0) / Parts.size();
  for (const auto &[Index, Part] : enumerate(Parts)) {
    Piece P = {&Call, {}, 0, Index * Size, Size, 0};
    if (T.Does == AccessedValue::Store && Part.Kind == ptx::Operand::Integer) {
      P.Whole =
          ConstantInt::get(Type::getInt64Ty(Call.getContext()), Part.Value);
    } else if (Part.Kind != ptx::Operand::Argument ||
               (T.Does == AccessedValue::Store
                    ? !Asm.input(Part.Value)
                    : Part.Value >= Asm.outputCount())) {
      return false;
    } else if (T.Does == AccessedValue::Store) {
      P.Whole = Asm.input(Part.Value);
    } else if (Results) {
      P.Path = {unsigned(Part.Value)};
      P.FirstBit =
          Call.getDataLayout().getStructLayout(Results)->getElementOffsetInBits(
              Part.Value);
    }
    if (!addPiece(T, P))
      return false;
  }
  if (const ptx::Operand &Last = S->Operands.back();
      S->Name == "atom" && Last.Kind == ptx::Operand::Argument)
    T.AtomicOperand = Asm.input(Last.Value);
  return true;
}

static bool describeValue(AccessedValue &T, Instruction &I) {
  const auto Add = [&T](AccessedValue::Role Does, Value *V, Value *Operand) {
    T.Does = Does;
    T.AtomicOperand = Operand;
    return addFields(T, {V, {}, 0, 0, 0, 0}, V->getType());
  };
  if (isa<LoadInst>(I))
    return Add(AccessedValue::Load, &I, nullptr);
  if (auto *Store = dyn_cast<StoreInst>(&I))
    return Add(AccessedValue::Store, Store->getValueOperand(), nullptr);
  if (auto *Update = dyn_cast<AtomicRMWInst>(&I)) {
    T.Operation = Update->getOperation();
    return Add(roleOf(T.Operation), &I, Update->getValOperand());
  }
  if (auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I)) {
    T.Does = AccessedValue::Accumulate;
    T.AtomicOperand = Swap->getNewValOperand();
    return addFields(T, {&I, {0}, 0, 0, 0, 0}, T.AtomicOperand->getType());
  }
  auto *Call = dyn_cast<CallInst>(&I);
  if (Call && Call->isInlineAsm())
    return !hasUnknownAccess(*Call) && describeAsm(T, *Call);
  if (!isa<IntrinsicInst>(I))
    return false;
  const StringRef Name = Call->getCalledFunction()->getName();
  if (Name.starts_with("llvm.nvvm.ldu."))
    return Add(AccessedValue::Load, &I, nullptr);
  if (!Name.starts_with("llvm.nvvm.atomic."))
    return false;
  T.Operation = operationNamed(to_vector(split(Name, '.')));
  return Add(roleOf(T.Operation), &I,
             Call->getArgOperand(Call->arg_size() - 1));
}

std::optional<AccessedValue> AccessedValue::of(Instruction &I) {
  const SmallVector<Access, 2> Accesses = accessesOf(I);
  // Another block's memory cannot be looked at again through this pointer.
  if (Accesses.size() != 1 || !isCheckable(Accesses[0]) || Accesses[0].IsMapped)
    return std::nullopt;
  AccessedValue T = {Accesses[0], I.getNextNode(), Load, {}};
  return describeValue(T, I) ? std::optional(T) : std::nullopt;
}

unsigned uninit::unitOfByValue(const Argument &Parameter) {
  const DataLayout &DL = Parameter.getParent()->getDataLayout();
  return MinAlign(
      Parameter.getPassPointeeByValueCopySize(DL),
      std::min(Parameter.getParamAlign().valueOrOne(), Align(4)).value());
}
