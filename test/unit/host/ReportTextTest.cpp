// The text of a report. Tools parse its first and last lines.

#include "runtime/host/report/Report.h"

#include "gmock/gmock.h"

#include <locale>

namespace cudasan::test {

using abi::AccessType;
using abi::ObjectKind;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr uint64_t Buffer = 0x7fa907e00400;

static Stack mainAt(unsigned Line) {
  return {{"main", "/src/fill.cu", Line, 0, true, ""}};
}

static Report overflow(int64_t Offset = 128, uint64_t Size = 4) {
  Report R;
  R.Kind = ErrorKind::GlobalBufferOverflow;
  R.Address = Buffer + Offset;
  R.Access = {AccessType::Write, Size, 4};
  R.By = {"fill", {1, 1, 1}, {33, 1, 1}, {0, 0, 0}, {32, 0, 0}, {mainAt(13)}};
  R.Where = {{"put(int*, int)", "/src/fill.cu", 4, 44, true,
              "__device__ void put(int *out, int i) { out[i] = 1; }"},
             {"fill(int*)", "/src/fill.cu", 7, 3, true, "  put(out, i);"}};
  R.Nearest.emplace();
  R.Nearest->Begin = Buffer;
  R.Nearest->End = Buffer + 128;
  R.Nearest->Allocated = {"cudaMalloc", mainAt(12)};
  return R;
}

static Report badCall(ErrorKind Kind, const char *Name) {
  Report R;
  R.Kind = Kind;
  R.Address = Buffer;
  R.Call = Name;
  R.Where = mainAt(20);
  return R;
}

static std::string text(const Report &R) {
  return formatReport(R, "==4121==", "/src");
}

TEST(ReportText, MatchesTheContract) {
  EXPECT_EQ(text(overflow()),
            R"(==4121==ERROR: CudaSanitizer: global-buffer-overflow
WRITE of size 4 at 0x7fa907e00480 by thread (32,0,0) of block (0,0,0)
    #0 put(int*, int) fill.cu:4:44
    #1 fill(int*) fill.cu:7:3
     4 | __device__ void put(int *out, int i) { out[i] = 1; }
0x7fa907e00480 is 0 bytes after the 128-byte region [0x7fa907e00400,0x7fa907e00480): element 32 of 32
allocated by cudaMalloc here:
    #0 main fill.cu:12
fill<<<(1,1,1),(33,1,1)>>> launched here:
    #0 main fill.cu:13
SUMMARY: CudaSanitizer: global-buffer-overflow fill.cu:4:44 in put(int*, int)
)");
}

static std::string folded(const Report &R) {
  return formatReport(R, "==4121==", "/src",
                      {/*InColor=*/false, /*IsFolded=*/true});
}

TEST(ReportText, FoldsOnlyLongRunsOfLibraryFrames) {
  Report R = overflow();
  const StackFrame Library = {"step", "/cuda/lib.h", 9, 0, false, ""};
  R.Where.insert(R.Where.begin() + 1, 4, Library);
  EXPECT_EQ(folded(R), text(R));

  R.Where.insert(R.Where.begin() + 1, Library);
  EXPECT_THAT(folded(R), HasSubstr(R"(
    #0 put(int*, int) fill.cu:4:44
    #1 step /cuda/lib.h:9
    ... 3 library frames
    #5 step /cuda/lib.h:9
    #6 fill(int*) fill.cu:7:3
)"));
  EXPECT_THAT(text(R), HasSubstr("#3 step"));

  // With no line, it may be the user's code without debug information.
  R.Where[3].Line = 0;
  EXPECT_EQ(folded(R), text(R));
}

TEST(ReportText, FoldsTheDeepestTemplateArgumentsFirst) {
  const auto Shown = [](const std::string &Function) {
    Report R = overflow();
    R.Where.front().Function = Function;
    const std::string Text = folded(R);
    const size_t Begin = Text.find("#0 ") + 3;
    return Text.substr(Begin, Text.find(" fill.cu") - Begin);
  };
  const std::string Long(150, 'T');
  EXPECT_EQ(Shown("f<Tile<" + Long + ">, int>(Box<float>)"),
            "f<Tile<...>, int>(Box<float>)");
  EXPECT_EQ(Shown("(anonymous namespace)::f<" + Long + ">(int)"),
            "(anonymous namespace)::f<...>(int)");
  EXPECT_EQ(Shown("A<" + Long + ">::operator<<(" + Long + ")"),
            "A<...>::operator<<(...)");
  EXPECT_EQ(Shown("f<&A::operator->, " + Long + ">()"), "f<...>()");
  EXPECT_EQ(Shown("f<" + Long), "f<" + Long);
  EXPECT_EQ(Shown("f[abi:v1][abi:" + Long + "](int)"), "f(int)");
  EXPECT_EQ(Shown("f[abi:cxx11](int)"), "f[abi:cxx11](int)");
}

static Report unwrittenRead() {
  Report R = overflow(8);
  R.Kind = ErrorKind::UninitializedRead;
  R.Access = {AccessType::Read, 4};
  R.Where = {{"fill(int*)", "/src/fill.cu", 7, 11, true, "  int x = in[i];"}};
  R.UsedAt = {{"fill(int*)", "/src/fill.cu", 9, 7, true, "  if (x)"}};
  R.UnwrittenBytes = 120;
  return R;
}

TEST(ReportText, AnUninitializedReadNamesItsUse) {
  EXPECT_EQ(text(unwrittenRead()),
            R"(==4121==ERROR: CudaSanitizer: uninitialized-read
READ of size 4 at 0x7fa907e00408 by thread (32,0,0) of block (0,0,0)
    #0 fill(int*) fill.cu:7:11
     7 |   int x = in[i];
the value is used here:
    #0 fill(int*) fill.cu:9:7
0x7fa907e00408 is 8 bytes inside the 128-byte region [0x7fa907e00400,0x7fa907e00480): element 2 of 32
120 of its 128 bytes are unwritten
allocated by cudaMalloc here:
    #0 main fill.cu:12
fill<<<(1,1,1),(33,1,1)>>> launched here:
    #0 main fill.cu:13
SUMMARY: CudaSanitizer: uninitialized-read fill.cu:7:11 in fill(int*)
)");
}

TEST(ReportText, AUseOnTheLineOfTheReadIsNotRepeated) {
  Report R = unwrittenRead();
  R.UsedAt[0].Line = 7;
  EXPECT_THAT(text(R), Not(HasSubstr("used here")));
}

TEST(ReportText, AReadInALibraryIsBlamedOnItsUse) {
  Report R = unwrittenRead();
  R.Where = {{"load", "/cuda/cub.cuh", 90, 1, false, ""}};
  EXPECT_THAT(text(R), EndsWith("read fill.cu:9:7 in fill(int*)\n"));
}

TEST(ReportText, AReadAtAnUnknownOffsetNamesOnlyItsVariable) {
  Report R = unwrittenRead();
  R.HasAddress = false;
  R.Access = {AccessType::Read, 0};
  R.Nearest = {0, 16, ObjectKind::Local, "sum", {}, {}};
  R.UnwrittenBytes = 0;
  EXPECT_THAT(text(R), HasSubstr("\nREAD by thread (32,0,0)"));
  EXPECT_THAT(text(R), HasSubstr("\nthe read is of the 16-byte local variable "
                                 "'sum'\nfill<<<"));
}

TEST(ReportText, EachKindOpensAndClosesItsReport) {
  const std::pair<ErrorKind, std::string> Kinds[] = {
      {ErrorKind::DeviceVariableOverflow, "device-variable-overflow"},
      {ErrorKind::SharedBufferOverflow, "shared-buffer-overflow"},
      {ErrorKind::LocalBufferOverflow, "local-buffer-overflow"},
      {ErrorKind::UseAfterFree, "use-after-free"},
      {ErrorKind::DoubleFree, "double-free"},
      {ErrorKind::InvalidFree, "invalid-free"},
      {ErrorKind::MisalignedAccess, "misaligned-access"},
      {ErrorKind::NullDereference, "null-dereference"},
      {ErrorKind::WildAccess, "wild-access"},
      {ErrorKind::ApiOutOfBounds, "api-out-of-bounds"},
      {ErrorKind::MemoryLeak, "memory-leak"}};
  for (const auto &[Kind, Name] : Kinds) {
    const std::string Text = text(badCall(Kind, "cudaFree"));
    EXPECT_THAT(Text,
                StartsWith("==4121==ERROR: CudaSanitizer: " + Name + "\n"));
    EXPECT_THAT(Text, EndsWith("\nSUMMARY: CudaSanitizer: " + Name +
                               " fill.cu:20 in main\n"));
  }
}

TEST(ReportText, PlacesTheAccessRelativeToTheRegion) {
  EXPECT_THAT(text(overflow(-8)), HasSubstr(" is 8 bytes before the 128-byte"));
  EXPECT_THAT(text(overflow(-8)), HasSubstr("): element -2 of 32\n"));
  EXPECT_THAT(text(overflow(124, 16)), HasSubstr(" is 124 bytes inside the "));
  EXPECT_THAT(text(overflow(124, 16)),
              HasSubstr("): the access ends 12 bytes after it\n"));
  EXPECT_THAT(text(overflow(130)), HasSubstr("0x7fa907e00480)\nallocated"));
}

TEST(ReportText, NamesEachKindOfObject) {
  const std::pair<ObjectKind, std::string> Nouns[] = {
      {ObjectKind::Local, "local variable 'x'"},
      {ObjectKind::Parameter, "parameter 'x'"},
      {ObjectKind::Shared, "shared variable 'x'"},
      {ObjectKind::DynamicShared, "dynamic shared memory"},
      {ObjectKind::Device, "device variable 'x'"},
      {ObjectKind::Constant, "constant variable 'x'"}};
  Report R = overflow();
  R.Nearest->Name = "x";
  for (const auto &[Kind, Noun] : Nouns) {
    R.Nearest->Kind = Kind;
    EXPECT_THAT(text(R), HasSubstr("the 128-byte " + Noun + " [0x"));
  }
}

TEST(ReportText, AnObjectInRegistersHasOffsetsAndNoAddresses) {
  Report R = overflow();
  R.HasAddress = false;
  R.Address = uint64_t(-4);
  R.Nearest = {0, 16, ObjectKind::Local, "a", std::nullopt, std::nullopt};
  EXPECT_THAT(text(R), HasSubstr("offset -4 is 4 bytes before the 16-byte "
                                 "local variable 'a': element -1 of 4\n"));
  EXPECT_THAT(text(R), Not(HasSubstr("0x")));
}

TEST(ReportText, ShowsTheFreeAndThenTheAllocation) {
  Report R = overflow(0);
  R.Nearest->Freed = {"cudaFree", mainAt(15)};
  EXPECT_THAT(text(R), HasSubstr("\nfreed by cudaFree here:\n"
                                 "    #0 main fill.cu:15\n"
                                 "allocated by cudaMalloc here:\n"));
}

TEST(ReportText, ExplainsFaultsThatHaveNoRegion) {
  Report R = overflow(2);
  R.Nearest.reset();
  R.Kind = ErrorKind::MisalignedAccess;
  EXPECT_THAT(text(R), HasSubstr("0x7fa907e00402 is not a multiple of 4"));
  R.Kind = ErrorKind::WildAccess;
  EXPECT_THAT(text(R), HasSubstr("is not in memory that the device can"));
  R.Kind = ErrorKind::NullDereference;
  R.Address = 16;
  EXPECT_THAT(text(R), HasSubstr("\n0x10 is 16 bytes after a null pointer\n"));
}

TEST(ReportText, DescribesBadCalls) {
  EXPECT_THAT(text(badCall(ErrorKind::InvalidFree, "cudaFreeHost")),
              HasSubstr("\ncudaFreeHost of 0x7fa907e00400\n"
                        "    #0 main fill.cu:20\n"
                        "0x7fa907e00400 is not memory that cudaFreeHost can"));

  Report Copy = badCall(ErrorKind::ApiOutOfBounds, "cudaMemcpy");
  Copy.Access = {AccessType::Read, 256, 1};
  Copy.Nearest = overflow().Nearest;
  EXPECT_THAT(text(Copy),
              HasSubstr("READ of size 256 at 0x7fa907e00400 by cudaMemcpy\n"));
  EXPECT_THAT(text(Copy), HasSubstr("the access ends 128 bytes after it"));

  Report Leak = badCall(ErrorKind::MemoryLeak, "cudaMalloc");
  Leak.LeakedBytes = 400;
  Leak.LeakedCount = 1;
  EXPECT_THAT(text(Leak), HasSubstr("\n400 bytes in 1 allocation never freed"));
}

TEST(ReportText, BlamesTheInnermostFrameOfTheUser) {
  Report R = overflow();
  R.Where[0].IsUserCode = false;
  EXPECT_THAT(text(R), HasSubstr("\n     7 |   put(out, i);\n"));
  EXPECT_THAT(text(R), EndsWith(" fill.cu:7:3 in fill(int*)\n"));
  R.Where[1].IsUserCode = false;
  EXPECT_THAT(text(R), EndsWith(" fill.cu:4:44 in put(int*, int)\n"));
  R.Where.clear();
  EXPECT_THAT(text(R), EndsWith("CudaSanitizer: global-buffer-overflow\n"));
}

TEST(ReportText, AdmitsDoubtAboutTheLaunch) {
  Report R = overflow();
  R.By->Places.push_back(mainAt(14));
  EXPECT_THAT(text(R), HasSubstr(":13\nor here:\n    #0 main fill.cu:14\n"));
  R.By->Places.clear();
  EXPECT_THAT(text(R), HasSubstr(">>> launched at an unknown place\n"));
}

TEST(ReportText, ShortensOnlyPathsBelowTheDirectory) {
  Report R = overflow();
  R.Where[0].File = "/src2/fill.cu";
  EXPECT_THAT(text(R), HasSubstr("#0 put(int*, int) /src2/fill.cu:4:44\n"));
}

TEST(ReportText, ControlCharactersCannotForgeOutput) {
  Report R = overflow();
  R.Where[0].File = "a\nSUMMARY: b.cu";
  R.Where[0].SourceLine = "\t\x1b[2J\r\x7f \xc3\xa9";
  EXPECT_THAT(text(R), HasSubstr(" a?SUMMARY: b.cu:4:44\n"));
  EXPECT_THAT(text(R), HasSubstr(" | \t?[2J?? \xc3\xa9\n"));
}

TEST(ReportText, IgnoresTheProgramsLocale) {
  struct Grouped : std::numpunct<char> {
  protected:
    std::string do_grouping() const override { return "\1"; }
  };
  const std::string Plain = text(overflow());
  const std::locale Previous =
      std::locale::global(std::locale(std::locale::classic(), new Grouped));
  EXPECT_EQ(text(overflow()), Plain);
  std::locale::global(Previous);
}

} // namespace cudasan::test
