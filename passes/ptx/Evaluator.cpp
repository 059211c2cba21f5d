#include "passes/ptx/Evaluator.h"

#include "passes/ptx/Formulas.h"
#include "passes/ptx/InlineAsm.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"

#include <deque>

using namespace llvm;
using namespace cudasan;
using namespace cudasan::ptx;

constexpr std::pair<StringRef, Intrinsic::ID> SpecialRegisters[] = {
    {"%laneid.", Intrinsic::nvvm_read_ptx_sreg_laneid},
    {"%tid.x", Intrinsic::nvvm_read_ptx_sreg_tid_x},
    {"%tid.y", Intrinsic::nvvm_read_ptx_sreg_tid_y},
    {"%tid.z", Intrinsic::nvvm_read_ptx_sreg_tid_z},
    {"%ntid.x", Intrinsic::nvvm_read_ptx_sreg_ntid_x},
    {"%ntid.y", Intrinsic::nvvm_read_ptx_sreg_ntid_y},
    {"%ntid.z", Intrinsic::nvvm_read_ptx_sreg_ntid_z},
    {"%ctaid.x", Intrinsic::nvvm_read_ptx_sreg_ctaid_x},
    {"%ctaid.y", Intrinsic::nvvm_read_ptx_sreg_ctaid_y},
    {"%ctaid.z", Intrinsic::nvvm_read_ptx_sreg_ctaid_z},
};

static bool isAddress(const Operand &O) { return O.Kind == Operand::Address; }

static bool isMatrixProduct(const Statement &S) {
  return S.Name == "wgmma" && is_contained(S.Modifiers, "mma_async") &&
         !S.Operands.empty();
}

// A load may leave out the elements that go to a sink.
static bool hasSunkElement(const Operand &O) {
  return O.Kind == Operand::Vector && any_of(O.Elements, [](const Operand &E) {
           return E.Kind == Operand::Sink;
         });
}

namespace {
struct PtxRegister {
  // An integer, or null if unknown.
  Value *Content = nullptr;
  // Nothing has written the register, so a guarded write need not preserve its
  // content.
  bool IsUndefined = false;
};

class Evaluator {
public:
  Evaluator(CallInst &Call, IRBuilderBase &B)
      : Call(Call), B(B), IsReached(B.getTrue()) {}

  Evaluation run();

private:
  void createRegisters(const BoundAsm &Asm);
  PtxRegister *create(PtxRegister R) { return &Storage.emplace_back(R); }
  PtxRegister *find(const Operand &O);
  Value *readSymbol(const Operand &O);
  Value *read(const Operand &O);
  Value *readAddress(const Operand &O, unsigned Space);
  void write(const Operand &O, Value *V, Value *Guard);
  Value *both(Value *X, Value *Y);
  void readVector(const Operand &O, SmallVectorImpl<Value *> &Into);
  MemoryOperation readOperands(const Statement &S, ArrayRef<StringRef> Words);
  void access(const Statement &S, ArrayRef<StringRef> Words, Value *Guard);
  void compute(const Statement &S, ArrayRef<StringRef> Words, Value *Guard);
  void execute(const Statement &S);
  void step(const Statement &S);

  CallInst &Call;
  IRBuilderBase &B;
  std::deque<PtxRegister> Storage;
  SmallVector<PtxRegister *> Arguments;
  SmallVector<StringMap<PtxRegister *>, 2> Scopes{1};

  // Whether no branch has been taken so far, or null if unknown.
  Value *IsReached;
  StringSet<> BranchTargets;
  bool IsAwaited = false;
  Evaluation Result;
};
} // namespace

void Evaluator::createRegisters(const BoundAsm &Asm) {
  for (const AsmOperand &Bound : Asm.operands()) {
    Value *V = Bound.Input;
    if (!V) {
      Arguments.push_back(create({nullptr, true}));
      continue;
    }
    if (V->getType()->isPointerTy())
      V = B.CreatePtrToInt(V, B.getInt64Ty());
    if (V->getType()->isIntegerTy(1) && Bound.Code != "b")
      V = B.CreateZExt(V, B.getInt32Ty());
    Arguments.push_back(Bound.TiedTo ? Arguments[*Bound.TiedTo] : create({}));
    *Arguments.back() = {V->getType()->isIntegerTy() ? V : nullptr, false};
  }
}

PtxRegister *Evaluator::find(const Operand &O) {
  if (O.Kind == Operand::Argument)
    return O.Value < Arguments.size() ? Arguments[O.Value] : nullptr;
  if (O.Kind == Operand::Symbol)
    for (const StringMap<PtxRegister *> &Scope : reverse(Scopes))
      if (PtxRegister *Found = Scope.lookup(O.Name))
        return Found;
  return nullptr;
}

Value *Evaluator::readSymbol(const Operand &O) {
  for (const auto &[Name, Id] : SpecialRegisters)
    if (Name == O.Name + "." + O.Selector)
      return B.CreateIntrinsic(Id, {});
  GlobalVariable *Variable = Call.getModule()->getNamedGlobal(O.Name);
  return Variable ? B.CreatePtrToInt(Variable, B.getInt64Ty()) : nullptr;
}

Value *Evaluator::read(const Operand &O) {
  if (O.Kind == Operand::Integer)
    return B.getInt64(O.Value);
  const PtxRegister *R = find(O);
  if (!R)
    return O.Kind == Operand::Symbol ? readSymbol(O) : nullptr;
  if (!R->Content || !O.Selector.empty())
    return nullptr;
  return O.IsNegated ? B.CreateNot(R->Content) : R->Content;
}

Value *Evaluator::readAddress(const Operand &O, unsigned Space) {
  if (O.Elements.size() != 1 || Space == NVPTXAS::ADDRESS_SPACE_PARAM)
    return nullptr;
  const Operand &Name = O.Elements.front();
  Value *Base = read(Name);
  if (!Base)
    return nullptr;
  // A variable's name stands for its address in the instruction's space.
  if (auto *Cast = dyn_cast<PtrToIntOperator>(Base); Cast && !find(Name))
    Base = Cast->getPointerOperand();
  else
    Base = B.CreateIntToPtr(Base, B.getPtrTy(Space));
  return O.Value ? B.CreatePtrAdd(Base, B.getInt64(O.Value)) : Base;
}

void Evaluator::write(const Operand &O, Value *V, Value *Guard) {
  for (const Operand &Part : O.Elements)
    write(Part, nullptr, Guard);
  PtxRegister *R = find(O);
  // An earlier asm statement may have declared the register.
  if (!R && O.Kind == Operand::Symbol)
    R = Scopes.front()[O.Name] = create({});
  if (!R)
    return;
  if (!O.Selector.empty())
    V = nullptr;
  if (V && Guard != B.getTrue() && !R->IsUndefined)
    V = Guard && R->Content
            ? B.CreateSelect(Guard, V,
                             B.CreateZExtOrTrunc(R->Content, V->getType()))
            : nullptr;
  *R = {V, false};
}

Value *Evaluator::both(Value *X, Value *Y) {
  return X && Y ? B.CreateLogicalAnd(X, Y) : nullptr;
}

void Evaluator::readVector(const Operand &O, SmallVectorImpl<Value *> &Into) {
  for (const Operand &Element :
       O.Kind == Operand::Vector ? ArrayRef(O.Elements) : ArrayRef(O))
    Into.push_back(read(Element));
}

MemoryOperation Evaluator::readOperands(const Statement &S,
                                        ArrayRef<StringRef> Words) {
  const SmallVector<unsigned, 2> Spaces = spacesOf(Words);
  MemoryOperation Op{to_vector<8>(Words), {}, {}};
  for (const Operand &O : S.Operands) {
    if (!isAddress(O)) {
      if (O.Kind == Operand::Vector && !Op.Addresses.empty())
        readVector(O, Op.Offsets);
      else if (O.Kind != Operand::Vector &&
               (!Op.Addresses.empty() || isMatrixProduct(S)))
        Op.Numbers.push_back(read(O));
      continue;
    }
    // A trailing mbarrier lies in the space of the destination.
    const size_t Index = Op.Addresses.size();
    Op.Addresses.push_back(readAddress(
        O, Spaces.empty() ? 0 : Spaces[Index < Spaces.size() ? Index : 0]));
    // Only a register holds a handle, or a map's generic address.
    if ((O.Elements.size() > 1 || takesHandle(S.Name)) && !O.Elements.empty() &&
        find(O.Elements.front())) {
      Op.Through = read(O.Elements.front());
      readVector(O.Elements.back(), Op.Coordinates);
    }
  }
  return Op;
}

void Evaluator::access(const Statement &S, ArrayRef<StringRef> Words,
                       Value *Guard) {
  Effects Found = effectsOf(readOperands(S, Words), B);
  Value *Runs = both(IsReached, Guard);
  if (!Found.Accesses.empty() && (!Runs || any_of(S.Operands, hasSunkElement)))
    // wgmma writes no memory, so it may stay unchecked without being unknown.
    Found = {{}, isMatrixProduct(S)};
  if (!Found.Delegated.empty() && !Runs)
    Found = {{}, false};
  Result.IsComplete &= Found.IsComplete;
  for (Access &A : Found.Accesses) {
    A.IsActive = A.IsActive ? both(Runs, A.IsActive) : Runs;
    Result.Accesses.push_back(A);
  }
  for (DelegatedAccess &A : Found.Delegated) {
    A.IsActive = Runs;
    Result.Delegated.push_back(A);
  }
  if (!isAddress(S.Operands.front()))
    write(S.Operands.front(), nullptr, Guard);
}

void Evaluator::compute(const Statement &S, ArrayRef<StringRef> Words,
                        Value *Guard) {
  SmallVector<Value *, 3> Sources;
  for (const Operand &O : drop_begin(S.Operands))
    Sources.push_back(read(O));
  Value *V = emitFormula(Words, Sources, B);
  const Operand &Target = S.Operands.front();
  if (Target.Kind != Operand::Pair)
    return write(Target, V, Guard);
  // The second result of a plain setp is the opposite of the first.
  write(Target.Elements[0], V, Guard);
  write(Target.Elements[1], V && Sources.size() == 2 ? B.CreateNot(V) : nullptr,
        Guard);
}

void Evaluator::execute(const Statement &S) {
  SmallVector<StringRef, 8> Words{S.Name};
  append_range(Words, S.Modifiers);
  IsAwaited |= isAwaited(Words);
  Value *Guard = S.Guard ? read(*S.Guard) : B.getTrue();
  if (Guard && !Guard->getType()->isIntegerTy(1))
    Guard = nullptr;

  if (is_contained({"bra", "brx", "exit", "ret", "trap"}, Words.front())) {
    IsReached =
        Guard && S.Guard ? both(IsReached, B.CreateNot(Guard)) : nullptr;
    if (!S.Operands.empty())
      BranchTargets.insert(S.Operands.front().Name);
  } else if (any_of(S.Operands, isAddress) || isMatrixProduct(S)) {
    access(S, Words, Guard);
  } else if (!S.Operands.empty()) {
    compute(S, Words, Guard);
  }
}

void Evaluator::step(const Statement &S) {
  switch (S.Kind) {
  case Statement::Instruction:
    return execute(S);
  case Statement::Registers:
    for (const Operand &O : S.Operands)
      Scopes.back()[O.Name] = create({nullptr, true});
    return;
  case Statement::Label:
    // Lanes that reach the label by a branch hold other values.
    if (BranchTargets.contains(S.Name))
      IsReached = nullptr;
    return;
  case Statement::OpenScope:
    Scopes.emplace_back();
    return;
  case Statement::CloseScope:
    if (Scopes.size() > 1)
      Scopes.pop_back();
    else
      Scopes.front().clear();
    return;
  case Statement::Directive:
    return;
  }
}

Evaluation Evaluator::run() {
  const BoundAsm Asm(Call);
  Snippet Parsed = {{}, "unknown constraint"};
  if (Asm.hasPlainOperands()) {
    createRegisters(Asm);
    Parsed = Asm.parse();
  }
  if (!Parsed.Error.empty()) {
    Result.IsComplete =
        !cast<InlineAsm>(Call.getCalledOperand())->getAsmString().contains('[');
    return std::move(Result);
  }
  for (const Statement &S : Parsed.Statements)
    step(S);
  for (Access &A : Result.Accesses)
    A.IsSkippable = !IsAwaited;
  if (IsReached == B.getTrue())
    for (const PtxRegister *R :
         ArrayRef(Arguments).take_front(Asm.outputCount()))
      Result.Outputs.push_back(R->Content);
  return std::move(Result);
}

Evaluation ptx::evaluate(CallInst &Call, IRBuilderBase &B) {
  return Evaluator(Call, B).run();
}
