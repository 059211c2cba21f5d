#include "passes/bounds/MemberArrays.h"

#include "passes/access/Access.h"
#include "passes/access/AccessMarkers.h"
#include "passes/support/Config.h"
#include "passes/support/SourceLines.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/Operator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

using namespace llvm;
using namespace cudasan;

namespace {
// An access that an instruction is certain to make, itself or in its callee.
struct Touch {
  Value *Pointer;
  // What the pointer is taken to point at; null for plain bytes.
  Type *Pointee;
  int64_t Offset;
  uint64_t Size;
  abi::AccessType Kind;
};

class MemberMarker {
public:
  MemberMarker(const DataLayout &DL, const Fields &Known)
      : DL(DL), Known(Known) {}

  void markAccessesIn(Function &F);

private:
  SmallVector<Touch, 2> touchesOf(Instruction &I);
  SmallVector<Touch, 2> touchesOfParameters(Function &F);
  bool keepsType(const PathStep &Step, const Touch &T, bool IsIndexed) const;
  bool endsObject(ArrayRef<PathStep> Steps, Value *Base) const;
  Value *indexOf(const PathStep &Step);
  bool markMember(IRBuilderBase &B, const Touch &T, ArrayRef<PathStep> Inside,
                  ArrayRef<PathStep> Outside, Value *Base);
  void mark(Instruction &I, Touch T);

  const DataLayout &DL;
  const Fields &Known;
  DenseMap<Function *, SmallVector<Touch, 2>> ParameterTouches;
  DenseMap<PHINode *, PHINode *> CursorIndices;
};
} // namespace

// The accesses that F always makes through its parameters. atomicAdd, __ldg and
// an element's operators all access memory in that way.
SmallVector<Touch, 2> MemberMarker::touchesOfParameters(Function &F) {
  if (const auto [Entry, IsNew] = ParameterTouches.try_emplace(&F); !IsNew)
    return Entry->second;
  SmallVector<Touch, 2> Result;
  SmallPtrSet<Value *, 4> Seen;
  for (Instruction &I : F.getEntryBlock())
    for (Touch T : touchesOf(I)) {
      if (auto *Field = dyn_cast<GEPOperator>(T.Pointer);
          Field && Field->getNumIndices() == 2 &&
          Field->getSourceElementType()->isStructTy() &&
          Field->hasAllConstantIndices()) {
        T.Pointee = Field->getSourceElementType();
        T.Offset += Address::of(Field, DL).Constant;
        T.Pointer = Field->getPointerOperand();
        if (uint64_t(T.Offset) + T.Size > DL.getTypeAllocSize(T.Pointee))
          continue;
      } else if (T.Pointee && !T.Pointee->isStructTy()) {
        // The atomics treat floats as integers.
        T.Pointee = nullptr;
      }
      const auto *Parameter = dyn_cast<Argument>(T.Pointer);
      if (Parameter && !Parameter->hasByValAttr() &&
          Seen.insert(T.Pointer).second)
        Result.push_back(T);
    }
  return ParameterTouches[&F] = Result;
}

SmallVector<Touch, 2> MemberMarker::touchesOf(Instruction &I) {
  SmallVector<Touch, 2> Touches;
  for (const Access &A : accessesOf(I))
    if (const uint64_t Size = A.constantSize().value_or(0);
        Size != 0 && A.Pointer->getType()->isPointerTy())
      Touches.push_back(
          {A.Pointer,
           isa<LoadInst, StoreInst>(I) ? getLoadStoreType(&I) : nullptr, 0,
           Size, A.Type});
  auto *Call = dyn_cast<CallInst>(&I);
  Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  if (Callee && !Callee->isDeclaration() && !Callee->isInterposable())
    for (Touch T : touchesOfParameters(*Callee)) {
      T.Pointer = Call->getArgOperand(cast<Argument>(T.Pointer)->getArgNo());
      Touches.push_back(T);
    }
  return Touches;
}

// Whether what Step arrives at is used as its own type. IsIndexed says that a
// later step moves the pointer by whole Pointees.
bool MemberMarker::keepsType(const PathStep &Step, const Touch &T,
                             bool IsIndexed) const {
  if (T.Pointee && IsIndexed)
    return isArrayOf(Step.Target, T.Pointee) &&
           (!Step.Struct || Step.Target->isArrayTy());
  if (T.Pointee)
    return startsWith(Step.Target, T.Pointee);
  const uint64_t Room = DL.getTypeAllocSize(Step.Target);
  return Step.Target->isAggregateType() ? T.Size <= Room : T.Size == Room;
}

// Whether nothing is known to follow the field that Steps start with.
bool MemberMarker::endsObject(ArrayRef<PathStep> Steps, Value *Base) const {
  Type *Inner = Steps.front().Target;
  for (const PathStep &Step : Steps) {
    if (!isArrayOf(Step.Target, Inner) ||
        (Step.Struct && !hasSeparateFields(Step.Struct)))
      return true;
    if (Step.Struct && !Known.isLast(Step))
      return false;
    Inner = Step.Struct ? Step.Struct : Step.Target;
  }
  // In an array variable, the next element follows.
  return !isa<AllocaInst, GlobalVariable>(Base) || !Inner->isArrayTy() ||
         Inner->getArrayNumElements() < 2;
}

// For a loop's pointer, counts the elements that it has moved by.
Value *MemberMarker::indexOf(const PathStep &Step) {
  if (!Step.Cursor)
    return Step.Index;
  PHINode *&Count = CursorIndices[Step.Cursor];
  if (Count)
    return Count;
  IRBuilder<> B(Step.Cursor);
  Count = B.CreatePHI(B.getInt64Ty(), 2);
  for (const Use &Incoming : Step.Cursor->incoming_values()) {
    Value *Next = B.getInt64(0);
    if (auto *Advance = dyn_cast<GetElementPtrInst>(Incoming);
        Advance && Advance->getPointerOperand() == Step.Cursor) {
      B.SetInsertPoint(Advance);
      Next = B.CreateAdd(
          Count, B.CreateSExtOrTrunc(Advance->getOperand(1), B.getInt64Ty()));
    }
    Count->addIncoming(Next, Step.Cursor->getIncomingBlock(Incoming));
  }
  return Count;
}

// Whether Index moves by whole structs, as in `Vertices->Position[I * 8]`, and
// so means the same member of a later one.
static bool stridesOverStructs(Value *Index, uint64_t ElementSize,
                               uint64_t StructSize, unsigned Depth = 0) {
  using namespace PatternMatch;
  constexpr unsigned MaxDepth = 4;
  const APInt *Factor = nullptr;
  if (match(Index, m_c_Mul(m_Value(), m_APInt(Factor))))
    return Factor->getLimitedValue() * ElementSize % StructSize == 0;
  return Depth < MaxDepth &&
         (isa<CastInst>(Index) || match(Index, m_Add(m_Value(), m_Value()))) &&
         any_of(
             cast<User>(Index)->operand_values(),
             [&](Value *Part) {
               return stridesOverStructs(Part, ElementSize, StructSize,
                                         Depth + 1);
             });
}

// Outside starts with the member, and Inside leads from it to T. Returns false
// if the member has no fixed size.
bool MemberMarker::markMember(IRBuilderBase &B, const Touch &T,
                              ArrayRef<PathStep> Inside,
                              ArrayRef<PathStep> Outside, Value *Base) {
  const PathStep &Member = Outside.front();
  const uint64_t Extent = DL.getTypeAllocSize(Member.Target);
  if (Extent == 0 ||
      (Member.Target->getArrayNumElements() == 1 && Known.isLast(Member)))
    return false;
  const bool MayGrow = endsObject(Outside, Base);
  if (MayGrow && Member.field() == 0)
    return true;

  Address Where;
  Where.Constant = T.Offset;
  for (const PathStep &Step : Inside) {
    const auto Stride = int64_t(DL.getTypeAllocSize(Step.Target));
    Value *Index = indexOf(Step);
    if (stridesOverStructs(Index, Stride, DL.getTypeAllocSize(Member.Struct)))
      return false;
    if (const auto *Fixed = dyn_cast<ConstantInt>(Index))
      Where.Constant = wrappingAdd(
          Where.Constant, wrappingMultiply(Fixed->getSExtValue(), Stride));
    else
      Where.Terms.push_back({Index, Stride});
  }
  // The last member may be larger than declared, so only an access before its
  // start is a bug.
  if (MayGrow && Where.Terms.empty()) {
    Where.Constant = std::min<int64_t>(Where.Constant, 0);
  } else if (MayGrow) {
    Value *Before = B.CreateBinaryIntrinsic(
        Intrinsic::smin, Where.emitOffset(B, B.getInt64Ty()), B.getInt64(0));
    Where = {nullptr, {{Before, 1}}, 0};
  }
  insertAccessMarker(
      B, Where, T.Size, T.Kind,
      {nullptr, abi::ObjectKind::Member, Extent, Known.nameOf(Member)});
  return true;
}

static bool isZero(const Value *Index) {
  const auto *Fixed = dyn_cast_or_null<ConstantInt>(Index);
  return Fixed && Fixed->isZero();
}

void MemberMarker::mark(Instruction &I, Touch T) {
  const AccessPath Path = AccessPath::of(T.Pointer);
  // The marker goes after the access, so that leaving the whole object is
  // reported as such, and not as a member's overflow.
  IRBuilder<> B(I.getNextNode());
  B.SetCurrentDebugLocation(I.getDebugLoc());
  SmallVector<PathStep, 4> Indices;
  for (const auto &[Position, Step] : enumerate(Path.Steps)) {
    if (!keepsType(Step, T, !Indices.empty()))
      return;
    if (!Step.Struct) {
      if (!isZero(Step.Index))
        Indices.push_back(Step);
      T.Pointee = Step.Target;
      continue;
    }
    if (!hasSeparateFields(Step.Struct))
      return;
    if (Step.Target->isArrayTy()) {
      if (!markMember(B, T, Indices, ArrayRef(Path.Steps).drop_front(Position),
                      Path.Base))
        return;
      // An enclosing member answers only for its own index.
      Indices.clear();
      T.Offset = 0;
    }
    T.Offset += int64_t(
        DL.getStructLayout(Step.Struct)->getElementOffset(Step.field()));
    T.Pointee = Step.Struct;
  }
}

void MemberMarker::markAccessesIn(Function &F) {
  for (BasicBlock &Block : F) {
    DenseSet<std::pair<Value *, uint64_t>> Marked;
    for (Instruction &I : make_early_inc_range(Block))
      for (const Touch &T : touchesOf(I))
        if (Marked.insert({T.Pointer, T.Size}).second)
          mark(I, T);
  }
}

// Whether the function only returns an element of a member array, as `T
// &operator[](int I) { return Items[I]; }` does.
static bool isAccessor(const Function *Candidate) {
  const Function &F = *Candidate;
  constexpr size_t MaxInstructions = 16;
  if (F.size() != 1 || F.isInterposable() || F.isVarArg() ||
      !F.getReturnType()->isPointerTy() || F.front().size() > MaxInstructions ||
      any_of(F.front(),
             [](const Instruction &I) { return isa<CallBase, AllocaInst>(I); }))
    return false;
  if (any_of(F.args(), [](const Argument &A) { return A.hasByValAttr(); }))
    return false;
  const auto *Return = dyn_cast<ReturnInst>(F.front().getTerminator());
  return Return && any_of(AccessPath::of(Return->getReturnValue()).Steps,
                          [](const PathStep &Step) {
                            return Step.Struct && Step.Target->isArrayTy();
                          });
}

// Inlines by hand, because LLVM's inliner would fold the GEP of a first field
// away.
static void inlineAccessor(CallInst &Call, Function &Accessor) {
  ValueToValueMapTy Copies;
  for (const auto &[Parameter, Given] : zip(Accessor.args(), Call.args()))
    Copies[&Parameter] = Given.get();
  for (Instruction &I : Accessor.front()) {
    if (const auto *Return = dyn_cast<ReturnInst>(&I)) {
      Call.replaceAllUsesWith(MapValue(Return->getReturnValue(), Copies));
      break;
    }
    Instruction *Copy = I.clone();
    Copy->setDebugLoc(DebugLoc());
    Copy->insertBefore(Call.getIterator());
    for (Use &Operand : Copy->operands())
      Operand.set(MapValue(Operand, Copies));
    if (const DILocation *Line = I.getDebugLoc(); Line && Call.getDebugLoc())
      Copy->setDebugLoc(DILocation::get(I.getContext(), Line->getLine(),
                                        Line->getColumn(), Line->getScope(),
                                        Call.getDebugLoc()));
    Copies[&I] = Copy;
  }
  Call.eraseFromParent();
}

static void inlineCallsTo(Function &Accessor) {
  for (Use &U : make_early_inc_range(Accessor.uses()))
    if (auto *Call = dyn_cast<CallInst>(U.getUser());
        Call && Call->isCallee(&U) && Call->getCalledFunction())
      inlineAccessor(*Call, Accessor);
}

void cudasan::markMemberAccesses(Module &M, const Fields &Known,
                                 const Config &Cfg) {
  const SmallVector<Function *> Functions = userFunctions(M, Cfg);
  // Only the caller knows whether an accessor's result is accessed.
  for (Function *F : filter_to_vector(Functions, isAccessor))
    inlineCallsTo(*F);
  MemberMarker Marker(M.getDataLayout(), Known);
  for (Function *F : Functions)
    Marker.markAccessesIn(*F);
}
