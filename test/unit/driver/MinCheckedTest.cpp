#include "driver/runs/Results.h"
#include "driver/runs/Settings.h"

#include <gmock/gmock.h>

using namespace cudasan::driver;
using testing::EndsWith;
using testing::HasSubstr;

static std::optional<double> parse(const char *Value) {
  const std::optional<Settings> S = llvm::expectedToOptional(
      parseSettings(Subcommand::Report, {"--min-checked", Value, "run"}));
  return S ? std::optional(S->MinChecked) : std::nullopt;
}

static Results checked(uint64_t Checked, uint64_t All) {
  Results R;
  R.CheckedLaunches = Checked;
  R.Launches = All;
  return R;
}

TEST(MinChecked, TakesPercentagesAsPeopleTypeThem) {
  for (const char *Value :
       {"50", "50%", " 50 % ", "50.0", "050", "50.", "50\r"})
    EXPECT_EQ(parse(Value), 50) << Value;
  EXPECT_EQ(parse("12.5"), 12.5);
  EXPECT_EQ(parse(".5%"), 0.5);
  EXPECT_EQ(parse("0"), 0);
  EXPECT_EQ(parse("100"), 100);
}

TEST(MinChecked, RefusesAnythingElse) {
  for (const char *Value :
       {"", " ", "%", ".", "-1", "100.1", "nan", "inf", "0x10", "1e1", "12,5",
        "1.2.3", "5 0", "50%%", "1/2"})
    EXPECT_EQ(parse(Value), std::nullopt) << Value;
}

TEST(MinChecked, TheExactShareIsEnough) {
  EXPECT_EQ(checked(1, 8).describeShortfall(12.5), "");
  EXPECT_EQ(checked(333, 1000).describeShortfall(33.3), "");
  EXPECT_EQ(checked(29, 100).describeShortfall(29), "");
  EXPECT_EQ(checked(7, 7).describeShortfall(100), "");
}

TEST(MinChecked, AShortfallIsNeverRoundedAway) {
  EXPECT_EQ(checked(999999, 1000000).describeShortfall(100),
            "'--min-checked' asks for 100%, but the run has 99.99%: 999999 of "
            "1000000 launches checked");
}

TEST(MinChecked, AnUnknownShareMeetsOnlyZero) {
  Results Empty, Partial = checked(4, 4), Old = checked(4, 4);
  Partial.PartialProcesses = 1;
  Old.UncountedProcesses = 2;
  EXPECT_THAT(Empty.describeShortfall(1), EndsWith("no launch was seen"));
  EXPECT_THAT(Partial.describeShortfall(1), EndsWith("unseen in 1 process"));
  EXPECT_THAT(Old.describeShortfall(1),
              HasSubstr("2 processes with no counts"));
  for (const Results *R : {&Empty, &Partial, &Old})
    EXPECT_EQ(R->describeShortfall(0), "");
}
