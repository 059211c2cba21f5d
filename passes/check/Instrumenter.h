// What a check implements, and what it is given.
//
// Instrument.cpp calls each phase for all of the checks before it goes on to
// the next phase. A check shares state with the others only through the
// context.

#ifndef CUDASAN_PASSES_CHECK_INSTRUMENTER_H
#define CUDASAN_PASSES_CHECK_INSTRUMENTER_H

#include "passes/calls/DeviceRuntime.h"
#include "passes/calls/Frames.h"
#include "passes/direct/DirectCopy.h"
#include "passes/support/Config.h"

#include "llvm/IR/PassManager.h"

namespace cudasan {

// A value that decides which bytes an access touches.
struct AddressOperand {
  const llvm::DILocation *Where;
  llvm::Value *Operand;
  // The access is known to be into one variable.
  bool IsInStaticObject;
};

// A call to the runtime whose last argument is to be the function's context,
// which exists only once the frame is built.
struct AwaitedContext {
  llvm::CallInst *Call;
  // The callee looks for objects, and reports nothing.
  bool OnlySearches;
};

struct ModuleContext {
  const Config &Cfg;
  const IgnoredChecks &Ignored;
  const RuntimeCalls &Calls;
  DescriptorTable &Descriptors;
  llvm::FunctionAnalysisManager &FAM;
};

struct FunctionContext : ModuleContext {
  llvm::Function &F;
  FunctionBoundary &Boundary;
  FunctionFrame &Frame;
  // Null unless F is a kernel's direct copy.
  direct::DirectCopy *Direct;

  // Instrumenter::plan fills in the fields below.

  // The values that a planned test will read, by the instruction that the test
  // will precede. A check that distrusts a value must report it before then.
  llvm::DenseMap<llvm::Instruction *, llvm::SmallVector<AddressOperand, 2>>
      TestedOperands{};
  llvm::SmallVector<AwaitedContext, 0> Awaited{};
  // Whether the slow path may search the frame for shared and local objects.
  bool SearchesFrame = false;
};

// One check's work on one module. Its phases are declared in the order in which
// they run.
class Instrumenter {
public:
  virtual ~Instrumenter() = default;

  // Replaces what the check put in the IR before the optimizer.
  virtual void lower(llvm::Module &) {}
  // Reshapes a direct copy, before its calls are changed.
  virtual void tuneDirectCopy(direct::DirectCopy &,
                              llvm::FunctionAnalysisManager &) {}
  // Sees the finished call graph. No check has taken an address yet.
  virtual void analyze(llvm::Module &, const CallBoundaries &) {}

  // The next five phases run for one function after another.

  // Changes the function's control flow, before any check depends on it.
  virtual void reshape(llvm::Function &, FunctionBoundary &) {}
  // Decides what to test, and says what it needs of the frame.
  virtual void plan(FunctionContext &) {}
  // Emits the tests. The frame is built by now.
  virtual void emit(FunctionContext &) {}
  // Erases the check's own tags.
  virtual void cleanUp(FunctionContext &) {}
  // Copies code, with all of the tests that are in it.
  virtual void duplicate(FunctionContext &) {}

  // Adds functions, once all others have their tests.
  virtual void finish(llvm::Module &, ModuleContext &) {}
};

} // namespace cudasan

#endif // CUDASAN_PASSES_CHECK_INSTRUMENTER_H
