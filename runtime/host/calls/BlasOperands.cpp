#include "runtime/host/calls/BlasOperands.h"

#include <algorithm>
#include <library_types.h>

using namespace cudasan;
using namespace cudasan::calls;
using abi::AccessType;

BlasOperands::BlasOperands(Call &C) : C(C) {
  constexpr int OnHost = 0;
  void *const Handle = C.pointer("handle");
  int Mode = 0;
  HasHostScalars =
      C.ask("cublasGetPointerMode_v2", Handle, &Mode) && Mode == OnHost;
  if (cudaStream_t Stream = nullptr;
      C.ask("cublasGetStream_v2", Handle, &Stream))
    C.Stream = Stream;
  for (const std::string_view Name : {"m", "n", "batchCount"})
    if (C.has(Name) && C.dimension(Name) <= 0)
      C.cancel();
  const int64_t Depth = C.has("k") ? C.dimension("k") : 1;
  if (Depth < 0)
    C.cancel();
  IsAlphaZero = C.has("alpha") && isZero("alpha").value_or(false);
  // With nothing to add, a result that is scaled by one is left alone.
  MayBeDense = Depth > 0 && !IsAlphaZero && !C.has("result");
  // A scalar on the device may be zero.
  UsesInputs = Depth > 0 && (!C.has("alpha") || isZero("alpha") == false);
  UsesResult = UsesInputs && (!C.has("beta") || isZero("beta") == false);
}

// The value of an enumeration that has Count of them.
int BlasOperands::choose(std::string_view Name, int Count) {
  const int Value = C.integer(Name);
  if (Value < 0 || Value >= Count)
    C.cancel();
  return Value;
}

BlasOperands::Shape BlasOperands::before(std::string_view Operation,
                                         Shape Used) {
  return choose(Operation, 3) ? Shape{Used.Columns, Used.Rows} : Used;
}

// For a cublasComputeType_t, or the cudaDataType that older callers pass.
static uint64_t scalarSizeOf(int Type) {
  for (const int Half : {int(CUDA_R_16F), 64, 65})
    if (Type == Half)
      return 2;
  for (const int Double : {int(CUDA_R_64F), int(CUDA_C_64F), 70, 71, 79})
    if (Type == Double)
      return 8;
  return 4;
}

std::optional<bool> BlasOperands::isZero(std::string_view Scalar) const {
  const void *Value = C.pointer(Scalar);
  if (!HasHostScalars || !Value)
    return std::nullopt;
  uint64_t Size = C.Row.ScalarSize;
  if (C.has("computeType"))
    Size = scalarSizeOf(C.integer("computeType"));
  else if (C.has("alphaType"))
    Size = std::clamp<uint64_t>(sizeOfDataType(C.integer("alphaType")), 1, 8);
  return calls::isZero(Value, Size);
}

void BlasOperands::add(Operand &New) {
  const bool IsRead = New.Type == AccessType::Read;
  if (IsRead && IsAlphaZero)
    return;
  const std::string_view Stride = C.find("stride", New.Name);
  if (C.has("batchCount") && Stride.empty()) {
    // The matrices' addresses are in device memory, where work that is still to
    // run may put them.
    const std::string_view Array = C.find(New.Name, "array");
    const int64_t Count = C.dimension("batchCount");
    if (New.Rows && New.Columns)
      C.addArray(Array.empty() ? New.Name : Array, AccessType::Read,
                 sizeof(void *), Count, {"batchCount", Count});
    return;
  }
  if (!Stride.empty()) {
    const auto Step = int64_t(C.word(Stride));
    // With a negative stride, the other matrices lie below the first.
    New.Batch = Step < 0 ? 1 : C.dimension("batchCount");
    New.BatchStride = Step;
    New.Reasons[2] = {Stride, Step};
    New.Reasons[3] = {"batchCount", C.dimension("batchCount")};
  }
  std::string_view Type = C.find(New.Name, "type");
  Type = Type.empty() ? C.find(New.Name, "Type") : Type;
  New.ElementSize = !Type.empty() ? sizeOfDataType(C.integer(Type))
                    : IsRead      ? C.Row.ReadSize
                                  : C.Row.WrittenSize;
  New.Address = C.word(New.Name);
  New.IsDense &= MayBeDense;
  New.IsUsed = IsRead ? UsesInputs : UsesResult;
  C.add(New);
}

void BlasOperands::vector(std::string_view Name, AccessType Type,
                          int64_t Length) {
  const std::string_view Increment = C.find("inc", Name);
  const int64_t Step = C.dimension(Increment);
  // Level 2 refuses this, and the rest touch one element at most.
  if (Step == 0)
    return C.cancel();
  // A negative increment walks the same elements from the last.
  Operand New = {
      Name, 0, Type, 0, 1, uint64_t(Length), Step < 0 ? -uint64_t(Step) : Step};
  New.IsDense = true;
  New.Reasons[1] = {Increment, Step};
  add(New);
}

void BlasOperands::addColumns(std::string_view Name, AccessType Type,
                              Shape Touched, int64_t LeastStride,
                              bool IsDense) {
  const char Letter = char(Name[0] - 'A' + 'a');
  const std::string_view Leading = C.find("ld", {&Letter, 1});
  const int64_t Stride = C.dimension(Leading);
  if (Stride < std::max<int64_t>(LeastStride, 1) || Touched.Rows < 0 ||
      Touched.Columns < 0)
    return C.cancel();
  Operand New = {Name,
                 0,
                 Type,
                 0,
                 uint64_t(Touched.Rows),
                 uint64_t(Touched.Columns),
                 uint64_t(Stride)};
  New.IsDense = IsDense;
  New.Reasons[1] = {Leading, Stride};
  add(New);
}

void BlasOperands::matrix(std::string_view Name, AccessType Type, Shape Size) {
  addColumns(Name, Type, Size, Size.Rows, /*IsDense=*/true);
}

void BlasOperands::triangle(std::string_view Name, AccessType Type,
                            int64_t Order) {
  Shape Touched = {Order, Order};
  const bool IsUpper = isUpper();
  if (hasUnitDiagonal())
    --(IsUpper ? Touched.Rows : Touched.Columns);
  addColumns(Name, Type, Touched, Order, /*IsDense=*/false);
}

void BlasOperands::packedTriangle(AccessType Type) {
  const int64_t Order = C.dimension("n");
  choose("uplo", 2);
  Operand New = {"AP", 0, Type, 0,
                 multiplyAdd(Order, Order, Order) / 2 - hasUnitDiagonal()};
  New.Reasons[1] = {"n", Order};
  // A matrix that is only a one has nothing stored.
  if (Order > 1 || !hasUnitDiagonal())
    add(New);
}

// The main diagonal is the last row of an upper band, and the first of a lower.
void BlasOperands::bandTriangle() {
  const int64_t Order = C.dimension("n"), Width = C.dimension("k");
  Shape Touched = {isUpper() ? Width + 1 : 1, Order};
  if (hasUnitDiagonal() && (Width == 0 || Order == 1))
    Touched = {0, 0};
  else if (hasUnitDiagonal())
    Touched = isUpper() ? Shape{Width, Order} : Shape{2, Order - 1};
  addColumns("A", AccessType::Read, Touched, Width + 1, /*IsDense=*/false);
}

// The element (I, J) is stored in row ku + I - J of column J.
void BlasOperands::band() {
  const int64_t Rows = C.dimension("m"), Below = C.dimension("kl"),
                Above = C.dimension("ku");
  if (Below < 0 || Above < 0)
    return C.cancel();
  const int64_t Columns = std::min(C.dimension("n"), Rows + Above);
  addColumns("A", AccessType::Read,
             {Above + std::min(Rows - Columns, Below) + 1, Columns},
             Below + Above + 1, /*IsDense=*/false);
}
