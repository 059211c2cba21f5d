// Each row of the table against the real library, in each layout: operands of
// exactly the needed size are silent, and the library does need their last
// elements. With one element fewer, each call is reported and skipped.
// REQUIRES: gpu-device, math-libraries
// DEFINE: %{rows} = %source/runtime/host/calls
// RUN: %host-cxx -std=c++17 -fPIC -r -I%source -isystem %cuda-path/include \
// RUN:   %{rows}/Blas.cpp %{rows}/BlasOperands.cpp %{rows}/Call.cpp -o %t.rows.o
// RUN: %compile -fsanitize-recover=cuda-address -I%source %s -x none %t.rows.o \
// RUN:   -lcublas -lcublasLt -lcufft -lcurand -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t blas 2>&1 | FileCheck %s
// RUN: not %t lt 2>&1 | FileCheck %s
// RUN: not %t fft 2>&1 | FileCheck %s
// RUN: not %t numbers 2>&1 | FileCheck %s
// RUN: %if nccl %{ not %t nccl 2>&1 | FileCheck %s %}
// CHECK-DAG: ERROR: CudaSanitizer: api-out-of-bounds
// CHECK-DAG: {{^}}passed

#include "Inputs/ExactSizes.h"
#include "test/unit/host/BlasModel.h"

// The linter also runs where the toolkit has none of these.
#if __has_include(                                                             \
    <cublasLt.h>) && __has_include(<cufft.h>) && __has_include(<curand.h>)
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cufft.h>
#include <curand.h>
#include <dlfcn.h>

using cudasan::calls::Function;
using cudasan::test::BlasModel;
using Pointers = ExactSizes::Pointers;

static bool contains(const std::string &Text, const char *Part) {
  return Text.find(Part) != std::string::npos;
}

template <size_t... Numbers>
static int callWith(void *Address, std::vector<uint64_t> Words,
                    std::index_sequence<Numbers...>) {
  Words.resize(sizeof...(Numbers));
  return reinterpret_cast<int (*)(decltype(uint64_t(Numbers))...)>(Address)(
      Words[Numbers]...);
}

// Takes a digit from Layout for each parameter that chooses a layout.
static BlasModel::Arguments chooseArguments(const Function &Row, int &Layout) {
  static const std::string Scalars(64, 0x3f);
  static const float SingleRotation[] = {-1, 2, 3, 4, 5};
  static const double DoubleRotation[] = {-1, 2, 3, 4, 5};
  const BlasModel::Arguments Fixed = {
      {"m", 5},          {"n", 4},
      {"k", 2},          {"kl", 1},
      {"ku", 2},         {"algo", -1},
      {"batchCount", 2}, {"computeType", CUBLAS_COMPUTE_32F}};
  const auto Take = [&Layout](int Count) {
    return std::exchange(Layout, Layout / Count) % Count;
  };
  const bool IsComplex = Row.ReadSize == 0 && Row.Symbol[6] == 'C' &&
                         !contains(Row.Symbol, "Copy");
  BlasModel::Arguments Given;
  for (const std::string_view Each : Row.Parameters) {
    const std::string Name(Each);
    int64_t &Value = Given[Name];
    if (Fixed.count(Name))
      Value = Fixed.at(Name);
    else if (contains(Name, "trans"))
      Value =
          Take(2) * (contains(Row.Symbol, "her") ? CUBLAS_OP_C : CUBLAS_OP_T);
    else if (Name == "uplo" || Name == "diag" || Name == "side" ||
             Name == "mode")
      Value = Take(2);
    else if (contains(Name, "ype"))
      Value = IsComplex ? CUDA_C_32F : CUDA_R_32F;
    else if (contains(Name, "stride"))
      Value = 50;
    else if (contains(Name, "ld"))
      Value = 7;
    else if (contains(Name, "inc"))
      Value = Name == "incy" && Take(2) ? -3 : 2;
    else if (Name == "param")
      Value =
          Row.ReadSize == 8 ? int64_t(DoubleRotation) : int64_t(SingleRotation);
    else
      Value = int64_t(Scalars.data());
  }
  return Given;
}

static void checkBlas(ExactSizes &Sizes, const Function &Row,
                      BlasModel::Arguments Given, void *Address) {
  const BlasModel Model(Row, Given);
  const bool HasPointers =
      contains(Row.Symbol, "Batched") && !contains(Row.Symbol, "Strided");
  std::vector<ExactSizes::Extent> Operands;
  for (const auto &[Name, Elements] : Model.Touched) {
    size_t Size = Name == "y" ? Row.WrittenSize : Row.ReadSize;
    if (!Size)
      Size = Given[Name + "type"] == CUDA_C_32F ? 8 : 4;
    // A NaN is never the greatest or the least.
    Operands.push_back({*Elements.rbegin() + 1, HasPointers ? 8 : Size,
                        HasPointers, /*MayHideEnd=*/Row.Symbol[6] == 'I'});
  }
  std::string Label = Row.Symbol;
  for (const char *Name :
       {"trans", "transa", "transb", "uplo", "diag", "side", "mode", "incy"})
    if (Given.count(Name))
      Label += std::string(" ") + Name + "=" + std::to_string(Given[Name]);
  Given["result"] = int64_t(Sizes.spare());
  Sizes.check(Label, Operands, [&](const Pointers &At) {
    auto Next = At.begin();
    for (const auto &Each : Model.Touched)
      Given[Each.first] = int64_t(*Next++);
    std::vector<uint64_t> Words;
    Words.reserve(Row.Parameters.size());
    for (const std::string_view Name : Row.Parameters)
      Words.push_back(Given[std::string(Name)]);
    return callWith(Address, Words, std::make_index_sequence<24>());
  });
}

// A run in which no checked kernel ran would end with a warning.
__global__ void idle() {}

SCENARIO(blas) {
  idle<<<1, 1>>>();
  ExactSizes Sizes(Bug, CUBLAS_STATUS_INVALID_VALUE);
  cublasHandle_t Handle;
  EXPECT(!cublasCreate(&Handle));
  for (const Function &Row : cudasan::calls::cublas().Functions)
    for (int Layout = 0;; ++Layout) {
      int Left = Layout;
      BlasModel::Arguments Given = chooseArguments(Row, Left);
      void *Address = dlsym(RTLD_DEFAULT, Row.Symbol.c_str());
      if (Left || !Address)
        break;
      Given["handle"] = int64_t(Handle);
      checkBlas(Sizes, Row, Given, Address);
    }
}

SCENARIO(lt) {
  ExactSizes Sizes(Bug, CUBLAS_STATUS_INVALID_VALUE);
  cublasLtHandle_t Handle;
  EXPECT(!cublasLtCreate(&Handle));
  for (int Layout = 0; Layout < 16; ++Layout) {
    const int32_t TransposesA = Layout & 1, TransposesB = Layout >> 1 & 1,
                  ByRows = Layout >> 2 & 1, Count = 1 + (Layout >> 3);
    const int64_t Leading = 16, Offset = 256;
    cublasLtMatmulDesc_t Product;
    EXPECT(!cublasLtMatmulDescCreate(&Product, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    cublasLtMatmulDescSetAttribute(Product, CUBLASLT_MATMUL_DESC_TRANSA,
                                   &TransposesA, 4);
    cublasLtMatmulDescSetAttribute(Product, CUBLASLT_MATMUL_DESC_TRANSB,
                                   &TransposesB, 4);
    std::vector<cublasLtMatrixLayout_t> Of;
    std::vector<ExactSizes::Extent> Operands;
    const auto Add = [&](int Rows, int Columns, bool Transposes) {
      if (Transposes)
        std::swap(Rows, Columns);
      cublasLtMatrixLayout_t &New = Of.emplace_back();
      EXPECT(!cublasLtMatrixLayoutCreate(&New, CUDA_R_32F, Rows, Columns,
                                         Leading));
      cublasLtMatrixLayoutSetAttribute(New, CUBLASLT_MATRIX_LAYOUT_ORDER,
                                       &ByRows, 4);
      cublasLtMatrixLayoutSetAttribute(New, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
                                       &Count, 4);
      cublasLtMatrixLayoutSetAttribute(
          New, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &Offset, 8);
      const size_t One = ByRows ? (Rows - 1) * Leading + Columns
                                : (Columns - 1) * Leading + Rows;
      Operands.push_back({(Count - 1) * Offset + One, 4});
    };
    Add(12, 4, TransposesA);
    Add(4, 8, TransposesB);
    Add(12, 8, false);
    Add(12, 8, false);
    Sizes.check("layout " + std::to_string(Layout), Operands,
                [&](const Pointers &At) {
                  const float Two = 2;
                  return cublasLtMatmul(Handle, Product, &Two, At[0], Of[0],
                                        At[1], Of[1], &Two, At[2], Of[2], At[3],
                                        Of[3], nullptr, nullptr, 0, nullptr);
                });
  }
}

SCENARIO(fft) {
  ExactSizes Sizes(Bug, CUFFT_INVALID_VALUE);
  const struct {
    cufftType Type;
    const char *Name;
    size_t In, Out;
  } Kinds[] = {
      {CUFFT_R2C, "cufftExecR2C", 4, 8},  {CUFFT_C2R, "cufftExecC2R", 8, 4},
      {CUFFT_C2C, "cufftExecC2C", 8, 8},  {CUFFT_D2Z, "cufftExecD2Z", 8, 16},
      {CUFFT_Z2D, "cufftExecZ2D", 16, 8}, {CUFFT_Z2Z, "cufftExecZ2Z", 16, 16}};
  for (const auto &Kind : Kinds)
    for (int Shape = 0; Shape < 9; ++Shape) {
      int Lengths[] = {2, 3, 8}, Embedding[] = {2, 3, 10};
      long long WideLengths[] = {3, 8}, WideEmbedding[] = {3, 10};
      size_t Work = 0;
      cufftHandle Plan;
      EXPECT(!cufftCreate(&Plan));
      // Each plan comes with where its last row of 8 starts, in rows.
      const std::pair<std::function<int()>, size_t> Plans[] = {
          {[&] { return cufftPlan1d(&Plan, 8, Kind.Type, 2); }, 1},
          {[&] { return cufftPlan2d(&Plan, 3, 8, Kind.Type); }, 2},
          {[&] { return cufftPlan3d(&Plan, 2, 3, 8, Kind.Type); }, 5},
          {[&] { return cufftMakePlan1d(Plan, 8, Kind.Type, 2, &Work); }, 1},
          {[&] { return cufftMakePlan2d(Plan, 3, 8, Kind.Type, &Work); }, 2},
          {[&] { return cufftMakePlan3d(Plan, 2, 3, 8, Kind.Type, &Work); }, 5},
          {[&] {
             return cufftPlanMany(&Plan, 3, Lengths, Embedding, 1, 70,
                                  Embedding, 1, 70, Kind.Type, 2);
           },
           12},
          {[&] {
             return cufftMakePlanMany(Plan, 1, Lengths + 2, Embedding + 2, 1,
                                      20, Embedding + 2, 1, 20, Kind.Type, 3,
                                      &Work);
           },
           4},
          {[&] {
             return cufftMakePlanMany64(Plan, 2, WideLengths, WideEmbedding, 1,
                                        40, WideEmbedding, 1, 40, Kind.Type, 2,
                                        &Work);
           },
           6}};
      EXPECT(!Plans[Shape].first());
      const auto Side = [&](size_t Own, size_t Other) {
        const size_t Row = Own > Other ? 5 : 8;
        return ExactSizes::Extent{
            Plans[Shape].second * (Shape < 6 ? Row : 10) + Row, Own};
      };
      auto *Execute =
          reinterpret_cast<int (*)(cufftHandle, void *, void *, int)>(
              dlsym(RTLD_DEFAULT, Kind.Name));
      Sizes.check(Kind.Name + (" " + std::to_string(Shape)),
                  {Side(Kind.In, Kind.Out), Side(Kind.Out, Kind.In)},
                  [&](const Pointers &At) {
                    return Execute(Plan, At[0], At[1], CUFFT_FORWARD);
                  });
      EXPECT(!cufftDestroy(Plan));
    }
}

template <class T, class... Rest>
static void checkGenerator(ExactSizes &Sizes, const char *Name,
                           curandStatus_t (*Generate)(curandGenerator_t, T *,
                                                      size_t, Rest...)) {
  curandGenerator_t Generator;
  EXPECT(!curandCreateGenerator(&Generator,
                                std::is_same_v<T, unsigned long long>
                                    ? CURAND_RNG_QUASI_SOBOL64
                                    : CURAND_RNG_PSEUDO_PHILOX4_32_10));
  Sizes.check(Name, {{10, sizeof(T)}}, [&](const Pointers &At) {
    return Generate(Generator, reinterpret_cast<T *>(At[0]), 10, Rest(2)...);
  });
}

SCENARIO(numbers) {
  ExactSizes Sizes(Bug, CURAND_STATUS_OUT_OF_RANGE);
#define GENERATE(Name) checkGenerator(Sizes, #Name, Name)
  GENERATE(curandGenerate);
  GENERATE(curandGenerateLongLong);
  GENERATE(curandGenerateUniform);
  GENERATE(curandGenerateUniformDouble);
  GENERATE(curandGenerateNormal);
  GENERATE(curandGenerateNormalDouble);
  GENERATE(curandGenerateLogNormal);
  GENERATE(curandGenerateLogNormalDouble);
  GENERATE(curandGeneratePoisson);
}

// One rank exchanges with itself. The stand-ins' test has several.
SCENARIO(nccl) {
  void *Library = dlopen("libnccl.so.2", RTLD_NOW);
  if (!Library)
    return;
  // Its allocations get the library wrapped.
  ExactSizes Sizes(Bug, /*ncclInvalidArgument*/ 4);
  CUDA(cudaFree(zeros(1)));
  const auto Call = [Library](const char *Name, std::vector<uint64_t> Words) {
    return callWith(dlsym(Library, Name), std::move(Words),
                    std::make_index_sequence<8>());
  };
  uint64_t Comm = 0;
  EXPECT(!Call("ncclCommInitAll", {uint64_t(&Comm), 1, 0}));
  constexpr uint64_t Count = 6, Double = 8;
  // The number of parameters, an operation and a root, that follow the type.
  const std::pair<const char *, size_t> Collectives[] = {
      {"ncclAllReduce", 1},     {"ncclReduce", 2},    {"ncclBroadcast", 1},
      {"ncclReduceScatter", 1}, {"ncclAllGather", 0}, {"ncclAlltoAll", 0},
      {"ncclGather", 1},        {"ncclScatter", 1}};
  for (const auto &Each : Collectives)
    if (dlsym(Library, Each.first))
      Sizes.check(Each.first, {{Count, 8}, {Count, 8}},
                  [&](const Pointers &At) {
                    std::vector<uint64_t> Words = {
                        uint64_t(At[0]), uint64_t(At[1]), Count, Double};
                    Words.resize(Words.size() + Each.second);
                    Words.push_back(Comm);
                    return Call(Each.first, Words);
                  });
  Sizes.check("ncclBcast", {{Count, 8, false, /*MayHideEnd=*/true}},
              [&](const Pointers &At) {
                return Call("ncclBcast",
                            {uint64_t(At[0]), Count, Double, 0, Comm});
              });
  Sizes.check("ncclSend and ncclRecv", {{Count, 8}, {Count, 8}},
              [&](const Pointers &At) {
                Call("ncclGroupStart", {});
                const int Sent =
                    Call("ncclSend", {uint64_t(At[0]), Count, Double, 0, Comm});
                const int Received =
                    Call("ncclRecv", {uint64_t(At[1]), Count, Double, 0, Comm});
                // The one that was skipped must still be matched.
                if (Sent || Received)
                  Call(Sent ? "ncclSend" : "ncclRecv",
                       {uint64_t(Sizes.spare()), Count, Double, 0, Comm});
                return Call("ncclGroupEnd", {}) + Sent + Received;
              });
  EXPECT(!Call("ncclCommDestroy", {Comm}));
}
#endif
