#include "passes/uninit/FastBody.h"

#include "passes/access/Roots.h"
#include "passes/calls/KernelClone.h"
#include "passes/support/Debug.h"
#include "passes/support/Tags.h"
#include "passes/support/Target.h"
#include "passes/support/Thresholds.h"
#include "passes/uninit/AccessedValue.h"
#include "passes/uninit/Trust.h"

#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using namespace cudasan;
using namespace cudasan::uninit;

CUDASAN_STATISTIC(NumFastBodies, "uninit", "Direct copies with a fast body");

bool uninit::isTrusted(const Instruction &I) {
  return I.hasMetadata(tag::Trusted);
}

// Whether testing I costs more than a compare for each word.
static bool isCostlyToTest(Instruction &I) {
  const std::optional<AccessedValue> T = AccessedValue::of(I);
  return !T || T->Does > AccessedValue::Store ||
         hasOnlySharedRoots(T->What.Pointer) ||
         any_of(T->Pieces, [](const Piece &P) { return P.Unit < 4; });
}

// A short thread would lose as much in choosing its body, and ptxas would take
// twice as long over a body that keeps most of its tests.
static bool pays(const Function &F, const Trust &T, const LoopInfo &LI) {
  return any_of(T.Premises, std::mem_fn(&abi::Premise::hasFlag)) &&
         T.Tested.size() <=
             T.Untested.size() * threshold::MaxTestedPerTrusted &&
         (!LI.empty() ||
          F.getInstructionCount() >= threshold::MinFastBodyInstructions ||
          any_of(make_pointee_range(T.Untested), isCostlyToTest));
}

// A flag may change at any time, so the block's threads agree at a barrier.
static Value *emitPremisesHold(IRBuilderBase &B,
                               ArrayRef<abi::Premise> Premises) {
  Value *Hold = B.getTrue();
  size_t Given = offsetof(abi::DirectArguments, PremiseFlags);
  for (const abi::Premise &P : Premises) {
    if (!P.hasFlag())
      continue;
    Constant *Wanted = P.Kind == abi::PremiseKind::Saturated
                           ? B.getInt32(abi::MarksHeader::Saturated)
                           : B.getInt8(0);
    LoadInst *Flag = B.CreateLoad(
        Wanted->getType(),
        B.CreateIntToPtr(emitGivenWord(B, Given),
                         B.getPtrTy(NVPTXAS::ADDRESS_SPACE_GLOBAL)));
    exemptFromChecks(*Flag);
    Hold = B.CreateAnd(B.CreateICmpEQ(Flag, Wanted), Hold);
    Given += sizeof(uint64_t);
  }
  return B.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_red_and_aligned_all,
                           {B.getInt32(0), Hold});
}

static void emitChoice(BasicBlock &Entry, BasicBlock &Fast, BasicBlock &Full,
                       ArrayRef<abi::Premise> Premises) {
  auto *Test =
      BasicBlock::Create(Entry.getContext(), "", Entry.getParent(), &Full);
  Entry.getTerminator()->eraseFromParent();
  IRBuilder<> B(&Entry);
  B.CreateCondBr(B.CreateIsNotNull(emitGivenWord(
                     B, offsetof(abi::DirectArguments, MayRunFastBody))),
                 Test, &Full);
  B.SetInsertPoint(Test);
  B.CreateCondBr(emitPremisesHold(B, Premises), &Fast, &Full);
}

Bodies uninit::addFastBody(direct::DirectCopy &Copy, const Config &Cfg) {
  Function &F = Copy.function();
  const DominatorTree DT(F);
  const LoopInfo LI(DT);
  const std::optional<Trust> T = findTrust(F, DT, LI, Cfg);
  if (!T || !pays(F, *T, LI))
    return {};
  ++NumFastBodies;
  CUDASAN_DEBUG(Cfg, "trust",
                F.getName()
                    << " has a fast body, which tests " << T->Tested.size()
                    << " of " << T->Tested.size() + T->Untested.size()
                    << " accesses");
  gatherAllocas(F);
  BasicBlock &Entry = F.getEntryBlock();
  BasicBlock *Full = SplitBlock(&Entry, afterAllocas(F));
  ValueToValueMapTy Copies;
  SmallVector<BasicBlock *> Blocks;
  for (BasicBlock *Block : to_vector(make_pointer_range(drop_begin(F))))
    Copies[Block] =
        Blocks.emplace_back(CloneBasicBlock(Block, Copies, ".fast", &F));
  remapInstructionsInBlocks(Blocks, Copies);
  for (Instruction *I : T->Untested)
    cast<Instruction>(Copies[I])->setMetadata(tag::Trusted,
                                              MDNode::get(F.getContext(), {}));
  for (Instruction *Fill : T->Fills)
    cast<Instruction>(Copies[Fill])->eraseFromParent();
  auto *Fast = cast<BasicBlock>(Copies[Full]);
  emitChoice(Entry, *Fast, *Full, T->Premises);
  Copy.setPremises(T->Premises);
  return {{Full}, {Fast, T->SharedVariables}};
}
