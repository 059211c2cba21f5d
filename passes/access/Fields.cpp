#include "passes/access/Fields.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/ValueSymbolTable.h"

using namespace llvm;
using namespace cudasan;

bool cudasan::hasSeparateFields(const Type *Ty) {
  const auto *Struct = dyn_cast<StructType>(Ty);
  return Struct && !Struct->isLiteral() && Struct->getNumElements() != 0 &&
         !Struct->getName().starts_with("union.");
}

bool cudasan::isArrayOf(Type *Outer, const Type *Inner) {
  while (Outer != Inner && Outer->isArrayTy())
    Outer = Outer->getArrayElementType();
  return Outer == Inner;
}

bool cudasan::startsWith(Type *Outer, const Type *Inner) {
  while (Outer != Inner && (Outer->isArrayTy() || hasSeparateFields(Outer)))
    Outer = Outer->getContainedType(0);
  return Outer == Inner;
}

// Clang drops the zero indices of a constant address. They are implied if the
// next GEP selects a part of an aggregate that lies at the address.
static void appendFoldedSteps(GEPOperator &Next,
                              SmallVectorImpl<PathStep> &Steps) {
  if (Next.getNumIndices() < 2)
    return;
  Value *Pointer = Next.getPointerOperand();
  if (auto *Cast = dyn_cast<AddrSpaceCastOperator>(Pointer))
    Pointer = Cast->getPointerOperand();
  Type *Ty = nullptr;
  if (const auto *GV = dyn_cast<GlobalVariable>(Pointer))
    Ty = GV->getValueType();
  else if (auto *GEP = dyn_cast<GEPOperator>(Pointer);
           GEP && isa<Constant>(GEP))
    Ty = GEP->getResultElementType();
  auto *Zero = dyn_cast<ConstantInt>(Next.idx_begin()->get());
  if (!Ty || !Zero || !Zero->isZero() ||
      !startsWith(Ty, Next.getSourceElementType()))
    return;
  for (; Ty != Next.getSourceElementType(); Ty = Ty->getContainedType(0))
    Steps.push_back({Ty->getContainedType(0), Zero, dyn_cast<StructType>(Ty)});
}

// The GEP by which a loop advances Phi, or null.
static GetElementPtrInst *advanceOf(PHINode &Phi) {
  // A range-based loop cannot leave its array.
  if (Phi.getNumIncomingValues() != 2 || Phi.getName().starts_with("__begin"))
    return nullptr;
  for (Value *Incoming : Phi.incoming_values())
    if (auto *GEP = dyn_cast<GetElementPtrInst>(Incoming);
        GEP && GEP->getPointerOperand() == &Phi && GEP->getNumIndices() == 1)
      return GEP;
  return nullptr;
}

AccessPath AccessPath::of(Value *Pointer) {
  constexpr size_t MaxSteps = 64;
  AccessPath Path;
  while (Path.Steps.size() < MaxSteps) {
    auto *Phi = dyn_cast<PHINode>(Pointer);
    if (auto *Cast = dyn_cast<AddrSpaceCastOperator>(Pointer)) {
      Pointer = Cast->getPointerOperand();
    } else if (auto *GEP = dyn_cast<GEPOperator>(Pointer);
               GEP && GEP->hasIndices()) {
      SmallVector<PathStep, 8> Forward;
      appendFoldedSteps(*GEP, Forward);
      for (auto It = gep_type_begin(GEP); It != gep_type_end(GEP); ++It)
        Forward.push_back(
            {It.getIndexedType(), It.getOperand(), It.getStructTypeOrNull()});
      append_range(Path.Steps, reverse(Forward));
      Pointer = GEP->getPointerOperand();
    } else if (GetElementPtrInst *Advance = Phi ? advanceOf(*Phi) : nullptr) {
      Path.Steps.push_back(
          {Advance->getSourceElementType(), nullptr, nullptr, Phi});
      Pointer = Phi->getIncomingValue(Phi->getIncomingValue(0) == Advance);
    } else {
      break;
    }
  }
  Path.Base = Pointer;
  return Path;
}

static std::optional<std::pair<StructType *, unsigned>>
selectedField(const Value *V) {
  const auto *GEP = dyn_cast<GetElementPtrInst>(V);
  if (!GEP || GEP->getNumIndices() != 2 ||
      !GEP->getSourceElementType()->isStructTy())
    return std::nullopt;
  return {{cast<StructType>(GEP->getSourceElementType()),
           cast<ConstantInt>(GEP->getOperand(2))->getZExtValue()}};
}

// A GEP is named after its field, plus a number if that name was taken.
static StringRef withoutNumber(const Instruction &GEP) {
  const ValueSymbolTable *Taken = GEP.getFunction()->getValueSymbolTable();
  const auto Field = selectedField(&GEP);
  StringRef Name = GEP.getName();
  for (StringRef Stem = Name; !Stem.empty() && isDigit(Stem.back());) {
    Stem = Stem.drop_back();
    const Value *Owner = Taken->lookup(Stem);
    if (!Owner)
      continue;
    const auto Other = selectedField(Owner);
    if (Other == Field)
      return Stem;
    if (Name == GEP.getName() &&
        (!Other || !Field || Other->first != Field->first))
      Name = Stem;
  }
  return Name;
}

void Fields::collect(Function &F) {
  for (const Instruction &I : instructions(F))
    if (const auto Field = selectedField(&I)) {
      const StringRef Name = withoutNumber(I);
      std::string &Best = Names[*Field];
      if (Best.empty() || (!Name.empty() && Name.size() < Best.size()))
        Best = Name;
    }
}

Fields::Fields(Module &M) : DL(M.getDataLayout()) {
  for (Function &F : M)
    collect(F);
}

StringRef Fields::nameOf(const PathStep &Field) const {
  const auto Found = Names.find({Field.Struct, Field.field()});
  return Found == Names.end() ? StringRef() : Found->second;
}

// Padding looks like a field of bytes that nothing selects, and that rounds the
// size up to a possible alignment.
bool Fields::isLast(const PathStep &Field) const {
  StructType *Struct = Field.Struct;
  const unsigned Last = Struct->getNumElements() - 1;
  if (Field.field() + 1 != Last)
    return Field.field() == Last;
  Type *Tail = Struct->getElementType(Last);
  if (!isArrayOf(Tail, Type::getInt8Ty(Tail->getContext())) ||
      Names.contains({Struct, Last}))
    return false;
  const StructLayout *Layout = DL.getStructLayout(Struct);
  const uint64_t Size = Layout->getSizeInBytes();
  const uint64_t TailSize = DL.getTypeAllocSize(Tail);
  return Layout->getElementOffset(Last).getFixedValue() + TailSize == Size &&
         TailSize < (Size & -Size);
}
