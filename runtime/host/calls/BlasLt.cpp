// The row of cuBLASLt, whose descriptors the library itself reads back.

#include "runtime/host/calls/Call.h"

#include <algorithm>

using namespace cudasan;
using namespace cudasan::calls;

constexpr char LayoutQuery[] = "cublasLtMatrixLayoutGetAttribute";
constexpr char ProductQuery[] = "cublasLtMatmulDescGetAttribute";

// As in <cublasLt.h>, which not every toolkit has.
namespace lt {
enum LayoutAttribute : int {
  Type,
  Order,
  Rows,
  Columns,
  Leading,
  BatchCount,
  BatchOffset,
  PlaneOffset,
  BatchMode
};
enum ProductAttribute : int { ScaleType = 1, PointerMode };
enum Orders : int { ColumnMajor, RowMajor };
} // namespace lt

// Zero if the library does not know the attribute.
template <class T>
static T readAttribute(const Call &C, const char *Query, void *Descriptor,
                       int Attribute) {
  T Value = 0;
  size_t Written = 0;
  return C.ask(Query, Descriptor, Attribute, &Value, sizeof Value, &Written)
             ? Value
             : 0;
}

static void addLayout(Call &C, std::string_view Name, abi::AccessType Type,
                      bool IsUsed) {
  void *const Layout = C.pointer(C.find(Name, "desc"));
  if (!Layout)
    return;
  const auto Narrow = [&](int Attribute) {
    return readAttribute<int32_t>(C, LayoutQuery, Layout, Attribute);
  };
  const auto Wide = [&](int Attribute) {
    return readAttribute<int64_t>(C, LayoutQuery, Layout, Attribute);
  };
  int64_t Rows = Wide(lt::Rows), Columns = Wide(lt::Columns);
  const int64_t Leading = Wide(lt::Leading), Count = Narrow(lt::BatchCount),
                Offset = Wide(lt::BatchOffset);
  const int Order = Narrow(lt::Order);
  if (Order == lt::RowMajor)
    std::swap(Rows, Columns);
  if (Rows <= 0 || Columns <= 0 || Count <= 0 || Leading < Rows)
    return C.cancel();
  // Tiles, planes and arrays of pointers are not followed.
  if (Order > lt::RowMajor || Wide(lt::PlaneOffset) || Narrow(lt::BatchMode))
    return;
  Operand New = {Name,
                 C.word(Name),
                 Type,
                 sizeOfDataType(Narrow(lt::Type)),
                 uint64_t(Rows),
                 uint64_t(Columns),
                 uint64_t(Leading),
                 Offset < 0 ? 1 : uint64_t(Count),
                 uint64_t(Offset)};
  New.IsDense = true;
  New.IsUsed = IsUsed;
  New.Reasons[0] = {"ld", Leading};
  if (Count > 1) {
    New.Reasons[1] = {"batch offset", Offset};
    New.Reasons[2] = {"batch count", Count};
  }
  C.add(New);
}

// Empty unless the scalar is on the host.
static std::optional<bool> isScaleZero(const Call &C, std::string_view Name) {
  void *const Product = C.pointer("computeDesc");
  const void *Value = C.pointer(Name);
  if (!Product || !Value ||
      readAttribute<int32_t>(C, ProductQuery, Product, lt::PointerMode))
    return std::nullopt;
  const uint64_t Size = sizeOfDataType(
      readAttribute<int32_t>(C, ProductQuery, Product, lt::ScaleType));
  return isZero(Value, std::clamp<uint64_t>(Size, 1, 8));
}

static void matmul(Call &C) {
  if (const std::optional<bool> IsZero = isScaleZero(C, "alpha");
      IsZero != true) {
    C.Stream = C.pointer<CUstream_st>("stream");
    addLayout(C, "A", abi::AccessType::Read, /*IsUsed=*/IsZero.has_value());
    addLayout(C, "B", abi::AccessType::Read, /*IsUsed=*/IsZero.has_value());
  }
  // With a beta of zero, C may be anything.
  if (!isScaleZero(C, "beta").value_or(true))
    addLayout(C, "C", abi::AccessType::Read, /*IsUsed=*/true);
  addLayout(C, "D", abi::AccessType::Write, /*IsUsed=*/false);
}

Library calls::cublasLt() {
  return {/*InvalidValue=*/7,
          {LayoutQuery, ProductQuery},
          {{"cublasLtMatmul",
            "lightHandle computeDesc alpha A Adesc B Bdesc beta C Cdesc D "
            "Ddesc algo workspace workspaceSizeInBytes stream",
            matmul}}};
}
