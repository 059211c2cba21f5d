// What the pass tells the host about a kernel's direct copy.
//
// The copy has one more parameter, with the bounds of its pointer arguments,
// and no checks on the accesses that its plan claims. The host launches it in
// the kernel's place if it knows those bounds and can prove every claim.
//
// A copy may also have a fast body, which leaves out the poison tests that can
// find nothing if the plan's premises hold. Each block chooses as it starts.

#ifndef CUDASAN_ABI_DIRECT_H
#define CUDASAN_ABI_DIRECT_H

#include "runtime/abi/Shadow.h"
#include "runtime/abi/Version.h"

#include <stdint.h>

namespace cudasan::abi {

constexpr char DirectSuffix[] = "_cudasan_direct";
// With the kernel's symbol, it names a PlanReference.
constexpr char DirectPlanPrefix[] = CUDASAN_SYMBOL_NAME(plan_);

constexpr uint32_t MaxGivenBounds = 32;
constexpr uint32_t MaxPremiseFlags = 16;

// The copy's last parameter. It ends after the bounds that the plan lists.
struct DirectArguments {
  // See ContextIsLaunch.
  uint64_t Context;
  // Whether the premises hold as far as the host can tell.
  uint64_t MayRunFastBody;
  // For each premise that has one, the address of its flag on the device.
  uint64_t PremiseFlags[MaxPremiseFlags];
  ShadowEntry Bounds[MaxGivenBounds];
};

using NodeId = uint16_t;

// A node stands for an integer of Width bits, made from the nodes A, B and C.
enum class NodeOp : uint8_t {
  Unknown,
  Constant,
  // Value bytes into parameter number A. A pointer's value is 1 unless it is
  // null.
  Parameter,
  Pointer,
  // Value is the dimension.
  ThreadIndex,
  BlockIndex,
  BlockSize,
  GridSize,
  DynamicSharedSize,
  // A loop's iteration, from 0. The loop goes on only while A + C * iteration,
  // in A's width, is below, above, or other than B. Value is a Reading, and
  // above that a number that tells the loop from others.
  IterationBelow,
  IterationAbove,
  IterationUntil,
  // The same, as set by an Enumerate step.
  Enumerated,
  SignExtend,
  ZeroExtend,
  Truncate,
  Add,
  Subtract,
  Multiply,
  ShiftLeft,
  ShiftRight,
  SignedShiftRight,
  Divide,
  SignedDivide,
  Remainder,
  SignedRemainder,
  And,
  Or,
  Xor,
  Min,
  SignedMin,
  Max,
  SignedMax,
  Equal,
  Less,
  SignedLess,
  // A ? B : C
  Select,
  // Of at most 32 bits.
  ReverseBits,
};

// How an iteration's test reads the value that it compares. Both may be set.
enum Reading : uint8_t { ReadAsSigned = 1, ReadAsUnsigned = 2 };
constexpr unsigned ReadingBits = 2;

// In the Value of a sum, a product, a left shift or a Truncate; NoSignedWrap
// also says that a ZeroExtend's operand is not negative. The compiler counts on
// these, so a kernel that breaks one may compute any address.
enum Promise : uint8_t { NoSignedWrap = 1, NoUnsignedWrap = 2 };

struct PlanNode {
  NodeOp Op;
  uint8_t Width;
  NodeId A, B, C;
  int64_t Value;
};

enum class StepKind : uint8_t {
  // The steps before End run only if Node is true, or false.
  AssumeTrue,
  AssumeFalse,
  // They run for each value of the Enumerated node Subject, until Node is
  // false.
  Enumerate,
  // The bytes from Node + Low to Node + High start at a multiple of Alignment.
  // They lie in the allocation of the Pointer node Subject,
  ClaimInAllocation,
  // or in a variable of Subject bytes.
  ClaimInVariable,
};

struct PlanStep {
  StepKind Kind;
  uint8_t Alignment;
  NodeId Node, Subject;
  uint16_t End;
  int32_t Low, High;
};

// A pointer among a kernel's arguments.
struct ParameterField {
  uint32_t Parameter, Offset;

  bool operator==(ParameterField Other) const {
    return Parameter == Other.Parameter && Offset == Other.Offset;
  }
};

enum class PremiseKind : uint16_t {
  // The pointer's allocation has saturated marks. The flag is its
  // MarksHeader::State.
  Saturated,
  // The pointer is in none of those allocations.
  Apart,
  // The launch repeats an earlier one, and the kernel has read no poison on
  // the chip. The flag is slot number Offset of
  // ContentsScratch::HasReadPoisonOnChip. A repeat has the same blocks and
  // dynamic shared memory,
  Repeats,
  // and maybe the same grid,
  SameGrid,
  // and the same Size bytes in some parameters.
  SameBytes,
};

struct Premise {
  PremiseKind Kind;
  uint16_t Parameter = 0, Offset = 0, Size = 0;

  bool hasFlag() const {
    return Kind == PremiseKind::Saturated || Kind == PremiseKind::Repeats;
  }
};

struct PlanHeader {
  uint16_t NodeCount, StepCount;
  uint8_t BoundsCount;
  // Zero if the plan claims every access, so that the copy looks up no bounds.
  uint8_t HasChecks;
  uint16_t PremiseCount = 0;
};

// Under a device link, several objects may have plans for one kernel. The link
// keeps any of their references, which must be of one size.
struct PlanReference {
  // Of a PlanHeader and the four arrays.
  uint64_t Address, Size;
  // Unless it is zero, the copy's name has this number after DirectSuffix.
  uint64_t Digest;
};

static_assert(sizeof(PlanNode) == 16 && sizeof(PlanStep) == 16 &&
              sizeof(Premise) == 8 && sizeof(PlanHeader) == 8);

} // namespace cudasan::abi

#endif // CUDASAN_ABI_DIRECT_H
