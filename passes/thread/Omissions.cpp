#include "passes/thread/Omissions.h"

#include "passes/access/Roots.h"
#include "passes/support/CallGraph.h"
#include "passes/support/SourceLines.h"
#include "passes/support/Target.h"
#include "passes/support/Thresholds.h"
#include "passes/thread/SyncRoles.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace cudasan;
using namespace cudasan::thread;

// ptxas takes minutes over thousands of hooks. A function has that many when
// its loops are unrolled, and then the first and last iterations stand for all.
static void thinUnrolledAccesses(Function &F) {
  DenseMap<hash_code, SmallVector<Instruction *>> Copies;
  size_t Count = 0;
  for (Instruction &I : instructions(F)) {
    const SyncRole R = syncRoleOf(I);
    if (!R.IsRecorded || R.Observes || !I.getDebugLoc() ||
        I.getDebugLoc().getLine() == 0)
      continue;
    hash_code Place = hash_value(I.getOpcode());
    for (const DILocation *At = I.getDebugLoc(); At; At = At->getInlinedAt())
      Place = hash_combine(Place, At->getLine(), At->getColumn());
    Copies[Place].push_back(&I);
    ++Count;
  }
  if (Count <= threshold::MostRecordedAccesses)
    return;
  for (const auto &Same : make_second_range(Copies))
    for (size_t At = threshold::RecordedCopiesAtEachEnd;
         At + threshold::RecordedCopiesAtEachEnd < Same.size(); ++At)
      stopRecording(*Same[At]);
}

static bool isAllLibrary(const Instruction &I, const Config &Cfg) {
  const DILocation *At = I.getDebugLoc();
  if (!At)
    return false;
  while (At && !isUserCode(*At->getFile(), Cfg))
    At = At->getInlinedAt();
  return !At;
}

// A library that works in place lets a tile be overwritten once its reader has
// set a flag, with no fence. Its users cannot change that.
static void exemptLookBackReads(Function &Kernel, const Config &Cfg) {
  const DISubprogram *Source = Kernel.getSubprogram();
  if (!Source || isUserCode(*Source->getFile(), Cfg))
    return;
  const SmallVector<Function *> All = reachedFrom(Kernel);
  const auto Polls = [&Cfg](const Instruction &I) {
    return syncRoleOf(I).Polls && isAllLibrary(I, Cfg);
  };
  if (!anyIn(All, Polls))
    return;
  const auto MayReadGlobal = [](const Access &A) {
    return A.Type == abi::AccessType::Read && !hasOnlySharedRoots(A.Pointer);
  };
  for (Function *F : All)
    for (Instruction &I : instructions(*F))
      if (syncRoleOf(I).IsRecorded && isAllLibrary(I, Cfg) &&
          all_of(accessesOf(I), MayReadGlobal))
        stopRecording(I);
}

void thread::omitAccesses(Module &M, const Config &Cfg) {
  for (Function &F : M)
    thinUnrolledAccesses(F);
  for (Function &Kernel : make_filter_range(M, isKernel))
    exemptLookBackReads(Kernel, Cfg);
}
