// Declares a class for each row of Passes.def.

#ifndef CUDASAN_PASSES_PASSES_H
#define CUDASAN_PASSES_PASSES_H

#include "passes/support/Config.h"
#include "passes/support/SourceLines.h"

#include "llvm/Passes/OptimizationLevel.h"
#include "llvm/Transforms/Scalar/LoopPassManager.h"

namespace cudasan {

// What the passes of one pipeline share, besides the tags in the IR.
struct PipelineState {
  explicit PipelineState(Config Given);
  // Prints the statistics, if the Config asks for them.
  ~PipelineState();

  const Config Cfg;
  // A default pipeline sets its own level.
  llvm::OptimizationLevel Level = llvm::OptimizationLevel::O2;
  LineKeeper Lines;
  // The custom tool, from when it is compiled until it is linked.
  std::optional<std::unique_ptr<llvm::Module>> Tool;
};

template <class Derived>
class PipelinePass : public llvm::PassInfoMixin<Derived> {
public:
  // The checks must go into unoptimized code too.
  static bool isRequired() { return true; }

private:
  friend Derived;

  explicit PipelinePass(std::shared_ptr<PipelineState> Shared)
      : State(std::move(Shared)), Cfg(State->Cfg) {}

  std::shared_ptr<PipelineState> State;
  const Config &Cfg;
};

#define CUDASAN_PASS(Class, ...)                                               \
  struct Class : PipelinePass<Class> {                                         \
    explicit Class(std::shared_ptr<PipelineState> Shared)                      \
        : PipelinePass(std::move(Shared)) {}                                   \
    llvm::PreservedAnalyses run(__VA_ARGS__);                                  \
  };
#define MODULE_PASS(Name, Class)                                               \
  CUDASAN_PASS(Class, llvm::Module &, llvm::ModuleAnalysisManager &)
#define FUNCTION_PASS(Name, Class)                                             \
  CUDASAN_PASS(Class, llvm::Function &, llvm::FunctionAnalysisManager &)
#define LOOP_PASS(Name, Class)                                                 \
  CUDASAN_PASS(Class, llvm::Loop &, llvm::LoopAnalysisManager &,               \
               llvm::LoopStandardAnalysisResults &, llvm::LPMUpdater &)
#include "passes/Passes.def"
#undef CUDASAN_PASS

} // namespace cudasan

#endif // CUDASAN_PASSES_PASSES_H
