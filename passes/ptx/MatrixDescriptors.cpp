// A descriptor packs an address and two strides, in units of 16 bytes, and a
// swizzle. The PTX ISA's "Canonical Layouts" give the elements' places.
//
// Only the end is checked, and only against a known variable. A failure is then
// final, so that no call returns while accumulators are in flight.

#include "passes/ptx/MatrixDescriptors.h"

#include "passes/access/AccessNotes.h"
#include "passes/access/Roots.h"
#include "passes/ptx/InlineAsm.h"

#include "llvm/IR/Operator.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;
using namespace cudasan;
using namespace cudasan::ptx;

constexpr unsigned ChunkBytes = 16;
constexpr uint32_t DescriptorFieldMask = 0x3fff;

namespace {
// Finds the shared variable whose address has gone into a value.
class VariableFinder {
public:
  GlobalVariable *find(Value *V) {
    return trace(V, 0) == Address ? Found : nullptr;
  }

private:
  // An operation's result is the greatest of its operands'.
  enum Content : uint8_t {
    // A number, or an address whose origin is hidden.
    Other,
    // It depends on a phi that is still being traced.
    Carried,
    Address,
    Ambiguous
  };

  Content trace(Value *V, unsigned Depth);
  Content traceOperation(Value *V, unsigned Depth);

  DenseMap<Value *, Content> Known;
  GlobalVariable *Found = nullptr;
};
} // namespace

// The lifter passes each register that wgmma names through the statement.
static Value *tiedInputOf(Value &V) {
  auto *Part = dyn_cast<ExtractValueInst>(&V);
  auto *Call = dyn_cast<CallInst>(Part ? Part->getAggregateOperand() : &V);
  if (!Call || !Call->isInlineAsm())
    return nullptr;
  const BoundAsm Asm(*Call);
  for (const AsmOperand &Each : Asm.operands())
    if (Each.TiedTo == (Part ? Part->getIndices().front() : 0))
      return Each.Input;
  return nullptr;
}

static SmallVector<Value *, 4> ingredientsOf(Value &V) {
  if (Value *Same = notedValueOf(V))
    return {Same};
  if (Value *Tied = tiedInputOf(V))
    return {Tied};
  if (auto *Call = dyn_cast<CallInst>(&V); Call && Call->doesNotAccessMemory())
    return SmallVector<Value *, 4>(Call->args());
  if (auto *Offset = dyn_cast<GEPOperator>(&V))
    return {Offset->getPointerOperand()};
  if (isa<ConstantExpr, BinaryOperator, CastInst, FreezeInst, PHINode,
          SelectInst, InsertElementInst, ExtractElementInst>(V))
    return to_vector<4>(
        drop_begin(cast<User>(V).operand_values(), isa<SelectInst>(V)));
  return {};
}

VariableFinder::Content VariableFinder::traceOperation(Value *V,
                                                       unsigned Depth) {
  bool Has[Ambiguous + 1] = {};
  for (Value *Ingredient : ingredientsOf(*V))
    if (!isa<UndefValue>(Ingredient))
      Has[trace(Ingredient, Depth + 1)] = true;
  const bool MayChooseOther = isa<PHINode, SelectInst>(V) && Has[Other];
  if (Has[Ambiguous] || (Has[Address] && MayChooseOther))
    return Ambiguous;
  if (Has[Address])
    return Address;
  return Has[Carried] && !MayChooseOther ? Carried : Other;
}

VariableFinder::Content VariableFinder::trace(Value *V, unsigned Depth) {
  constexpr unsigned MaxDepth = 256;
  if (auto *Variable = dyn_cast<GlobalVariable>(V)) {
    if (Variable->getAddressSpace() != NVPTXAS::ADDRESS_SPACE_SHARED)
      return Other;
    GlobalVariable *Earlier = std::exchange(Found, Variable);
    return Earlier && Earlier != Variable ? Ambiguous : Address;
  }
  if (Depth == MaxDepth)
    return Ambiguous;
  if (const auto [Entry, IsNew] = Known.try_emplace(V, Carried); !IsNew)
    return Entry->second;
  const Content Result = traceOperation(V, Depth);
  return Known[V] = Result;
}

// In chunks from the matrix's start, before any swizzle. A swizzle moves a
// chunk only within its row.
static Value *emitLastChunk(const SharedMatrix &Matrix, Value *Low, Value *High,
                            IRBuilderBase &B) {
  Value *Leading = B.CreateAnd(B.CreateLShr(Low, 16), DescriptorFieldMask);
  Value *Stride = B.CreateAnd(High, DescriptorFieldMask);
  Value *Swizzle = B.CreateLShr(High, 30);
  Value *LastGroup = B.getInt32(Matrix.Rows / 8 - 1);
  Value *OfGroups = B.CreateMul(LastGroup, Stride);
  Value *Unswizzled =
      B.CreateAdd(B.CreateAdd(OfGroups, Leading), B.getInt32(7));

  // The modes 1, 2 and 3 have rows of 8, 4 and 2 chunks.
  Value *RowShift = B.CreateSub(B.getInt32(4), Swizzle);
  Value *LastRow = B.CreateShl(B.getInt32(7), RowShift);
  Value *Swizzled = B.CreateAdd(OfGroups, B.getInt32(1));
  if (Matrix.IsTransposed) {
    Value *Atom = B.CreateLShr(LastGroup, RowShift);
    Value *InRow = B.CreateSub(LastGroup, B.CreateShl(Atom, RowShift));
    Swizzled =
        B.CreateAdd(B.CreateAdd(B.CreateMul(Atom, Leading), Stride), InRow);
  }
  return B.CreateSelect(B.CreateIsNull(Swizzle), Unswizzled,
                        B.CreateAdd(Swizzled, LastRow));
}

std::optional<Access> ptx::emitEndOf(const SharedMatrix &Matrix,
                                     IRBuilderBase &B) {
  GlobalVariable *Variable = VariableFinder().find(Matrix.Descriptor);
  if (!Variable)
    return std::nullopt;
  Value *Low = B.CreateTrunc(Matrix.Descriptor, B.getInt32Ty());
  Value *High =
      B.CreateTrunc(B.CreateLShr(Matrix.Descriptor, 32), B.getInt32Ty());
  Value *Last = B.CreateAdd(B.CreateAnd(Low, DescriptorFieldMask),
                            emitLastChunk(Matrix, Low, High, B));
  // In a cluster, the upper bits of an address give the block.
  Value *Begin = B.CreateAnd(B.CreatePtrToInt(Variable, B.getInt32Ty()),
                             (DescriptorFieldMask + 1) * ChunkBytes - 1);
  Value *Offset = B.CreateSub(B.CreateMul(Last, B.getInt32(ChunkBytes)), Begin);
  Access End = {nullptr,
                B.CreatePtrAdd(Variable, B.CreateSExt(Offset, B.getInt64Ty())),
                B.getInt64(ChunkBytes), Align(1), abi::AccessType::Read};
  End.Role = AccessRole::MatrixEnd;
  return End;
}

static bool mentions(const Instruction &I, StringRef Opcode) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return false;
  const auto *Asm = dyn_cast<InlineAsm>(Call->getCalledOperand());
  return (Asm ? Asm->getAsmString() : Call->getCalledOperand()->getName())
      .contains(Opcode);
}

bool ptx::isMatrixFence(const Instruction &I) {
  return mentions(I, "wgmma.fence");
}

bool ptx::isMatrixProduct(const Instruction &I) {
  return mentions(I, "wgmma.mma_async");
}

bool ptx::isFollowedInBatch(const Access &A) {
  if (A.Role != AccessRole::MatrixEnd)
    return false;
  for (Instruction *I = A.Inst->getNextNode(); I && !isMatrixFence(*I);
       I = I->getNextNode())
    for (const Access &Later : boundedAccessesOf(*I))
      if (Later.Role == A.Role && rootOf(Later.Pointer) == rootOf(A.Pointer))
        return true;
  return false;
}
