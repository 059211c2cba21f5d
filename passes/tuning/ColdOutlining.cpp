#include "passes/tuning/ColdOutlining.h"

#include "passes/access/Roots.h"
#include "passes/support/Debug.h"
#include "passes/support/Tags.h"
#include "passes/support/Target.h"
#include "passes/support/Thresholds.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Local.h"

#include <map>

using namespace llvm;
using namespace cudasan;

CUDASAN_STATISTIC(NumOutlined, "tuning", "Series of cold calls made one call");
CUDASAN_STATISTIC(NumShapes, "tuning", "Functions made of such series");

namespace {
// A block's calls of the slow path, and what it computes from their results.
struct Series {
  SmallSetVector<Instruction *, 8> Steps;
  SmallSetVector<Value *, 8> Inputs;
  // The operands that are numbers, in which repeats may differ.
  SmallVector<ConstantInt *> Numbers;
  SmallVector<Instruction *, 2> Outputs;
};

// Equal for two series that one function can do.
using Shape = std::vector<uintptr_t>;

// Where a function gets one of its series' numbers: it adds Distance to its
// varying parameter of that index, or if there is none, to zero.
struct NumberSource {
  std::optional<unsigned> Varying;
  APInt Distance;
};
} // namespace

static bool isColdCall(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  return Call && Call->hasFnAttr(Attribute::Cold) &&
         Call->hasFnAttr(tag::Runtime);
}

static bool isNumber(const Use &U) {
  return isa<ConstantInt>(U) && U->getType()->isIntegerTy() &&
         canReplaceOperandWithVariable(cast<Instruction>(U.getUser()),
                                       U.getOperandNo());
}

static bool isCallee(const Use &U) {
  return isa<CallInst>(U.getUser()) &&
         cast<CallInst>(U.getUser())->isCallee(&U);
}

// Whether the calls may move down past I.
static bool isUnaffected(Instruction &I) {
  auto *Load = dyn_cast<LoadInst>(&I);
  return Load ? asLaunchStruct(rootOf(Load->getPointerOperand())) != nullptr
              : !I.mayHaveSideEffects() && !I.mayReadFromMemory();
}

// Empty unless the block has several calls, and can make them all at its end.
static std::optional<Series> findSeries(BasicBlock &Block) {
  Series S;
  bool IsBlocked = false;
  for (Instruction &I : make_range(Block.getFirstNonPHIIt(), Block.end())) {
    const bool Depends = any_of(I.operand_values(), [&S](Value *V) {
      return isa<Instruction>(V) && S.Steps.contains(cast<Instruction>(V));
    });
    if (isColdCall(I) ||
        (Depends && isa<BinaryOperator, CmpInst, SelectInst, CastInst>(I))) {
      if (IsBlocked)
        return std::nullopt;
      S.Steps.insert(&I);
    } else if (!S.Steps.empty() && (Depends || !isUnaffected(I))) {
      IsBlocked = true;
    }
  }
  if (count_if(make_pointee_range(S.Steps), isColdCall) < 2)
    return std::nullopt;
  return S;
}

// Also fills in the rest of S.
static Shape describe(Series &S) {
  enum Kind : uintptr_t { Step, Input, Number, Callee };
  const auto IndexIn = [](const auto &All, Value *V) {
    return uintptr_t(find(All, V) - All.begin());
  };
  Shape Made;
  for (Instruction *I : S.Steps) {
    const bool IsOutput = any_of(I->users(), [&S](User *U) {
      return !S.Steps.contains(cast<Instruction>(U));
    });
    if (IsOutput)
      S.Outputs.push_back(I);
    const auto *Compare = dyn_cast<CmpInst>(I);
    append_values(Made, I->getOpcode(), uintptr_t(I->getType()), IsOutput,
                  Compare ? uintptr_t(Compare->getPredicate()) : 0);
    for (const Use &U : I->operands()) {
      Made.push_back(uintptr_t(U->getType()));
      if (isCallee(U)) {
        append_values(Made, Callee, uintptr_t(U.get()));
      } else if (isNumber(U)) {
        Made.push_back(Number);
        S.Numbers.push_back(cast<ConstantInt>(U));
      } else if (IndexIn(S.Steps, U) != S.Steps.size()) {
        append_values(Made, Step, IndexIn(S.Steps, U));
      } else {
        S.Inputs.insert(U);
        append_values(Made, Input, IndexIn(S.Inputs, U));
      }
    }
  }
  return Made;
}

// Varying receives the indices of the numbers that become parameters.
static SmallVector<NumberSource> planNumbers(ArrayRef<Series> Repeats,
                                             SmallVector<unsigned> &Varying) {
  const Series &First = Repeats.front();
  SmallVector<NumberSource> Sources;
  for (unsigned Index = 0; Index < First.Numbers.size(); ++Index) {
    const APInt &Own = First.Numbers[Index]->getValue();
    const auto Follows = [&](unsigned Other) {
      const APInt &Base = First.Numbers[Other]->getValue();
      return Base.getBitWidth() == Own.getBitWidth() &&
             all_of(Repeats, [&](const Series &S) {
               return S.Numbers[Index]->getValue() - Own ==
                      S.Numbers[Other]->getValue() - Base;
             });
    };
    if (all_of(Repeats, [&](const Series &S) {
          return S.Numbers[Index] == First.Numbers[Index];
        })) {
      Sources.push_back({std::nullopt, Own});
      continue;
    }
    const unsigned Slot = find_if(Varying, Follows) - Varying.begin();
    if (Slot == Varying.size())
      Varying.push_back(Index);
    Sources.push_back({Slot, Own - First.Numbers[Varying[Slot]]->getValue()});
  }
  return Sources;
}

static SmallVector<Value *> argumentsOf(const Series &S,
                                        ArrayRef<unsigned> Varying) {
  SmallVector<Value *> Arguments(S.Inputs.getArrayRef());
  for (const unsigned Index : Varying)
    Arguments.push_back(S.Numbers[Index]);
  return Arguments;
}

static Function &declare(const Series &S, ArrayRef<unsigned> Varying) {
  const auto TypeOf = [](Value *V) { return V->getType(); };
  const auto *First = cast<CallInst>(S.Steps.front());
  LLVMContext &Context = First->getContext();
  Type *Result =
      S.Outputs.empty()
          ? Type::getVoidTy(Context)
          : StructType::get(Context, map_to_vector(S.Outputs, TypeOf));
  Function *F = Function::Create(
      FunctionType::get(Result, map_to_vector(argumentsOf(S, Varying), TypeOf),
                        false),
      GlobalValue::InternalLinkage, "__cudasan_series",
      First->getCalledFunction()->getParent());
  F->addFnAttrs(AttrBuilder(
      Context, First->getCalledFunction()->getAttributes().getFnAttrs()));
  // The other calls may promise less than the first.
  for (const Attribute::AttrKind Promise :
       {Attribute::Memory, Attribute::WillReturn, Attribute::NoSync})
    F->removeFnAttr(Promise);
  return *F;
}

static void define(Function &F, const Series &S,
                   ArrayRef<NumberSource> Sources) {
  IRBuilder<> B(BasicBlock::Create(F.getContext(), "", &F));
  DenseMap<Value *, Value *> Copies;
  for (const auto &[Index, Input] : enumerate(S.Inputs))
    Copies[Input] = F.getArg(Index);
  const NumberSource *Next = Sources.begin();
  for (Instruction *I : S.Steps) {
    Instruction *Copy = I->clone();
    for (Use &U : Copy->operands())
      if (isNumber(I->getOperandUse(U.getOperandNo()))) {
        const auto &[Varying, Distance] = *Next++;
        U.set(Varying ? B.CreateAdd(F.getArg(S.Inputs.size() + *Varying),
                                    B.getInt(Distance))
                      : B.getInt(Distance));
      } else if (!isCallee(U)) {
        U.set(Copies.at(U));
      }
    Copy->setDebugLoc({});
    Copy->dropPoisonGeneratingAnnotations();
    Copies[I] = B.Insert(Copy);
  }
  if (S.Outputs.empty()) {
    B.CreateRetVoid();
    return;
  }
  const auto Results = map_to_vector(
      S.Outputs, [&Copies](Instruction *I) { return Copies.at(I); });
  B.CreateAggregateRet(Results.data(), Results.size());
}

// The series' outputs may be inputs of others, so they are only mapped here.
static void emitCall(const Series &S, Function &F, ArrayRef<unsigned> Varying,
                     MapVector<Instruction *, Value *> &Replacements) {
  IRBuilder<> B(S.Steps.back());
  Value *Result = B.CreateCall(&F, argumentsOf(S, Varying));
  for (const auto &[Index, Output] : enumerate(S.Outputs))
    Replacements[Output] = B.CreateExtractValue(Result, Index);
}

void cudasan::outlineColdCalls(Module &M) {
  MapVector<Shape, SmallVector<Series, 0>, std::map<Shape, unsigned>> ByShape;
  for (Function &F : M)
    if (!F.hasFnAttribute(tag::Runtime) &&
        count_if(instructions(F), isColdCall) >= threshold::MinCallsToOutline)
      for (BasicBlock &Block : F)
        if (std::optional<Series> S = findSeries(Block)) {
          const Shape Own = describe(*S);
          ByShape[Own].push_back(std::move(*S));
        }

  MapVector<Instruction *, Value *> Replacements;
  for (const SmallVector<Series, 0> &Repeats : ByShape.values()) {
    ++NumShapes;
    NumOutlined += Repeats.size();
    SmallVector<unsigned> Varying;
    const SmallVector<NumberSource> Sources = planNumbers(Repeats, Varying);
    Function &F = declare(Repeats.front(), Varying);
    define(F, Repeats.front(), Sources);
    for (const Series &S : Repeats)
      emitCall(S, F, Varying, Replacements);
  }
  for (const auto &[Old, New] : Replacements)
    Old->replaceAllUsesWith(New);
  for (const SmallVector<Series, 0> &Repeats : ByShape.values())
    for (const Series &S : Repeats)
      for (Instruction *I : reverse(S.Steps))
        I->eraseFromParent();
}
