#include "passes/uninit/FlagFreeLoops.h"

#include "passes/support/Debug.h"
#include "passes/support/LoopVersions.h"

#include "llvm/ADT/SetVector.h"

using namespace llvm;
using namespace cudasan;
using namespace cudasan::uninit;

CUDASAN_STATISTIC(NumFlagFreeLoops, "uninit",
                  "Loops with a version for clear flags");

using FlagWords = SmallPtrSet<const Value *, 32>;

static SmallVector<Use *> findInputs(const Loop &L, const FlagWords &Words) {
  SmallVector<Use *> Inputs;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block)
      for (Use &U : I.operands())
        if (!isa<Constant, BasicBlock>(U) && L.isLoopInvariant(U) &&
            (Words.contains(U) || (isa<PHINode>(I) && Words.contains(&I))))
          Inputs.push_back(&U);
  return Inputs;
}

static std::optional<FlagCarryingLoop> describe(const Loop &L,
                                                const FlagWords &Words) {
  FlagCarryingLoop Result = {L.getHeader(), findInputs(L, Words)};
  SmallSetVector<User *, 32> Dependent;
  for (Use *Input : Result.Inputs)
    Dependent.insert(Input->getUser());
  for (size_t Next = 0; Next < Dependent.size(); ++Next)
    for (User *U : Dependent[Next]->users())
      if (L.contains(cast<Instruction>(U)))
        Dependent.insert(U);
  Result.FlagWork = Dependent.size();
  if (Result.FlagWork < threshold::MinFlagWork ||
      Result.FlagWork * threshold::FlagWorkDivisor < instructionCount(L))
    return std::nullopt;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block)
      // The loop raises flags of its own.
      if (Words.contains(&I) && !Dependent.contains(&I) &&
          !(Block == L.getHeader() && isa<PHINode>(I)))
        return std::nullopt;
  return Result;
}

SmallVector<FlagCarryingLoop, 0>
uninit::findFlagCarryingLoops(Function &F, const FlagPool &Pool) {
  FlagWords Words;
  for (const Flags &Each : Pool.all())
    if (Each.Known)
      Words.insert(Each.Known);
  const DominatorTree DT(F);
  const LoopInfo LI(DT);
  SmallVector<FlagCarryingLoop, 0> Loops;
  for (const Loop *L : LI.getLoopsInPreorder())
    if (L->isInnermost())
      if (std::optional<FlagCarryingLoop> Found = describe(*L, Words))
        Loops.push_back(std::move(*Found));
  return Loops;
}

void uninit::addFlagFreeVersions(Function &F,
                                 ArrayRef<FlagCarryingLoop> Loops) {
  if (Loops.empty())
    return;
  LoopVersioner Versioner(F);
  for (const FlagCarryingLoop &Each : Loops) {
    Loop *L = Versioner.reserve(*Each.Header, Each.FlagWork);
    if (!L)
      continue;
    ++NumFlagFreeLoops;
    SmallSetVector<Value *, 8> Words;
    for (const Use *Input : Each.Inputs)
      Words.insert(Input->get());
    IRBuilder<> B(L->getLoopPreheader()->getTerminator());
    Versioner.fork(
        *L, *B.CreateFreeze(B.CreateIsNull(B.CreateOr(Words.getArrayRef()))));
    for (Use *Input : Each.Inputs)
      Input->set(B.getInt32(0));
  }
}
