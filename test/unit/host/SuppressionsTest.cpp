#include "runtime/host/report/Suppressions.h"

#include "runtime/host/support/LogPath.h"

#include <gmock/gmock.h>

using namespace cudasan;
using testing::HasSubstr;

static std::string problemIn(const std::string &Text) {
  std::istringstream In(Text);
  std::vector<Suppression> Rules;
  return parseSuppressions(In, Rules).value_or("");
}

static bool hides(const std::string &Text) {
  std::istringstream In(Text);
  std::vector<Suppression> Rules;
  EXPECT_EQ(parseSuppressions(In, Rules), std::nullopt) << Text;
  Report R;
  R.Kind = ErrorKind::SharedRace;
  R.Where = {{"ns::Tile<int>::operator[](int)", "/s/tile.h", 4, 1, true, ""}};
  R.Other.emplace().Where = {{"other()", "/s/Zoë's.cu", 9, 1, true, ""}};
  return Rules.size() == 1 && Rules[0].matches(R);
}

TEST(Suppressions, PatternsAreThoseOfASan) {
  for (const char *Pattern : {"Tile", "^ns::Tile<*>::operator[](int)$",
                              "tile.h$", "^other", "Zoë's", "*", "**"})
    EXPECT_TRUE(hides(std::string("shared-race:") + Pattern)) << Pattern;
  for (const char *Pattern : {"^Tile", "tile$", "t?le", "[t]ile", "TILE", "$$"})
    EXPECT_FALSE(hides(std::string("shared-race:") + Pattern)) << Pattern;
}

TEST(Suppressions, TheKindMustFit) {
  EXPECT_TRUE(hides("*:Tile"));
  EXPECT_FALSE(hides("global-race:Tile"));
}

TEST(Suppressions, TakesFilesAsPeopleTypeThem) {
  EXPECT_TRUE(hides("\xEF\xBB\xBF# why\r\n\r\n  Shared-Race : Tile \r\n"));
}

TEST(Suppressions, NamesTheLineAndTheCause) {
  EXPECT_THAT(problemIn("\n#\nTile"), HasSubstr("3: expected KIND:PATTERN"));
  EXPECT_THAT(problemIn("shared-race: "), HasSubstr("1: expected"));
  EXPECT_THAT(problemIn("#\r*:f\r"), HasSubstr("1: lines must end in LF"));
  EXPECT_THAT(problemIn("race:f"), HasSubstr("1: unknown kind 'race'"));
  EXPECT_THAT(problemIn({"*\0:\0", 4}), HasSubstr("1: this is not text"));
}

TEST(LogPath, KeepsProcessesApart) {
  setenv("LOG_PATH_TEST", "3", 1);
  EXPECT_EQ(expandLogPath("a", 7, true), "a.7");
  EXPECT_EQ(expandLogPath("a", 7, false), "a");
  EXPECT_EQ(expandLogPath("%p-%q{LOG_PATH_TEST}.log", 7, true), "7-3.log");
  EXPECT_EQ(expandLogPath("a%q{LOG_PATH_UNSET}", 7, true), "a.7");
  EXPECT_EQ(expandLogPath("%%p%x%q{%", 7, true), "%p%x%q{%.7");
}
