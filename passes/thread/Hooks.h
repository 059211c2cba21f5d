// Calls the runtime of runtime/abi/Threads.h around one instruction.

#ifndef CUDASAN_PASSES_THREAD_HOOKS_H
#define CUDASAN_PASSES_THREAD_HOOKS_H

#include "passes/calls/Frames.h"
#include "passes/ptx/SyncEffects.h"
#include "passes/support/Config.h"
#include "passes/thread/Inputs.h"
#include "passes/thread/SyncRoles.h"

namespace cudasan::thread {

bool needsHooks(const llvm::Instruction &I, const Config &Cfg);
// Whether an iteration that is not recorded may leave out most of I's hooks.
bool isSkippable(const llvm::Instruction &I);

struct HookEmitter {
  llvm::Value *State;
  const FunctionFrame &Frame;
  DescriptorTable &Descriptors;
  const Config &Cfg;
  // The function accesses other blocks' shared memory.
  const bool NamesOwners;
  // Null unless the function is a kernel.
  std::unique_ptr<KernelInputs> Inputs = nullptr;
  // Where a stored value is put for the runtime to read.
  llvm::AllocaInst *Stored = nullptr;

  // If IsRecorded is set, it says whether this iteration of I's loop is.
  void emitAround(llvm::Instruction &I, llvm::Value *IsRecorded);
  // Calls the runtime, with State before the given arguments.
  llvm::CallInst *call(llvm::IRBuilderBase &B, llvm::StringRef Name,
                       llvm::ArrayRef<llvm::Value *> Arguments = {},
                       llvm::Type *Result = nullptr) const;
};

// The hooks of one instruction. Recording.cpp has those of its accesses.
class InstructionHooks {
public:
  InstructionHooks(HookEmitter &Hooks, llvm::Instruction &I,
                   llvm::Value *IsRecorded)
      : Hooks(Hooks), I(I), IsRecorded(IsRecorded), Op(ptx::syncEffectsOf(I)),
        R(syncRoleOf(I)), Accesses(accessesOf(I)), Next(*I.getNextNode()) {}

  void meet();
  void waitAtMbarrier();
  void recordAccesses();
  void order();
  void followCopies();

private:
  // Each of these three places the builder, for a call that runs only if
  // Condition holds. A null Condition always holds.
  llvm::IRBuilderBase &before(llvm::Value *Condition = nullptr) {
    return at(I, Condition);
  }
  llvm::IRBuilderBase &after(llvm::Value *Condition = nullptr) {
    return at(Next, Condition);
  }
  llvm::IRBuilderBase &at(llvm::Instruction &Where, llvm::Value *Condition);

  llvm::Value *location();
  llvm::Value *context() { return Hooks.Frame.emitSearchContext(B); }
  llvm::Value *word(llvm::Value *V) {
    return B.CreateZExtOrTrunc(V, B.getInt32Ty());
  }
  // Both are for the instruction's only access.
  llvm::Value *firstAddress();
  llvm::Value *isActive() const;
  void meetLanes(abi::WarpOperation Kind, llvm::Value *Mask);
  void release();
  void acquire();

  llvm::Value *siteOf(const Access &A);
  void enterRecording(llvm::Instruction &Where, llvm::Value *IsNeeded);
  llvm::Value *enterWithWarp(llvm::Instruction &Where, llvm::Value *IsNeeded,
                             llvm::Value *Size);
  unsigned meetingsAround(const Access &A) const;
  llvm::SmallVector<llvm::Value *> storedValues(const Access &A) const;
  llvm::Value *spill(llvm::ArrayRef<llvm::Value *> Values);
  abi::AccessKind kindOf(const Access &A) const;
  void record(const Access &A);
  void recordTile(const Access &A, ptx::MatrixTile Tile);
  void recordOffloaded(abi::WorkQueue Queue);

  HookEmitter &Hooks;
  llvm::Instruction &I;
  llvm::Value *const IsRecorded;
  const ptx::SyncEffects Op;
  const SyncRole R;
  const llvm::SmallVector<Access, 2> Accesses;
  llvm::Instruction &Next;
  llvm::IRBuilder<> B{I.getContext()};
};

} // namespace cudasan::thread

#endif // CUDASAN_PASSES_THREAD_HOOKS_H
