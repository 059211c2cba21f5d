// The rows of cuBLAS. An operand that is both read and written counts as
// written.

#include "runtime/host/calls/BlasOperands.h"

#include <iterator>
#include <sstream>

using namespace cudasan;
using namespace cudasan::calls;

constexpr abi::AccessType In = abi::AccessType::Read,
                          Out = abi::AccessType::Write;

// Level 1.

template <abi::AccessType X> static void oneVector(Call &C) {
  BlasOperands B(C);
  if (B["incx"] > 0)
    B.vector("x", X, B["n"]);
}

template <abi::AccessType X, abi::AccessType Y>
static void twoVectors(Call &C) {
  BlasOperands B(C);
  // A rotation may be the identity.
  if (C.has("param") || C.has("c"))
    B.touchLoosely();
  if (!C.has("alpha") && !C.has("result") && !C.has("c"))
    B.onlyMove();
  B.vector("x", X, B["n"]);
  B.vector("y", Y, B["n"]);
}

// Level 2.

static void gemv(Call &C) {
  BlasOperands B(C);
  const BlasOperands::Shape Used = B.before("trans", {B["m"], B["n"]});
  if (C.has("kl")) {
    // Part of each vector may lie beside the band.
    B.touchLoosely();
    B.band();
  } else {
    B.matrix("A", In, {B["m"], B["n"]});
  }
  B.vector("x", In, Used.Columns);
  B.vector("y", Out, Used.Rows);
}

static void addTriangle(Call &C, BlasOperands &B, abi::AccessType Type) {
  if (C.has("AP"))
    B.packedTriangle(Type);
  else if (C.has("k"))
    B.bandTriangle();
  else
    B.triangle("A", Type, B["n"]);
}

static void symv(Call &C) {
  BlasOperands B(C);
  addTriangle(C, B, In);
  B.vector("x", In, B["n"]);
  B.vector("y", Out, B["n"]);
}

static void trmv(Call &C) {
  BlasOperands B(C);
  // A diagonal of ones leaves an element as it is.
  B.touchLoosely();
  addTriangle(C, B, In);
  B.vector("x", Out, B["n"]);
}

static void ger(Call &C) {
  BlasOperands B(C);
  B.vector("x", In, B["m"]);
  B.vector("y", In, B["n"]);
  B.matrix("A", Out, {B["m"], B["n"]});
}

static void syr(Call &C) {
  BlasOperands B(C);
  B.vector("x", In, B["n"]);
  if (C.has("y"))
    B.vector("y", In, B["n"]);
  addTriangle(C, B, Out);
}

// Level 3.

static void gemm(Call &C) {
  BlasOperands B(C);
  const int64_t M = B["m"], N = B["n"], K = B["k"];
  B.matrix("A", In, B.before("transa", {M, K}));
  B.matrix("B", In, B.before("transb", {K, N}));
  B.matrix("C", Out, {M, N});
}

static void syrk(Call &C) {
  BlasOperands B(C);
  const BlasOperands::Shape Factor = B.before("trans", {B["n"], B["k"]});
  B.matrix("A", In, Factor);
  if (C.has("B"))
    B.matrix("B", In, Factor);
  B.triangle("C", Out, B["n"]);
}

// Also trmm, and trsm, which has its result in B.
static void symm(Call &C) {
  BlasOperands B(C);
  const BlasOperands::Shape Size = {B["m"], B["n"]};
  if (C.has("diag"))
    B.touchLoosely();
  if (C.has("diag") && C.has("C"))
    B.overwriteResult();
  B.triangle("A", In, B.isLeft("side") ? Size.Rows : Size.Columns);
  B.matrix("B", C.has("C") ? In : Out, Size);
  if (C.has("C"))
    B.matrix("C", Out, Size);
}

// A term that is scaled by zero need not be valid, so the scalar must be known.
static void geam(Call &C) {
  BlasOperands B(C);
  const BlasOperands::Shape Size = {B["m"], B["n"]};
  B.ignoreAlpha();
  B.overwriteResult();
  if (!B.isZero("alpha").value_or(true))
    B.matrix("A", In, B.before("transa", Size));
  if (!B.isZero("beta").value_or(true))
    B.matrix("B", In, B.before("transb", Size));
  B.matrix("C", Out, Size);
}

static void dgmm(Call &C) {
  BlasOperands B(C);
  const BlasOperands::Shape Size = {B["m"], B["n"]};
  B.overwriteResult();
  B.matrix("A", In, Size);
  // With no increment, it scales by one number.
  if (B["incx"] != 0)
    B.vector("x", In, B.isLeft("mode") ? Size.Rows : Size.Columns);
  B.matrix("C", Out, Size);
}

namespace {
// The functions that differ only in the letters that give their types.
struct BlasFamily {
  // A dash stands for no letters.
  const char *Prefixes;
  const char *Stems;
  const char *Parameters;
  Function::Step Describe;
};

struct BlasTypes {
  std::string_view Prefix;
  uint8_t ReadSize, WrittenSize, ScalarSize;
};
} // namespace

constexpr BlasTypes TypesByPrefix[] = {
    {"-", 0, 0, 4},   {"H", 2, 2, 2},    {"S", 4, 4, 4},   {"D", 8, 8, 8},
    {"C", 8, 8, 4},   {"Z", 16, 16, 8},  {"Is", 4, 4, 4},  {"Id", 8, 8, 8},
    {"Ic", 8, 8, 4},  {"Iz", 16, 16, 8}, {"Sc", 8, 8, 4},  {"Dz", 16, 16, 8},
    {"Cs", 8, 8, 4},  {"Zd", 16, 16, 8}, {"HSH", 2, 2, 4}, {"HSS", 2, 4, 4},
    {"TST", 2, 2, 4}, {"TSS", 2, 4, 4}};

#define ALL "S D C Z"

// clang-format off
constexpr BlasFamily BlasFamilies[] = {
  {"Is Id Ic Iz", "amax_v2 amin_v2", "handle n x incx result", oneVector<In>},
  {"-", "IamaxEx IaminEx", "handle n x xType incx result", oneVector<In>},
  {"S D Sc Dz", "asum_v2 nrm2_v2", "handle n x incx result", oneVector<In>},
  {"-", "AsumEx Nrm2Ex", "handle n x xType incx result resultType executionType", oneVector<In>},
  {ALL " Cs Zd", "scal_v2", "handle n alpha x incx", oneVector<Out>},
  {"-", "ScalEx", "handle n alpha alphaType x xType incx executionType", oneVector<Out>},
  {"S D", "dot_v2", "handle n x incx y incy result", twoVectors<In, In>},
  {"C Z", "dotu_v2 dotc_v2", "handle n x incx y incy result", twoVectors<In, In>},
  {"-", "DotEx DotcEx", "handle n x xType incx y yType incy result resultType executionType", twoVectors<In, In>},
  {ALL, "axpy_v2", "handle n alpha x incx y incy", twoVectors<In, Out>},
  {"-", "AxpyEx", "handle n alpha alphaType x xType incx y yType incy executionType", twoVectors<In, Out>},
  {ALL, "copy_v2", "handle n x incx y incy", twoVectors<In, Out>},
  {"-", "CopyEx", "handle n x xType incx y yType incy", twoVectors<In, Out>},
  {ALL, "swap_v2", "handle n x incx y incy", twoVectors<Out, Out>},
  {"-", "SwapEx", "handle n x xType incx y yType incy", twoVectors<Out, Out>},
  {ALL " Cs Zd", "rot_v2", "handle n x incx y incy c s", twoVectors<Out, Out>},
  {"-", "RotEx", "handle n x xType incx y yType incy c s csType executionType", twoVectors<Out, Out>},
  {"S D", "rotm_v2", "handle n x incx y incy param", twoVectors<Out, Out>},
  {"-", "RotmEx", "handle n x xType incx y yType incy param paramType executionType", twoVectors<Out, Out>},

  {ALL, "gemv_v2", "handle trans m n alpha A lda x incx beta y incy", gemv},
  {ALL " HSH HSS TST TSS", "gemvBatched", "handle trans m n alpha Aarray lda xarray incx beta yarray incy batchCount", gemv},
  {ALL " HSH HSS TST TSS", "gemvStridedBatched", "handle trans m n alpha A lda strideA x incx stridex beta y incy stridey batchCount", gemv},
  {ALL, "gbmv_v2", "handle trans m n kl ku alpha A lda x incx beta y incy", gemv},
  {ALL, "symv_v2", "handle uplo n alpha A lda x incx beta y incy", symv},
  {"C Z", "hemv_v2", "handle uplo n alpha A lda x incx beta y incy", symv},
  {"S D", "sbmv_v2", "handle uplo n k alpha A lda x incx beta y incy", symv},
  {"C Z", "hbmv_v2", "handle uplo n k alpha A lda x incx beta y incy", symv},
  {"S D", "spmv_v2", "handle uplo n alpha AP x incx beta y incy", symv},
  {"C Z", "hpmv_v2", "handle uplo n alpha AP x incx beta y incy", symv},
  {ALL, "trmv_v2 trsv_v2", "handle uplo trans diag n A lda x incx", trmv},
  {ALL, "tbmv_v2 tbsv_v2", "handle uplo trans diag n k A lda x incx", trmv},
  {ALL, "tpmv_v2 tpsv_v2", "handle uplo trans diag n AP x incx", trmv},
  {"S D", "ger_v2", "handle m n alpha x incx y incy A lda", ger},
  {"C Z", "geru_v2 gerc_v2", "handle m n alpha x incx y incy A lda", ger},
  {ALL, "syr_v2", "handle uplo n alpha x incx A lda", syr},
  {"C Z", "her_v2", "handle uplo n alpha x incx A lda", syr},
  {ALL, "syr2_v2", "handle uplo n alpha x incx y incy A lda", syr},
  {"C Z", "her2_v2", "handle uplo n alpha x incx y incy A lda", syr},
  {"S D", "spr_v2", "handle uplo n alpha x incx AP", syr},
  {"C Z", "hpr_v2", "handle uplo n alpha x incx AP", syr},
  {"S D", "spr2_v2", "handle uplo n alpha x incx y incy AP", syr},
  {"C Z", "hpr2_v2", "handle uplo n alpha x incx y incy AP", syr},

  {ALL, "gemm_v2", "handle transa transb m n k alpha A lda B ldb beta C ldc", gemm},
  {"H", "gemm", "handle transa transb m n k alpha A lda B ldb beta C ldc", gemm},
  {"C Z", "gemm3m", "handle transa transb m n k alpha A lda B ldb beta C ldc", gemm},
  {"-", "SgemmEx CgemmEx Cgemm3mEx", "handle transa transb m n k alpha A Atype lda B Btype ldb beta C Ctype ldc", gemm},
  {"-", "GemmEx", "handle transa transb m n k alpha A Atype lda B Btype ldb beta C Ctype ldc computeType algo", gemm},
  {ALL " H", "gemmBatched", "handle transa transb m n k alpha Aarray lda Barray ldb beta Carray ldc batchCount", gemm},
  {"C", "gemm3mBatched", "handle transa transb m n k alpha Aarray lda Barray ldb beta Carray ldc batchCount", gemm},
  {"-", "GemmBatchedEx", "handle transa transb m n k alpha Aarray Atype lda Barray Btype ldb beta Carray Ctype ldc batchCount computeType algo", gemm},
  {ALL " H", "gemmStridedBatched", "handle transa transb m n k alpha A lda strideA B ldb strideB beta C ldc strideC batchCount", gemm},
  {"C", "gemm3mStridedBatched", "handle transa transb m n k alpha A lda strideA B ldb strideB beta C ldc strideC batchCount", gemm},
  {"-", "GemmStridedBatchedEx", "handle transa transb m n k alpha A Atype lda strideA B Btype ldb strideB beta C Ctype ldc strideC batchCount computeType algo", gemm},
  {ALL, "syrk_v2", "handle uplo trans n k alpha A lda beta C ldc", syrk},
  {"C Z", "herk_v2", "handle uplo trans n k alpha A lda beta C ldc", syrk},
  {"-", "CsyrkEx Csyrk3mEx CherkEx Cherk3mEx", "handle uplo trans n k alpha A Atype lda beta C Ctype ldc", syrk},
  {ALL, "syr2k_v2 syrkx", "handle uplo trans n k alpha A lda B ldb beta C ldc", syrk},
  {"C Z", "her2k_v2 herkx", "handle uplo trans n k alpha A lda B ldb beta C ldc", syrk},
  {ALL, "symm_v2", "handle side uplo m n alpha A lda B ldb beta C ldc", symm},
  {"C Z", "hemm_v2", "handle side uplo m n alpha A lda B ldb beta C ldc", symm},
  {ALL, "trmm_v2", "handle side uplo trans diag m n alpha A lda B ldb C ldc", symm},
  {ALL, "trsm_v2", "handle side uplo trans diag m n alpha A lda B ldb", symm},
  {ALL, "trsmBatched", "handle side uplo trans diag m n alpha A lda B ldb batchCount", symm},
  {ALL, "geam", "handle transa transb m n alpha A lda beta B ldb C ldc", geam},
  {ALL, "dgmm", "handle mode m n A lda x incx C ldc", dgmm},
};
// clang-format on

#undef ALL

static std::vector<std::string> splitWords(const char *Text) {
  std::istringstream Words(Text);
  return {std::istream_iterator<std::string>(Words), {}};
}

static void addFunctions(const BlasFamily &Family, const BlasTypes &Types,
                         std::vector<Function> &Into) {
  const std::string Head =
      "cublas" + std::string(Types.Prefix == "-" ? "" : Types.Prefix);
  for (const std::string &Stem : splitWords(Family.Stems))
    for (const bool IsWide : {false, true}) {
      Function &New = Into.emplace_back(Head + Stem + (IsWide ? "_64" : ""),
                                        Family.Parameters, Family.Describe);
      New.ReadSize = Types.ReadSize;
      New.WrittenSize = Types.WrittenSize;
      New.ScalarSize = Types.ScalarSize;
      New.IsWide = IsWide;
    }
}

Library calls::cublas() {
  Library All = {/*InvalidValue=*/7,
                 {"cublasGetPointerMode_v2", "cublasGetStream_v2"},
                 {}};
  for (const BlasFamily &Family : BlasFamilies)
    for (const std::string &Prefix : splitWords(Family.Prefixes))
      for (const BlasTypes &Types : TypesByPrefix)
        if (Types.Prefix == Prefix)
          addFunctions(Family, Types, All.Functions);
  return All;
}
