// The elements that the definition of a cuBLAS function touches, one by one. It
// takes only the function's name from the table.

#ifndef CUDASAN_TEST_UNIT_HOST_BLASMODEL_H
#define CUDASAN_TEST_UNIT_HOST_BLASMODEL_H

#include "runtime/host/calls/Libraries.h"

#include <algorithm>
#include <map>
#include <set>

namespace cudasan::test {

class BlasModel {
public:
  // Both go by a parameter's name. Arguments has all of them.
  using Arguments = std::map<std::string, int64_t>;
  using Elements = std::set<uint64_t>;

  BlasModel(const calls::Function &Row, Arguments Given)
      : Row(Row), Given(std::move(Given)) {
    if (!has("batchCount") || at("batchCount") > 0)
      run();
  }

  std::map<std::string, Elements> Touched;

private:
  bool has(const std::string &Name) const { return Given.count(Name); }
  int64_t at(const std::string &Name) const { return Given.at(Name); }
  bool is(std::initializer_list<const char *> Stems) const {
    return std::any_of(Stems.begin(), Stems.end(), [&](const char *Stem) {
      return Row.Symbol.find(Stem) != std::string::npos;
    });
  }

  void touch(const std::string &Name, int64_t Index) {
    const std::string Stride = "stride" + Name;
    for (int64_t I = 0; I < (has("batchCount") ? at("batchCount") : 1); ++I)
      if (has(Stride))
        Touched[Name].insert(Index + I * at(Stride));
      else if (has("batchCount"))
        Touched[has(Name) ? Name : Name + "array"].insert(I);
      else
        Touched[Name].insert(Index);
  }

  void vector(const std::string &Name, int64_t Length) {
    const int64_t Step = at("inc" + Name);
    for (int64_t I = 0; I < Length; ++I)
      touch(Name, (Step > 0 ? I : I + 1 - Length) * Step);
  }

  void element(const std::string &Name, int64_t I, int64_t J,
               const char *Operation = nullptr) {
    if (Operation && at(Operation))
      std::swap(I, J);
    touch(Name, I + J * at("ld" + std::string(1, char(std::tolower(Name[0])))));
  }

  // Of a symmetric or triangular matrix.
  void half(const std::string &Name, int64_t Order, bool IsBand = false) {
    const bool IsUpper = at("uplo");
    forEach(Order, Order, [&](int64_t I, int64_t J) {
      if ((IsUpper ? I > J : I < J) || (I == J && has("diag") && at("diag")) ||
          (IsBand && std::abs(I - J) > at("k")))
        return;
      if (has("AP"))
        touch("AP", I + (IsUpper ? J * (J + 1) : J * (2 * Order - J - 1)) / 2);
      else
        element(Name, IsBand ? I - J + (IsUpper ? at("k") : 0) : I, J);
    });
  }

  template <class Visitor>
  static void forEach(int64_t Rows, int64_t Columns, Visitor Visit) {
    for (int64_t I = 0; I < Rows; ++I)
      for (int64_t J = 0; J < Columns; ++J)
        Visit(I, J);
  }

  void runLevel3(int64_t M, int64_t N) {
    forEach(M, N, [&](int64_t I, int64_t J) {
      for (int64_t L = 0; has("k") && L < at("k"); ++L) {
        element("A", I, L, is({"emm"}) ? "transa" : "trans");
        if (is({"emm"}))
          element("B", L, J, "transb");
        else if (has("B"))
          element("B", J, L, "trans");
      }
      if (is({"geam", "dgmm"}))
        element("A", I, J, has("transa") ? "transa" : nullptr);
      if (is({"geam"}) || has("side"))
        element("B", I, J, has("transb") ? "transb" : nullptr);
      if (has("ldc") && has("m"))
        element("C", I, J);
    });
    if (!has("m"))
      half("C", N);
    if (has("side"))
      half("A", at("side") ? N : M);
    if (has("mode"))
      vector("x", at("mode") ? N : M);
  }

  void run() {
    const int64_t N = at("n"), M = has("m") ? at("m") : N;
    if (M == 0 || N == 0)
      return;
    if (has("ldb") || has("ldc"))
      return runLevel3(M, N);
    if (!has("incy") && !has("uplo") && at("incx") < 0)
      return;
    const bool IsProduct = is({"gemv", "gbmv"});
    const bool Swaps = IsProduct && !at("trans");
    vector("x", Swaps ? N : M);
    if (has("incy"))
      vector("y", Swaps ? M : N);
    if (has("uplo"))
      half("A", N, has("k"));
    else if (has("lda"))
      forEach(M, N, [&](int64_t I, int64_t J) {
        if (!has("kl"))
          element("A", I, J);
        else if (I - J <= at("kl") && J - I <= at("ku"))
          element("A", at("ku") + I - J, J);
      });
  }

  const calls::Function &Row;
  const Arguments Given;
};

} // namespace cudasan::test

#endif // CUDASAN_TEST_UNIT_HOST_BLASMODEL_H
