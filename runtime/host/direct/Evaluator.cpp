#include "runtime/host/direct/Evaluator.h"

#include <algorithm>
#include <cstring>
#include <numeric>

using namespace cudasan;
using namespace cudasan::direct;
using abi::NodeId;
using abi::NodeOp;
using abi::PlanNode;

// A form's numbers stay below 2^61, so a type of this many bits or more never
// wraps.
constexpr unsigned WidestExact = 60;

static int64_t signExtend(int64_t Value, unsigned Width) {
  return int64_t(uint64_t(Value) << (64 - Width)) >> (64 - Width);
}

static bool isPowerOfTwo(int64_t N) { return N > 0 && (N & (N - 1)) == 0; }

// The greatest number that divides every value of F, or 0.
static int64_t divisorOf(const Form &F) {
  return std::gcd(F.stride(), F.Constant);
}

uint64_t LaunchFacts::pointerAt(abi::ParameterField Field) const {
  uint64_t Pointer = 0;
  std::memcpy(&Pointer,
              static_cast<char *>(Arguments[Field.Parameter]) + Field.Offset,
              sizeof Pointer);
  return Pointer;
}

int64_t LaunchFacts::read(const PlanNode &N) const {
  if (N.Op == NodeOp::Pointer)
    return pointerAt({N.A, uint32_t(N.Value)}) != 0;
  int64_t Value = 0;
  std::memcpy(&Value, static_cast<char *>(Arguments[N.A]) + N.Value,
              (N.Width + 7) / 8);
  return signExtend(Value, N.Width);
}

Evaluator::Scope::Scope(Evaluator &Owner)
    : Owner(Owner), Facts(Owner.System.mark()),
      Evaluated(Owner.Evaluated.size()), Divisions(Owner.Divisions.size()) {}

Evaluator::Scope::~Scope() {
  Owner.System.restore(Facts);
  for (; Owner.Evaluated.size() > Evaluated; Owner.Evaluated.pop_back())
    Owner.Forms[Owner.Evaluated.back()].reset();
  Owner.Divisions.resize(Divisions);
}

Evaluator::Evaluator(const std::vector<PlanNode> &Nodes,
                     const LaunchFacts &Launch, LinearSystem &System)
    : Nodes(Nodes), Launch(Launch), System(System), Forms(Nodes.size()) {
  for (size_t I = BlockIndex.size(); I--;)
    BlockIndex[I] = System.addVariable(0, int64_t(Launch.GridSize[I]) - 1);
  for (size_t I = ThreadIndex.size(); I--;)
    ThreadIndex[I] = System.addVariable(0, int64_t(Launch.BlockSize[I]) - 1);
}

void Evaluator::set(NodeId Id, Form F) {
  Forms[Id] = std::move(F);
  Evaluated.push_back(Id);
}

Form Evaluator::formOf(NodeId Id) {
  if (const std::optional<Form> &Known = Forms[Id])
    return *Known;
  if (!System.spend())
    return Form::unknown();
  const PlanNode &N = Nodes[Id];
  Form F = N.Op >= NodeOp::Equal && N.Op <= NodeOp::SignedLess
               ? evaluateCondition(Id)
               : evaluate(N);
  if (F.isConstant())
    F = signExtend(F.Constant, N.Width);
  // An unknown form is not cached, since later facts may yet make it known.
  if (F.isKnown())
    set(Id, F);
  return F;
}

bool Evaluator::fits(const Form &F, unsigned Width, bool IsSigned) {
  const int64_t Period = int64_t(1) << std::min(Width, WidestExact);
  const int64_t Least = IsSigned ? -Period / 2 : 0;
  return System.isAtLeast(F, Least) && System.isAtMost(F, Least + Period - 1);
}

Form Evaluator::unwrap(const Form &F, unsigned Width, bool IsSigned) {
  if (fits(F, Width, IsSigned))
    return F;
  if (Width >= WidestExact)
    return Form::unknown();
  const int64_t Period = int64_t(1) << Width;
  const Form Lowest = Form(System.lowest(F)) + (IsSigned ? Period / 2 : 0);
  Form Moved = F - Form(divideDown(Lowest.Constant, Period)) * Period;
  return fits(Moved, Width, IsSigned) ? Moved : Form::unknown();
}

Form Evaluator::exactly(NodeId Id, bool IsSigned) {
  return unwrap(formOf(Id), Nodes[Id].Width, IsSigned);
}

Form Evaluator::between(int64_t Lowest, int64_t Highest, int64_t Stride) {
  if (Lowest == -Unbounded || Highest == Unbounded)
    return Form::unknown();
  Stride = std::max<int64_t>(Stride, 1);
  return System.addVariable(-divideDown(-Lowest, Stride),
                            divideDown(Highest, Stride)) *
         Stride;
}

// Whether F is threadIdx.x, up to a factor and a constant.
bool Evaluator::isThreadIndex(const Form &F) const {
  return F.Terms.size() == 1 && !ThreadIndex[0].Terms.empty() &&
         F.Terms[0].Variable == ThreadIndex[0].Terms[0].Variable;
}

// The quotient is rounded down. The remainder is a variable of its own, which
// keeps the search short and loses nothing when the divisor divides the extent.
// Only a remainder of threadIdx.x, such as the lane, is tied to its dividend,
// since programs subtract the lane from the thread's index.
Form Evaluator::divide(const Form &Dividend, int64_t Divisor,
                       bool IsRemainder) {
  if (!Dividend.isKnown() || !Form(Divisor).isKnown() || Divisor <= 0)
    return Form::unknown();
  // Compilers divide by a constant as they multiply by its rounded reciprocal.
  // The division itself has tighter bounds.
  if (const int64_t Factor = divisorOf(Dividend);
      !IsRemainder && Factor > 1 && Factor < Divisor && Divisor % Factor != 0) {
    const Form Number = Dividend.dividedBy(Factor);
    const int64_t Meant = Divisor / Factor + 1,
                  Error = Meant * Factor - Divisor;
    if (System.isAtLeast(Number, 0) &&
        System.isAtMost(Number, (Divisor - 1) / Error))
      return divide(Number, Meant, false);
  }
  Form Whole = divideDown(Dividend.Constant, Divisor) * Divisor;
  for (const Form::Term &T : Dividend.Terms)
    if (T.Factor % Divisor == 0)
      Whole.Terms.push_back(T);
  const Form Part = Dividend - Whole;
  const int64_t Lowest = divideDown(System.lowest(Part), Divisor);
  const int64_t Highest = divideDown(System.highest(Part), Divisor);
  if (Lowest == Highest)
    return IsRemainder ? Part - Form(Lowest) * Divisor
                       : Whole.dividedBy(Divisor) + Lowest;

  auto Found = std::find_if(Divisions.begin(), Divisions.end(), [&](auto &D) {
    return D.Dividend == Part && D.Divisor == Divisor &&
           D.IsRemainder == IsRemainder;
  });
  if (Found == Divisions.end()) {
    const Form Result =
        IsRemainder
            ? between(0, Divisor - 1, std::gcd(divisorOf(Part), Divisor))
            : between(Lowest, Highest, 1);
    if (const Form Left = Part - Result * Divisor; !IsRemainder)
      System.define({Left, Form(Divisor - 1) - Left});
    else if (isThreadIndex(Part) && !Result.isConstant())
      System.define({Part - Result - Form(Lowest) * Divisor,
                     Form(Highest) * Divisor - (Part - Result)});
    Found = Divisions.insert(Found, {Part, Divisor, IsRemainder, Result});
  }
  return IsRemainder ? Found->Result : Whole.dividedBy(Divisor) + Found->Result;
}

Form Evaluator::evaluateDivision(const PlanNode &N, bool IsSigned,
                                 bool IsRemainder) {
  const Form Dividend = exactly(N.A, IsSigned);
  const Form Divisor = exactly(N.B, IsSigned);
  if (!Divisor.isConstant() || Divisor.Constant <= 0 || !Dividend.isKnown())
    return Form::unknown();
  const int64_t By = Divisor.Constant;
  if (System.isAtLeast(Dividend, 0))
    return divide(Dividend, By, IsRemainder);
  if (System.isAtMost(Dividend, 0))
    return divide(Dividend * -1, By, IsRemainder) * -1;
  if (IsRemainder)
    return between(1 - By, By - 1, 1);
  return between(-divideDown(-System.lowest(Dividend), By),
                 divideDown(System.highest(Dividend), By), 1);
}

Form Evaluator::evaluateShift(const PlanNode &N) {
  const Form Amount = exactly(N.B, /*IsSigned=*/false);
  if (!Amount.isConstant() || Amount.Constant >= N.Width)
    return Form::unknown();
  return divide(exactly(N.A, N.Op == NodeOp::SignedShiftRight),
                int64_t(1) << std::min<int64_t>(Amount.Constant, WidestExact),
                false);
}

Form Evaluator::evaluateBits(const PlanNode &N) {
  Form X = formOf(N.A), Y = formOf(N.B);
  if (X.isConstant() && Y.isConstant()) {
    if (N.Op == NodeOp::And)
      return X.Constant & Y.Constant;
    return N.Op == NodeOp::Or ? X.Constant | Y.Constant
                              : X.Constant ^ Y.Constant;
  }
  if (X.isConstant())
    std::swap(X, Y);
  if (N.Op == NodeOp::Xor && Y == Form(-1))
    return Y - X;
  if (N.Op == NodeOp::And && Y.isConstant()) {
    // The mask may be one run of bits.
    const int64_t Mask = Y.Constant, Low = Mask & -Mask;
    if (Mask != 0 && Mask + Low == 0)
      return divide(X, Low, false) * Low;
    if (isPowerOfTwo(Mask + Low) && X.isKnown())
      return divide(divide(X, Low, false), (Mask + Low) / Low, true) * Low;
    if (Mask >= 0)
      return between(0, Mask, Low);
  }
  X = unwrap(X, N.Width, /*IsSigned=*/false);
  Y = unwrap(Y, N.Width, /*IsSigned=*/false);
  const int64_t Left = System.highest(X), Right = System.highest(Y);
  if (N.Op == NodeOp::And)
    return between(0, std::min(Left, Right), 1);
  int64_t Bits = Left | Right;
  for (unsigned Shift = 1; Shift < 64; Shift *= 2)
    Bits |= Bits >> Shift;
  const int64_t Both = divisorOf(X) | divisorOf(Y);
  return Bits < 0 ? Form::unknown() : between(0, Bits, Both & -Both);
}

// Leading zeros become trailing ones, and the other way round.
Form Evaluator::evaluateReversal(const PlanNode &N) {
  const Form X = exactly(N.A, /*IsSigned=*/false);
  const int64_t Highest = System.highest(X);
  if (Highest <= 0 || Highest == Unbounded)
    return Highest == 0 ? 0 : Form::unknown();
  const int Leading = __builtin_clzll(Highest) - (64 - N.Width);
  const int Trailing = std::min<int>(__builtin_ctzll(divisorOf(X)), N.Width);
  return between(0, (int64_t(1) << (N.Width - Trailing)) - 1,
                 int64_t(1) << std::max(Leading, 0));
}

// With a Direction of -1, this gives the maximum.
Form Evaluator::evaluateMin(const PlanNode &N, bool IsSigned,
                            int64_t Direction) {
  const Form X = exactly(N.A, IsSigned) * Direction;
  const Form Y = exactly(N.B, IsSigned) * Direction;
  if (System.isAtMost(X - Y, 0))
    return X * Direction;
  if (System.isAtMost(Y - X, 0))
    return Y * Direction;
  const Form Least = between(std::min(System.lowest(X), System.lowest(Y)),
                             std::min(System.highest(X), System.highest(Y)),
                             std::gcd(divisorOf(X), divisorOf(Y)));
  if (!Least.Terms.empty())
    System.define({X - Least, Y - Least});
  return Least * Direction;
}

Form Evaluator::evaluateSelect(const PlanNode &N) {
  int64_t Lowest = Unbounded, Highest = -Unbounded, Stride = 0;
  for (const bool IsTrue : {true, false})
    if (!mayBe(N.A, !IsTrue))
      return formOf(IsTrue ? N.B : N.C);
  for (const bool IsTrue : {true, false}) {
    const Scope Branch(*this);
    assume(N.A, IsTrue);
    const Form Chosen = exactly(IsTrue ? N.B : N.C, /*IsSigned=*/true);
    Lowest = std::min(Lowest, System.lowest(Chosen));
    Highest = std::max(Highest, System.highest(Chosen));
    Stride = std::gcd(Stride, divisorOf(Chosen));
  }
  return between(Lowest, Highest, Stride);
}

Form Evaluator::evaluateIteration(const PlanNode &N) {
  const Form Step = exactly(N.C, /*IsSigned=*/true);
  if (!Step.isConstant() || Step.Constant == 0)
    return Form::unknown();
  const int64_t Direction = Step.Constant > 0 ? 1 : -1;
  const int64_t Stride = Step.Constant * Direction;
  if (N.Op == NodeOp::IterationUntil) {
    const Form Distance = unwrap((formOf(N.B) - formOf(N.A)) * Direction,
                                 Nodes[N.A].Width, /*IsSigned=*/false);
    if (!Distance.isKnown() || divisorOf(Distance) % Stride != 0)
      return Form::unknown();
    Form Count = between(0, divideDown(System.highest(Distance), Stride), 1);
    if (!Count.Terms.empty())
      System.define({Distance - Count * Stride});
    return Count;
  }
  if ((N.Op == NodeOp::IterationBelow) != (Direction > 0))
    return Form::unknown();

  // An iteration runs if the one before it passed the test. The first runs in
  // any case, which a guard before the loop usually makes up for.
  const Form First = exactly(N.A, N.Value & abi::ReadAsSigned);
  Form Room = (exactly(N.B, true) - First) * Direction + (Stride - 1);
  Room = Room - std::min<int64_t>(System.lowest(Room), 0);
  Form Count = between(0, divideDown(System.highest(Room), Stride), 1);
  if (!Count.Terms.empty())
    System.define({Room - Count * Stride});
  const Form Tested = First + Count * Step.Constant;
  for (const abi::Reading As : {abi::ReadAsSigned, abi::ReadAsUnsigned})
    if ((N.Value & As) &&
        !(unwrap(Tested, Nodes[N.A].Width, As == abi::ReadAsSigned) == Tested))
      return Form::unknown();
  return Tested.isKnown() ? Count : Tested;
}

// Applies the node's operation over the integers, with no wrapping. A Truncate
// ignores Y.
static Form compute(const PlanNode &N, const Form &X, const Form &Y) {
  switch (N.Op) {
  case NodeOp::Add:
    return X + Y;
  case NodeOp::Subtract:
    return X - Y;
  case NodeOp::Multiply:
    if (X.isConstant())
      return Y * X.Constant;
    return Y.isConstant() ? X * Y.Constant : Form::unknown();
  case NodeOp::ShiftLeft:
    return Y.isConstant() && uint64_t(Y.Constant) <
                                 std::min<unsigned>(N.Width, WidestExact)
               ? X * (int64_t(1) << Y.Constant)
               : Form::unknown();
  default:
    return X;
  }
}

bool Evaluator::keepsPromises(const PlanNode &N) {
  for (const bool IsSigned : {true, false})
    if ((N.Value & (IsSigned ? abi::NoSignedWrap : abi::NoUnsignedWrap)) &&
        !fits(compute(N, exactly(N.A, IsSigned), exactly(N.B, IsSigned)),
              N.Width, IsSigned))
      return false;
  return true;
}

Form Evaluator::evaluateModular(const PlanNode &N) {
  return N.Width >= WidestExact || keepsPromises(N)
             ? compute(N, formOf(N.A), formOf(N.B))
             : Form::unknown();
}

Form Evaluator::evaluate(const PlanNode &N) {
  switch (N.Op) {
  case NodeOp::Constant:
    return N.Value;
  case NodeOp::Parameter:
  case NodeOp::Pointer:
    return Launch.read(N);
  case NodeOp::ThreadIndex:
    return ThreadIndex[N.Value];
  case NodeOp::BlockIndex:
    return BlockIndex[N.Value];
  case NodeOp::BlockSize:
    return Launch.BlockSize[N.Value];
  case NodeOp::GridSize:
    return Launch.GridSize[N.Value];
  case NodeOp::DynamicSharedSize:
    return int64_t(Launch.DynamicSharedSize);
  case NodeOp::IterationBelow:
  case NodeOp::IterationAbove:
  case NodeOp::IterationUntil:
    return evaluateIteration(N);
  case NodeOp::SignExtend:
    return exactly(N.A, /*IsSigned=*/true);
  case NodeOp::ZeroExtend:
    if ((N.Value & abi::NoSignedWrap) &&
        !System.isAtLeast(exactly(N.A, /*IsSigned=*/true), 0))
      return Form::unknown();
    return exactly(N.A, /*IsSigned=*/false);
  case NodeOp::Truncate:
  case NodeOp::Add:
  case NodeOp::Subtract:
  case NodeOp::Multiply:
  case NodeOp::ShiftLeft:
    return evaluateModular(N);
  case NodeOp::ShiftRight:
  case NodeOp::SignedShiftRight:
    return evaluateShift(N);
  case NodeOp::Divide:
  case NodeOp::SignedDivide:
    return evaluateDivision(N, N.Op == NodeOp::SignedDivide, false);
  case NodeOp::Remainder:
  case NodeOp::SignedRemainder:
    return evaluateDivision(N, N.Op == NodeOp::SignedRemainder, true);
  case NodeOp::And:
  case NodeOp::Or:
  case NodeOp::Xor:
    return evaluateBits(N);
  case NodeOp::Min:
  case NodeOp::SignedMin:
    return evaluateMin(N, N.Op == NodeOp::SignedMin, 1);
  case NodeOp::Max:
  case NodeOp::SignedMax:
    return evaluateMin(N, N.Op == NodeOp::SignedMax, -1);
  case NodeOp::Select:
    return evaluateSelect(N);
  case NodeOp::ReverseBits:
    return evaluateReversal(N);
  default:
    return Form::unknown();
  }
}

Form Evaluator::evaluateCondition(NodeId Id) {
  if (!mayBe(Id, true))
    return 0;
  return mayBe(Id, false) ? System.addVariable(0, 1) : 1;
}

bool Evaluator::mayBe(NodeId Condition, bool IsTrue) {
  const Scope Trial(*this);
  return assume(Condition, IsTrue);
}

bool Evaluator::assumeEqual(const PlanNode &N, bool IsTrue) {
  const Form Gap = exactly(N.A, true) - exactly(N.B, true);
  if (IsTrue)
    return System.assume(Gap) && System.assume(Gap * -1);
  if (System.isAtLeast(Gap, 0))
    return System.assume(Gap - 1);
  return !System.isAtMost(Gap, 0) || System.assume(Form(-1) - Gap);
}

bool Evaluator::assumeLess(const PlanNode &N, bool IsTrue) {
  const bool IsSigned = N.Op == NodeOp::SignedLess;
  const NodeId Smaller = IsTrue ? N.A : N.B;
  const Form Large = exactly(IsTrue ? N.B : N.A, IsSigned);
  Form Small = exactly(Smaller, IsSigned);
  // The optimizer tests both ends of a signed range with one unsigned compare.
  const unsigned SignBit = std::min(Nodes[Smaller].Width - 1U, 59U);
  if (!IsSigned && !Small.isKnown() &&
      System.isAtMost(Large, (int64_t(1) << SignBit) - 1)) {
    Small = exactly(Smaller, /*IsSigned=*/true);
    if (!System.assume(Small))
      return false;
  }
  return System.assume(Large - Small - int64_t(IsTrue));
}

bool Evaluator::assumeEither(const PlanNode &N, bool IsTrue) {
  if (!mayBe(N.A, IsTrue))
    return assume(N.B, IsTrue);
  return mayBe(N.B, IsTrue) || assume(N.A, IsTrue);
}

bool Evaluator::assume(NodeId Condition, bool IsTrue) {
  const PlanNode &N = Nodes[Condition];
  if (!System.spend())
    return true;
  if (N.Op == NodeOp::Equal)
    return assumeEqual(N, IsTrue);
  if (N.Op == NodeOp::Less || N.Op == NodeOp::SignedLess)
    return assumeLess(N, IsTrue);
  if (N.Op == (IsTrue ? NodeOp::And : NodeOp::Or))
    return assume(N.A, IsTrue) && assume(N.B, IsTrue);
  if (N.Op == NodeOp::And || N.Op == NodeOp::Or)
    return assumeEither(N, IsTrue);
  if (N.Op == NodeOp::Xor && Nodes[N.B].Op == NodeOp::Constant)
    return assume(N.A, IsTrue != (Nodes[N.B].Value != 0));
  const Form Value = formOf(Condition);
  return !Value.isConstant() || (Value.Constant != 0) == IsTrue;
}
