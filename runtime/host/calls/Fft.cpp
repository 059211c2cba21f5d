// The rows of cuFFT. A plan cannot be read back, so its extents are worked out
// when it is made.

#include "runtime/host/calls/Call.h"

#include <algorithm>
#include <map>
#include <mutex>

using namespace cudasan;
using namespace cudasan::calls;

namespace {
struct FftPlan {
  // A cufftType. Zero while the plan is not made, or is not followed.
  int Type = 0;
  Operand Input = {}, Output = {};
  cudaStream_t Stream = nullptr;
};

struct FftPlans {
  std::mutex Mutex;
  std::map<std::pair<const LoadedLibrary *, int>, FftPlan> ByHandle;
};

struct FftType {
  int Value;
  uint8_t InputSize, OutputSize;
};

// The layout of one side. With no Embedding, it is packed.
struct FftLayout {
  std::vector<int64_t> Embedding = {};
  int64_t Stride = 1, Distance = 0;
};
} // namespace

// R2C, C2R, C2C, D2Z, Z2D and Z2Z.
constexpr FftType FftTypes[] = {{0x2a, 4, 8},  {0x2c, 8, 4},  {0x29, 8, 8},
                                {0x6a, 8, 16}, {0x6c, 16, 8}, {0x69, 16, 16}};

static FftPlans &fftPlans() {
  static auto *const All = new FftPlans;
  return *All;
}

// Hold the lock.
static FftPlan *findPlan(const Call &C) {
  const auto Found = fftPlans().ByHandle.find({&C.In, C.integer("plan")});
  return Found == fftPlans().ByHandle.end() ? nullptr : &Found->second;
}

// An array that is transformed in place pads its reals. The complex side then
// covers the padding.
static Operand describeSide(std::vector<int64_t> Sizes, const FftLayout &Layout,
                            int64_t Batch, uint64_t ElementSize, bool IsHalf) {
  if (IsHalf)
    Sizes.back() = Sizes.back() / 2 + 1;
  const bool IsPacked = Layout.Embedding.empty();
  uint64_t Last = 0;
  for (size_t I = 0; I < Sizes.size(); ++I)
    Last = multiplyAdd(Last, (IsPacked ? Sizes : Layout.Embedding)[I],
                       Sizes[I] - 1);
  Operand Side;
  Side.ElementSize = ElementSize;
  Side.Rows = multiplyAdd(Last, Layout.Stride, 1);
  Side.Batch = Batch;
  Side.BatchStride = IsPacked ? Side.Rows : Layout.Distance;
  Side.Reasons[0] = {"batch", Batch};
  if (!IsPacked) {
    Side.Reasons[1] = {"stride", Layout.Stride};
    Side.Reasons[2] = {"dist", Layout.Distance};
  }
  return Side;
}

static std::vector<int64_t> readSizes(const Call &C, std::string_view Name) {
  const int Rank = C.integer("rank");
  if (!C.word(Name))
    return {};
  if (C.Row.IsWide)
    return {C.pointer<int64_t>(Name), C.pointer<int64_t>(Name) + Rank};
  return {C.pointer<int>(Name), C.pointer<int>(Name) + Rank};
}

static FftPlan describePlan(const Call &C) {
  std::vector<int64_t> Sizes;
  FftLayout Input, Output;
  for (const std::string_view Name : {"nx", "ny", "nz"})
    if (C.has(Name))
      Sizes.push_back(C.integer(Name));
  if (C.has("rank"))
    Sizes = readSizes(C, "n");
  if (C.has("rank") && (C.word("inembed") || C.word("onembed"))) {
    Input = {readSizes(C, "inembed"), C.dimension("istride"),
             C.dimension("idist")};
    Output = {readSizes(C, "onembed"), C.dimension("ostride"),
              C.dimension("odist")};
    if (Input.Embedding.empty() || Output.Embedding.empty() ||
        std::min(
            {Input.Stride, Input.Distance, Output.Stride, Output.Distance}) < 0)
      return {};
  }
  const int64_t Batch = C.has("batch") ? C.dimension("batch") : 1;
  for (const FftType &T : FftTypes)
    if (T.Value == C.integer("type") && !Sizes.empty())
      return {T.Value,
              describeSide(Sizes, Input, Batch, T.InputSize,
                           T.InputSize > T.OutputSize),
              describeSide(Sizes, Output, Batch, T.OutputSize,
                           T.OutputSize > T.InputSize)};
  return {};
}

static void createPlan(Call &C) {
  const FftPlan New = describePlan(C);
  const std::lock_guard Lock(fftPlans().Mutex);
  fftPlans().ByHandle[{&C.In, *C.pointer<int>("plan")}] = New;
}

static void createHandle(Call &C) {
  const std::lock_guard Lock(fftPlans().Mutex);
  fftPlans().ByHandle[{&C.In, *C.pointer<int>("handle")}] = {};
}

// A handle from before the library was wrapped may have callbacks.
static void makePlan(Call &C) {
  FftPlan New = describePlan(C);
  const std::lock_guard Lock(fftPlans().Mutex);
  if (FftPlan *Plan = findPlan(C)) {
    New.Stream = Plan->Stream;
    *Plan = New;
  }
}

static void setPlanStream(Call &C) {
  const std::lock_guard Lock(fftPlans().Mutex);
  if (FftPlan *Plan = findPlan(C))
    Plan->Stream = C.pointer<CUstream_st>("stream");
}

// This comes before the call, after which another thread may get the handle.
static void forgetPlan(Call &C) {
  const std::lock_guard Lock(fftPlans().Mutex);
  fftPlans().ByHandle.erase({&C.In, C.integer(C.Row.Parameters[0])});
}

template <size_t TypeNumber> static void execute(Call &C) {
  const std::lock_guard Lock(fftPlans().Mutex);
  const FftPlan *Plan = findPlan(C);
  if (!Plan || Plan->Type != FftTypes[TypeNumber].Value)
    return;
  C.Stream = Plan->Stream;
  const auto Add = [&C](Operand Side, const char *Name, abi::AccessType Type) {
    Side.Name = Name;
    Side.Address = C.word(Name);
    Side.Type = Type;
    Side.IsUsed = Type == abi::AccessType::Read;
    C.add(Side);
  };
  Add(Plan->Input, "idata", abi::AccessType::Read);
  Add(Plan->Output, "odata", abi::AccessType::Write);
}

Library calls::cufft() {
  const char *MakeMany = "plan rank n inembed istride idist onembed ostride "
                         "odist type batch workSize";
  Library All = {
      /*InvalidValue=*/4,
      {},
      {{"cufftCreate", "handle", nullptr, createHandle},
       {"cufftPlan1d", "plan nx type batch", nullptr, createPlan},
       {"cufftPlan2d", "plan nx ny type", nullptr, createPlan},
       {"cufftPlan3d", "plan nx ny nz type", nullptr, createPlan},
       {"cufftPlanMany",
        "plan rank n inembed istride idist onembed ostride odist type batch",
        nullptr, createPlan},
       {"cufftMakePlan1d", "plan nx type batch workSize", nullptr, makePlan},
       {"cufftMakePlan2d", "plan nx ny type workSize", nullptr, makePlan},
       {"cufftMakePlan3d", "plan nx ny nz type workSize", nullptr, makePlan},
       {"cufftMakePlanMany", MakeMany, nullptr, makePlan},
       {"cufftSetStream", "plan stream", nullptr, setPlanStream},
       {"cufftDestroy", "plan", forgetPlan},
       // A callback may access any elements, and each GPU has only some.
       {"cufftXtSetCallback", "plan callback_routine cbType caller_info",
        forgetPlan},
       {"cufftXtSetJITCallback",
        "plan lto_callback_symbol_name lto_callback_fatbin "
        "lto_callback_fatbin_size type caller_info",
        forgetPlan},
       {"cufftXtSetGPUs", "handle nGPUs whichGPUs", forgetPlan},
       {"cufftExecR2C", "plan idata odata", execute<0>},
       {"cufftExecC2R", "plan idata odata", execute<1>},
       {"cufftExecC2C", "plan idata odata direction", execute<2>},
       {"cufftExecD2Z", "plan idata odata", execute<3>},
       {"cufftExecZ2D", "plan idata odata", execute<4>},
       {"cufftExecZ2Z", "plan idata odata direction", execute<5>}}};
  All.Functions.emplace_back("cufftMakePlanMany64", MakeMany, nullptr, makePlan)
      .IsWide = true;
  return All;
}
