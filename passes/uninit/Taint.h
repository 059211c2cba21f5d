// Describes, at compile time, which unwritten reads a value may depend on.
//
// At run time there are only flags: words with a bit for each read that turned
// out to be unwritten. A taint is a formula over them. It costs nothing until a
// phi or a cold block needs its value.

#ifndef CUDASAN_PASSES_UNINIT_TAINT_H
#define CUDASAN_PASSES_UNINIT_TAINT_H

#include "llvm/IR/IRBuilder.h"

#include <deque>

namespace cudasan::uninit {

struct Flags;

// Whether the poison was only copied, or was computed with. If the compiler
// cannot tell, abi::ComputedFlag does at run time.
enum class Change : uint8_t { Copied, Unknown, Computed };

struct Term {
  Flags *Source;
  // The flags that count.
  uint32_t Mask;
  // The bits of the value that those flags make unwritten.
  llvm::APInt Bits;
  Change Is = Change::Copied;
  // The rest of the word around those bits came from elsewhere, as in a packed
  // struct.
  bool IsPart = false;
  // The term counts only if the value is a NaN, as the poison is. That lets
  // accumulators share one word of flags.
  bool NeedsNaN = false;
};

class Taint {
public:
  bool empty() const { return Terms.empty(); }
  size_t size() const { return Terms.size(); }
  const Term *begin() const { return Terms.begin(); }
  const Term *end() const { return Terms.end(); }

  void add(const Term &New);
  void add(const Taint &Other);
  // Applies Change to each term, and drops those that are left with nothing.
  Taint map(llvm::function_ref<void(Term &)> Change) const;
  // The terms that touch these bits.
  Taint within(unsigned FirstBit, unsigned Count) const;
  // Visits all the flags that the formula reads, each once for each mask.
  void forEachSource(llvm::function_ref<void(Flags &, uint32_t)> Visit) const;
  unsigned depth() const;
  bool has(Change Is) const;
  bool isComputed() const {
    return !has(Change::Copied) && !has(Change::Unknown);
  }
  Taint asComputed() const;

private:
  llvm::SmallVector<Term, 1> Terms;
};

struct Test {
  // A sparse mask has some bits set, but no more than half.
  enum Kind : uint8_t { Equals, Differs, IsNaN, IsSparse };

  Kind Is;
  // What the bits are compared with. Null stands for zero.
  llvm::Constant *With = nullptr;
};
constexpr Test IsZero = {Test::Equals}, IsNotZero = {Test::Differs};

struct Flags {
  // An i32. It is null while the loads await their checkpoint, and for a gate.
  llvm::Value *Known = nullptr;
  // If set, the only flag is that of this RegisterRead.
  llvm::Instruction *Register = nullptr;
  unsigned RegisterFlag = 0;
  // Some of its flags came from another lane.
  bool IsShuffled = false;

  // A gate has the flags of Gated, if Tested passes or TestedTaint is set.
  llvm::Value *Tested = nullptr;
  Test Condition = IsZero;
  Taint Gated, TestedTaint;
  unsigned Depth = 0;
};

class FlagPool {
public:
  Flags &create() { return All.emplace_back(); }
  const std::deque<Flags> &all() const { return All; }
  Taint known(llvm::Value *Word, const llvm::APInt &Bits,
              Change Is = Change::Unknown, bool IsShuffled = false);
  // Merges the flag words that shuffles have brought. Each step of a reduction
  // brings a word, and they would all stay in registers.
  Taint mergeShuffled(const Taint &T, llvm::Instruction &Before);
  Taint gate(const Taint &T, llvm::Value *Tested, Test Condition,
             const Taint &TestedTaint = {});
  // Turns each term that needs a NaN into a gate on V. T is V's taint.
  Taint resolveNaN(const Taint &T, llvm::Value *V);

private:
  std::deque<Flags> All;
};

// Computes taints at one place.
class FlagEmitter {
public:
  explicit FlagEmitter(llvm::IRBuilderBase &B) : B(B) {}

  llvm::Value *emit(const Taint &T, bool NotesComputation = false);
  // Adds the flags that the runtime has just returned in a cold block.
  void addFlags(Flags &Pending, llvm::Value *Word);
  llvm::Value *valueOf(Flags &Source);

private:
  llvm::IRBuilderBase &B;
  llvm::DenseMap<Flags *, llvm::Value *> Values;
};

// The number of bits in a taint of the type, or 0 if it has none.
unsigned taintWidth(llvm::Type *Ty, const llvm::DataLayout &DL);

// The parts of a value that have flags of their own in a phi or a call.
llvm::SmallVector<llvm::APInt, 1> lanesOf(llvm::Type *Ty,
                                          const llvm::DataLayout &DL);
Taint taintOfLane(const Taint &T, const llvm::APInt &Lane);

} // namespace cudasan::uninit

#endif // CUDASAN_PASSES_UNINIT_TAINT_H
