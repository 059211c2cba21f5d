// Which bug, and which object, a record from the device stands for.

#include "runtime/host/diagnosis/Diagnosis.h"

#include "gtest/gtest.h"

#include <cstring>

namespace cudasan::test {

using abi::Fault;
using abi::ObjectKind;

constexpr uint64_t Size = 400, Footprint = 1024;
constexpr uint64_t First = 0x7f0000000000, Second = First + Footprint,
                   Freed = Second + Footprint, Unknown = Freed + Footprint;
constexpr CallRecord Free = {"cudaFree", nullptr};

static StackTrace place(size_t Number) {
  static const CapturedStack InProgram = {{}, {0, "program", true}};
  static const CapturedStack Traces[] = {
      InProgram, InProgram, InProgram, {{}, {0, "libprebuilt.so"}}};
  return &Traces[Number];
}

namespace {
struct Diagnosis : testing::Test {
  Diagnosis() {
    for (const uint64_t Begin : {First, Second, Freed})
      allocate(Begin, Size, place(0));
    Allocations.quarantine(Freed, Free);
  }

  void allocate(uint64_t Begin, uint64_t Bytes, StackTrace Where,
                MemoryKind Kind = MemoryKind::Device) {
    Allocations.add(
        {Begin, Bytes, Footprint, Kind, 1, {"cudaMalloc", Where}, {}});
  }
  void setText(std::initializer_list<const char *> Strings) {
    char *Cursor = Record->Text;
    for (const char *String : Strings)
      Cursor = stpcpy(Cursor, String) + 1;
  }
  Report diagnose(Fault Kind = Fault::Unmapped, uint64_t Origin = Unknown,
                  uint64_t Address = Unknown) {
    Record->Kind = Kind;
    Record->Origin = Origin;
    Record->Address = Address;
    return diagnoseFault(*Record, Allocations, Launches);
  }

  AllocationMap Allocations;
  LaunchLog Launches;
  const std::unique_ptr<abi::FaultRecord> Record =
      std::make_unique<abi::FaultRecord>();
};
} // namespace

using Blame = std::pair<ErrorKind, uint64_t>;

static Blame blame(const Report &R) {
  return {R.Kind, R.Nearest ? R.Nearest->Begin : 0};
}

TEST_F(Diagnosis, AnOverflowBelongsToItsRootWhereverItLands) {
  for (const uint64_t Address : {First + Size, Second, Freed, Unknown})
    EXPECT_EQ(blame(diagnose(Fault::AllocationOverflow, First, Address)),
              Blame(ErrorKind::GlobalBufferOverflow, First));
}

TEST_F(Diagnosis, AnUninitializedReadTakesItsCallersFromTheUse) {
  setText({"", "use", "a.cu", "", "helper", "a.cu", "", "kernel", "a.cu", "",
           "load", "a.cu", "", "helper", "a.cu", ""});
  for (uint32_t I = 0; I < 5; ++I)
    Record->Frames[I].Line = I + 1;
  Record->FrameCount = 3;
  Record->ReadFrameCount = 2;
  Record->HasAddress = 1;
  Record->Size = 4;
  const Report R = diagnose(Fault::UninitializedRead, 0, Second + 8);
  EXPECT_EQ(blame(R), Blame(ErrorKind::UninitializedRead, Second));
  EXPECT_EQ(formatStack(R.Where, ""), "    #0 load a.cu:4\n"
                                      "    #1 helper a.cu:5\n"
                                      "    #2 kernel a.cu:3");
  EXPECT_EQ(R.UsedAt.size(), 3U);
}

TEST_F(Diagnosis, AReadThatWasForgottenIsShownByItsUse) {
  setText({"", "kernel", "a.cu", ""});
  Record->FrameCount = 1;
  const Report R = diagnose(Fault::UninitializedRead, 0, First);
  EXPECT_EQ(blame(R), Blame(ErrorKind::UninitializedRead, 0));
  EXPECT_EQ(formatStack(R.Where, ""), "    #0 kernel a.cu");
  EXPECT_NE(R.Explanation, "");
}

TEST_F(Diagnosis, ABiasedOrRebasedPointerBelongsWhereItLands) {
  for (const uint64_t Origin :
       {First - 4, Second - 4, First | abi::OriginIsRebased})
    EXPECT_EQ(blame(diagnose(Fault::AllocationOverflow, Origin, Second + Size)),
              Blame(ErrorKind::GlobalBufferOverflow, Second));
}

TEST_F(Diagnosis, AUseAfterFreeNamesBothCalls) {
  const Report R = diagnose(Fault::UseAfterFree, Freed, Freed + 8);
  ASSERT_EQ(blame(R), Blame(ErrorKind::UseAfterFree, Freed));
  EXPECT_EQ(R.Nearest->End, Freed + Size);
  EXPECT_EQ(R.Nearest->Allocated.value().Name, "cudaMalloc");
  EXPECT_EQ(R.Nearest->Freed.value().Name, "cudaFree");
}

TEST_F(Diagnosis, AUseAfterFreeOutlivesTheQuarantine) {
  Allocations.trimQuarantine(1, 0);
  EXPECT_EQ(blame(diagnose(Fault::Unmapped, Freed, Freed + 8)),
            Blame(ErrorKind::UseAfterFree, Freed));
}

TEST_F(Diagnosis, TellsNullFromWild) {
  EXPECT_EQ(diagnose(Fault::Unmapped, 0, 1 << 20).Kind,
            ErrorKind::NullDereference);
  EXPECT_EQ(diagnose(Fault::Unmapped, 16, 16).Kind, ErrorKind::NullDereference);
  EXPECT_EQ(blame(diagnose(Fault::Unmapped, 1 << 20, 1 << 20)),
            Blame(ErrorKind::WildAccess, 0));
}

TEST_F(Diagnosis, MisalignmentIsNotAnOverflow) {
  EXPECT_EQ(blame(diagnose(Fault::Misaligned, First + 8, Second + 2)),
            Blame(ErrorKind::MisalignedAccess, Second));
  Record->Object = ObjectKind::Shared;
  EXPECT_EQ(diagnose(Fault::Misaligned).Kind, ErrorKind::MisalignedAccess);
}

TEST_F(Diagnosis, AnObjectsKindNamesItsOverflow) {
  const std::pair<ObjectKind, ErrorKind> Kinds[] = {
      {ObjectKind::Local, ErrorKind::LocalBufferOverflow},
      {ObjectKind::Parameter, ErrorKind::LocalBufferOverflow},
      {ObjectKind::Shared, ErrorKind::SharedBufferOverflow},
      {ObjectKind::DynamicShared, ErrorKind::SharedBufferOverflow},
      {ObjectKind::Device, ErrorKind::DeviceVariableOverflow},
      {ObjectKind::Constant, ErrorKind::DeviceVariableOverflow}};
  setText({"Tile"});
  Record->ObjectBegin = 64;
  for (const auto &[Object, Error] : Kinds) {
    Record->Object = Object;
    const Report R =
        diagnose(Fault::ObjectOverflow, abi::OriginIsObject, First);
    ASSERT_EQ(blame(R), Blame(Error, 64));
    EXPECT_EQ(R.Nearest->Name, "Tile");
  }
}

TEST_F(Diagnosis, UnpacksTheFrames) {
  setText({"", "_Z3putPii", "put.h", "", "fill", "fill.cu", "put(out, i);"});
  Record->FrameCount = 2;
  Record->Frames[0] = {4, 44, false, 0};
  Record->Frames[1] = {7, 3, true, 0};
  const Stack Frames = diagnose().Where;
  const auto Fields = [](const StackFrame &F) {
    return std::tuple(F.Function, F.File, F.Line, F.Column, F.IsUserCode,
                      F.SourceLine);
  };
  ASSERT_EQ(Frames.size(), 2U);
  EXPECT_EQ(Fields(Frames[0]),
            Fields({"put(int*, int)", "put.h", 4, 44, false, ""}));
  EXPECT_EQ(Fields(Frames[1]),
            Fields({"fill", "fill.cu", 7, 3, true, "put(out, i);"}));
}

TEST_F(Diagnosis, NamesTheKernelAsItsLaunchDoes) {
  const std::pair<const char *, const char *> Names[] = {
      {"plain", "plain"},
      {"_Z4fillIiEvPT_", "fill<int>"},
      {"_Z5applyPFviE", "apply"},
      {"_ZN12_GLOBAL__N_14fillEPi", "(anonymous namespace)::fill"},
      {"_ZL4fillPi__intern__1234abcd", "fill"}};
  Record->FrameCount = 1;
  Record->Launch = abi::ContextIsLaunch;
  for (const auto &[Symbol, Name] : Names) {
    setText({"", Symbol, "", ""});
    EXPECT_EQ(diagnose().By.value().Kernel, Name);
  }
}

TEST_F(Diagnosis, FindsTheLaunchOnlyIfTheCallChainReachesIt) {
  setText({"", "fill", "", ""});
  Record->FrameCount = 1;
  Record->GridSize[0] = 2;
  Record->BlockSize[0] = 32;
  Launches.add("fill", {{2}, {32}}, 7, place(0));
  Launches.add("fill", {{2}, {32}}, 8, place(1));
  EXPECT_EQ(diagnose().By.value().Places.size(), 0U);
  Record->Launch =
      uint64_t(8) << abi::ContextDigestShift | abi::ContextIsLaunch;
  EXPECT_EQ(diagnose().By.value().Places.size(), 1U);
}

TEST_F(Diagnosis, GroupsLeaksByPlaceWithTheLargestFirst) {
  allocate(Unknown, 2 * Size + 1, place(1));
  allocate(Unknown + Footprint, Size, place(2), MemoryKind::Registered);
  allocate(Unknown + 2 * Footprint, Size, /*in a library*/ place(3));
  const std::vector<Report> Leaks = diagnoseLeaks(Allocations);
  ASSERT_EQ(Leaks.size(), 2U);
  EXPECT_EQ(Leaks[0].LeakedBytes, 2 * Size + 1);
  EXPECT_EQ(Leaks[0].LeakedCount, 1U);
  EXPECT_EQ(Leaks[1].LeakedBytes, 2 * Size);
  EXPECT_EQ(Leaks[1].LeakedCount, 2U);
}

} // namespace cudasan::test
