#include "passes/thread/ThreadCheck.h"

#include "passes/ptx/SyncEffects.h"
#include "passes/support/CallGraph.h"
#include "passes/support/Config.h"
#include "passes/support/HostSymbols.h"
#include "passes/support/SourceLines.h"
#include "passes/support/Target.h"
#include "passes/thread/CheckedCopy.h"
#include "passes/thread/Omissions.h"
#include "passes/thread/SyncRoles.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace cudasan;

static bool meetsOtherThreads(const Function *F) {
  return any_of(instructions(*F), [](const Instruction &I) {
    return isa<IntrinsicInst>(I) &&
           (ptx::syncEffectsOf(I).Lanes || ptx::syncEffectsOf(I).Block);
  });
}

// Whether F is one of the toolkit's small wrappers of an atomic, a barrier or a
// warp operation. Roles depend on how the caller uses an atomic's result, and a
// report shows only the inlined frames of the other thread.
static bool isWrapperToInline(Function &F, const Config &Cfg) {
  constexpr unsigned LargestWrapper = 40;
  const DISubprogram *Subprogram = F.getSubprogram();
  if (!Subprogram || F.getInstructionCount() > LargestWrapper ||
      isUserCode(*Subprogram->getFile(), Cfg))
    return false;
  return F.getName().contains("tomic") ||
         (!isKernel(F) && any_of(reachedFrom(F), meetsOtherThreads));
}

void thread::prepare(Module &M, const Config &Cfg) {
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    // Stops the optimizer from adding an access that could race.
    F.addFnAttr(Attribute::SanitizeThread);
    if (isWrapperToInline(F, Cfg)) {
      F.removeFnAttr(Attribute::OptimizeNone);
      F.removeFnAttr(Attribute::NoInline);
      F.addFnAttr(Attribute::AlwaysInline);
    }
    for (Instruction &I : instructions(F))
      if (isa<IntrinsicInst>(I) && ptx::syncEffectsOf(I).Block)
        cast<CallInst>(I).setCannotMerge();
  }
}

namespace {

class ThreadInstrumenter final : public Instrumenter {
public:
  explicit ThreadInstrumenter(const Config &Cfg) : Cfg(Cfg) {}

  void analyze(Module &M, const CallBoundaries &Boundaries) override {
    thread::assignRoles(M, Boundaries, Cfg);
    thread::omitAccesses(M, Cfg);
    defineModuleMark(M, abi::ChecksThreadsName);
  }
  void duplicate(FunctionContext &Context) override {
    gatherAllocas(Context.F);
    thread::addCheckedCopy(Context);
  }

private:
  const Config &Cfg;
};

} // namespace

std::unique_ptr<Instrumenter> thread::instrument(const Config &Cfg) {
  return std::make_unique<ThreadInstrumenter>(Cfg);
}
