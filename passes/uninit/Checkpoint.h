// Gathers the tests of a stretch of code behind one branch.
//
// The fast path only compares values with the poison, and keeps one predicate.
// The cold block goes over the stretch's accesses again in order, and has the
// runtime look at their memory.

#ifndef CUDASAN_PASSES_UNINIT_CHECKPOINT_H
#define CUDASAN_PASSES_UNINIT_CHECKPOINT_H

#include "passes/access/Access.h"
#include "passes/access/Address.h"
#include "passes/check/Instrumenter.h"
#include "passes/support/Config.h"
#include "passes/uninit/PointsTo.h"
#include "passes/uninit/Taint.h"

#include "llvm/IR/Dominators.h"

namespace cudasan::uninit {

// What a checkpoint tests of one Piece of an access.
struct Probe {
  // Null for a register.
  llvm::Value *Pointer;
  ValueSite Site;
  // Whether the value may be the poison.
  llvm::Value *Matches;
  // If set, the runtime may look only where this is true.
  llvm::Value *IsActive = nullptr;
};

class Checkpoints {
public:
  struct Wanted {
    Taint Formula;
    // Whether the word must say if the value was computed with.
    bool NotesComputation;
  };

  Checkpoints(FunctionContext &Shared, FlagPool &Pool)
      : F(Shared.F), Cfg(Shared.Cfg), Descriptors(Shared.Descriptors),
        Awaited(Shared.Awaited), Pool(Pool), DT(F) {}

  // Blocks come in reverse post-order, and each ends with a flush.
  void enter(llvm::BasicBlock &Block) { Current = &Block; }

  // The add methods take effect at the next flush. A load returns the term of
  // its first unit.
  Term addLoad(Probe P, const PointsTo &From);
  Term addRegister(llvm::Instruction &Read);
  // Units has the taint of each unit, or is empty. See abi::RestoresPoison.
  void addStore(const Probe &P, const PointsTo &To,
                llvm::ArrayRef<Taint> Units = {}, bool RestoresPoison = false);
  void addUse(const llvm::Instruction &At, const Taint &T);

  // Reports these uses before At runs.
  void
  useBefore(llvm::Instruction &At,
            llvm::ArrayRef<std::pair<const llvm::DILocation *, Taint>> Uses);
  // Emits the pending tests before the instruction, and returns the flag word
  // of each of Results.
  llvm::SmallVector<llvm::Value *> flush(llvm::Instruction &Before,
                                         llvm::ArrayRef<Wanted> Results = {});
  llvm::Value *emitFlags(const Wanted &W, llvm::Instruction &Before);

  // The cold block may put the poison in place of what a store left.
  void noteLocalChange() { Pending.MayChangeLocal = true; }
  bool mayChangeLocal() const { return Pending.MayChangeLocal; }

  bool hasStores() const { return Pending.HasStores; }
  // Whether so many tests are pending that they should be flushed. Each guarded
  // load or atomic keeps an address and a predicate in registers until then.
  bool isCrowded() const;
  bool hasLoadFrom(const llvm::Value *Base) const;
  bool hasLoadIn(const PointsTo &T, const llvm::Value *ExceptAt) const;
  bool mayOverwriteFlagged(const Access &A, const PointsTo &T) const;
  // Drops the flags that an earlier use has shown to be clear.
  Taint simplify(const Taint &T) const;

  // Emits a call to the runtime. Unless Needs is None, the function's context
  // becomes the last argument.
  enum class Context : uint8_t { None, ForSearch, ForReport };
  llvm::Value *call(llvm::IRBuilderBase &B, llvm::StringRef Name,
                    llvm::ArrayRef<llvm::Value *> Arguments,
                    Context Needs = Context::None);
  void callUse(llvm::IRBuilderBase &B, llvm::Value *Word, llvm::Constant *Site);

private:
  struct Event {
    enum Action : uint8_t { Loads, Stores, FlaggedStore, Use };

    Action Does;
    llvm::Value *Pointer = nullptr;
    llvm::Value *IsActive = nullptr;
    AddressFamily Family = {};
    llvm::SmallVector<ValueSite, 1> Sites = {};
    // A use has one taint, and a store has one for each unit.
    llvm::SmallVector<Taint, 1> Taints = {};
    Flags *Result = nullptr;
    PointsTo To = {};
    bool RestoresPoison = false;
  };
  struct LoadedPlace {
    const llvm::Value *Pointer, *Base;
    PointsTo In;
  };
  struct Batch {
    std::vector<Event> Events;
    llvm::SmallVector<llvm::Value *> Matches;
    // Accesses that are tested byte by byte are not in Matches. Each comes with
    // whether it is a store.
    llvm::SmallVector<std::pair<Probe, bool>, 0> Bytes;
    // The flags that lead to the cold block.
    Taint Triggers;
    llvm::SmallVector<Flags *, 1> Results;
    uint32_t UsedFlags = 0;
    llvm::SmallVector<LoadedPlace, 0> Loaded;
    bool HasStores = false;
    bool MayChangeLocal = false;
    llvm::Instruction *Before = nullptr;
  };

  unsigned takeFlags(unsigned Count);
  void addMatch(const Probe &P, bool IsStore);
  void addToRun(Event::Action Does, const Probe &P, Flags *Result);
  void addUse(Batch &To, const llvm::DILocation *Where, const Taint &T);
  void noteRegisterReads(const Taint &T);
  bool isPending(const Taint &T) const;
  void place(llvm::Instruction &Before);
  llvm::Value *emitByteTest(llvm::IRBuilderBase &B, const Probe &P,
                            bool IsStore);
  llvm::Value *emitByteTests(llvm::IRBuilderBase &B, const Batch &Done);
  llvm::Value *emitIsSuspect(llvm::IRBuilderBase &B, const Batch &Done);
  llvm::Value *emitWanted(FlagEmitter &Emitter, const Wanted &W) const;
  // Emits the placed checkpoint. Sets the Words of the Results that depend on
  // its loads.
  void emitPlaced(llvm::ArrayRef<Wanted> Results = {},
                  llvm::MutableArrayRef<llvm::Value *> Words = {});
  void emitEvent(llvm::IRBuilderBase &B, FlagEmitter &Cold, const Event &E);

  llvm::Function &F;
  const Config &Cfg;
  DescriptorTable &Descriptors;
  llvm::SmallVectorImpl<AwaitedContext> &Awaited;
  FlagPool &Pool;
  // Of the blocks as they were before any checkpoint split them.
  const llvm::DominatorTree DT;
  llvm::BasicBlock *Current = nullptr;
  unsigned NextFlag = 0;
  Batch Pending;
  // A checkpoint that has its place but no code yet, so later uses can still
  // join it.
  Batch Placed;
  llvm::DenseMap<Flags *,
                 llvm::SmallVector<std::pair<llvm::BasicBlock *, uint32_t>, 1>>
      Cleared;
};

// The start of the variable that Pointer is known to point into, or 0.
llvm::Value *emitVariableStart(llvm::IRBuilderBase &B, llvm::Value *Pointer);

} // namespace cudasan::uninit

#endif // CUDASAN_PASSES_UNINIT_CHECKPOINT_H
