// The option table, and the grouping of words into arguments.

#include "driver/clang/Options.h"

#include "gmock/gmock.h"

using namespace cudasan::driver;
using testing::ElementsAre;

static std::vector<Argument> read(llvm::StringRef Text) {
  return llvm::cantFail(readArguments(splitWords(Text)));
}

TEST(Options, NoRowIsHiddenByAnEarlierOne) {
  for (const Option &Row : optionTable())
    EXPECT_EQ(findOption(Row.Spelling), &Row) << Row.Spelling.str();
}

TEST(Options, AFlagDoesNotMatchLongerWords) {
  for (const char *Word : {"-MD", "-gsplit-dwarf", "-static-libgcc", "-cuid=1"})
    EXPECT_EQ(findOption(Word), nullptr) << Word;
}

TEST(Options, AValueMayBeJoinedOrSeparate) {
  std::vector<Argument> Arguments = read("-xcuda -x c++");
  ASSERT_EQ(Arguments.size(), 2U);
  EXPECT_EQ(Arguments[0].Value, "cuda");
  EXPECT_EQ(Arguments[1].Value, "c++");
  EXPECT_THAT(Arguments[1].Text, ElementsAre("-x", "c++"));
}

TEST(Options, AValueIsNeitherAnInputNorAnOption) {
  std::vector<Argument> Arguments = read("-o a.cu -Xclang -fsanitize=x -MT -c");
  ASSERT_EQ(Arguments.size(), 3U);
  for (const Argument &A : Arguments)
    EXPECT_EQ(A.Meaning, Role::Other) << A.Text[0];
}

TEST(Options, XarchNarrowsTheOptionAfterIt) {
  std::vector<Argument> Arguments = read("-Xarch_host -g -Xarch_sm_90 -g0");
  ASSERT_EQ(Arguments.size(), 2U);
  EXPECT_EQ(Arguments[0].AppliesTo, Side::Host);
  EXPECT_EQ(Arguments[0].Meaning, Role::DebugInfo);
  EXPECT_EQ(Arguments[1].AppliesTo, Side::Device);
  EXPECT_THAT(Arguments[1].Text, ElementsAre("-Xarch_sm_90", "-g0"));
}

TEST(Options, WordsAfterTwoDashesAreInputs) {
  std::vector<Argument> Arguments = read("-- -c.cu -");
  ASSERT_EQ(Arguments.size(), 2U);
  EXPECT_EQ(Arguments[0].Meaning, Role::Input);
  EXPECT_THAT(Arguments[0].Text, ElementsAre("./-c.cu"));
  EXPECT_THAT(Arguments[1].Text, ElementsAre("-"));
}

TEST(Options, SplittingHonoursQuotesAndLineEnds) {
  EXPECT_THAT(splitWords(" -a\r\n'-I/b c'\t-D\"d e\"\r"),
              ElementsAre("-a", "-I/b c", "-Dd e"));
}
