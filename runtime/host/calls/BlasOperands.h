// Makes the operands of a cuBLAS call. Its header names parameters by rule: the
// matrix A has lda, and may have Atype and strideA, or be Aarray. So one
// description serves a function's typed, batched and 64-bit forms.

#ifndef CUDASAN_HOST_CALLS_BLASOPERANDS_H
#define CUDASAN_HOST_CALLS_BLASOPERANDS_H

#include "runtime/host/calls/Call.h"

namespace cudasan::calls {

class BlasOperands {
public:
  struct Shape {
    int64_t Rows, Columns;
  };

  explicit BlasOperands(Call &C);

  int64_t operator[](std::string_view Name) const { return C.dimension(Name); }
  // The stored shape of a matrix that is Used once Operation is applied to it.
  Shape before(std::string_view Operation, Shape Used);
  bool isLeft(std::string_view Side) { return choose(Side, 2) == 0; }
  // Empty unless the scalar is on the host.
  std::optional<bool> isZero(std::string_view Scalar) const;

  // Each adds the operand of that name. One that is only read counts as a
  // factor of alpha, and so is left out if that is zero.
  void vector(std::string_view Name, abi::AccessType Type, int64_t Length);
  void matrix(std::string_view Name, abi::AccessType Type, Shape Size);
  // These three have the half that `uplo` gives, without the diagonal if `diag`
  // says that it is all ones. A band has `k` diagonals beside the main one.
  void triangle(std::string_view Name, abi::AccessType Type, int64_t Order);
  void packedTriangle(abi::AccessType Type);
  void bandTriangle();
  // The general band matrix A.
  void band();

  // The rest of the operands are read whatever alpha is.
  void ignoreAlpha() {
    IsAlphaZero = false;
    UsesInputs = true;
  }
  // The call computes with none of its operands, or not with its result's old
  // value.
  void onlyMove() { UsesInputs = UsesResult = false; }
  void overwriteResult() { UsesResult = false; }
  // The call may leave out elements, or wait for its stream.
  void touchLoosely() { MayBeDense = false; }

private:
  int choose(std::string_view Name, int Count);
  bool isUpper() { return choose("uplo", 2) == 1; }
  bool hasUnitDiagonal() { return C.has("diag") && choose("diag", 2) == 1; }
  void addColumns(std::string_view Name, abi::AccessType Type, Shape Touched,
                  int64_t LeastStride, bool IsDense);
  void add(Operand &New);

  Call &C;
  bool HasHostScalars = false, IsAlphaZero = false, MayBeDense = true;
  bool UsesInputs = false, UsesResult = false;
};

} // namespace cudasan::calls

#endif // CUDASAN_HOST_CALLS_BLASOPERANDS_H
