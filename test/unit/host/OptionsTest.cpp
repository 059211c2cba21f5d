// The parser of CUDASAN_OPTIONS, and what it says about bad input.

#include "runtime/host/support/Options.h"

#include "gmock/gmock.h"

using namespace cudasan;
using testing::HasSubstr;

static Options parsed(std::string_view Text) {
  Options O;
  EXPECT_EQ(O.parse(Text), std::nullopt) << Text;
  return O;
}

static std::string problemWith(std::string_view Text) {
  return Options().parse(Text).value_or("accepted");
}

constexpr const char *Names[] = {
#define OPTION(Type, Field, Name, Default, Help) Name,
#include "runtime/host/support/Options.def"
};

TEST(RuntimeOptions, DefaultsAreThoseOfTheContract) {
  const Options O = parsed("");
  EXPECT_EQ(O.ExitCode, 1U);
  EXPECT_EQ(O.LogPath, "stderr");
  EXPECT_FALSE(O.HaltOnError);
  EXPECT_FALSE(O.AbortOnError);
  EXPECT_FALSE(O.DetectLeaks);
}

TEST(RuntimeOptions, EachRowSetsItsOwnFieldAndNoOther) {
  const std::string Defaults = Options().describe();
  for (const std::string Name : Names) {
    const size_t Row = Defaults.find("  " + Name + "=");
    ASSERT_NE(Row, std::string::npos) << Name;
    const size_t Begin = Defaults.find('=', Row) + 1;
    const std::string Old =
        Defaults.substr(Begin, Defaults.find('\n', Begin) - Begin);
    const char *New = Old == "0" ? "1" : Old == "1" ? "0" : "77";
    if (Old == "auto")
      New = "never";
    if (Old == "all")
      New = "(1,2,3)";
    EXPECT_EQ(parsed(Name + "=" + New).describe(),
              std::string(Defaults).replace(Begin, Old.size(), New));
  }
}

TEST(RuntimeOptions, CoordinatesMayHoldSeparators) {
  for (const std::string Value : {"3,1", "(3,1,0)", "(3, 1, 0)", "'3 1'"}) {
    const Options O = parsed("dump_block=" + Value + ",exitcode=2,help=1");
    EXPECT_EQ(O.DumpBlock, Coordinates({3, 1, 0})) << Value;
    EXPECT_EQ(O.ExitCode, 2U) << Value;
  }
  EXPECT_EQ(parsed("dump_block=1:dump_block=ALL").DumpBlock, std::nullopt);
  for (const std::string Value : {"", "x", "-1", "1,2,3,4", "4294967295"})
    EXPECT_THAT(problemWith("dump_thread=" + Value),
                HasSubstr("three whole numbers"));
}

TEST(RuntimeOptions, AcceptsEverySeparator) {
  for (const char *Text :
       {"exitcode=7:redzone=64", "exitcode=7,redzone=64",
        "exitcode=7\tredzone=64", "exitcode=7\r\nredzone=64\r\n",
        "::exitcode=7: ,redzone=64:", "  exitcode = 7  redzone =64 "}) {
    const Options O = parsed(Text);
    EXPECT_EQ(O.ExitCode, 7U) << Text;
    EXPECT_EQ(O.Redzone, 64U) << Text;
  }
}

TEST(RuntimeOptions, TheLastValueWins) {
  EXPECT_EQ(parsed("exitcode=2:exitcode=3").ExitCode, 3U);
}

TEST(RuntimeOptions, IgnoresCaseExceptInPaths) {
  const Options O = parsed("Detect_Leaks=TRUE:LOG_PATH=/Tmp/Log");
  EXPECT_TRUE(O.DetectLeaks);
  EXPECT_EQ(O.LogPath, "/Tmp/Log");
}

TEST(RuntimeOptions, ReadsBooleansAsAddressSanitizerDoes) {
  for (const std::string Word : {"1", "true", "yes"})
    EXPECT_TRUE(parsed("detect_leaks=" + Word).DetectLeaks) << Word;
  for (const std::string Word : {"0", "false", "no"})
    EXPECT_FALSE(parsed("halt_on_error=" + Word).HaltOnError) << Word;
  EXPECT_EQ(problemWith("help=2"),
            "option 'help' in CUDASAN_OPTIONS must be 0 or 1, not '2'");
}

TEST(RuntimeOptions, QuotesProtectSeparators) {
  EXPECT_EQ(parsed("log_path='a b:c,\"d'").LogPath, "a b:c,\"d");
  const Options O = parsed(R"(log_path="it's":exitcode="9")");
  EXPECT_EQ(O.LogPath, "it's");
  EXPECT_EQ(O.ExitCode, 9U);
  EXPECT_THAT(problemWith("log_path='a"), HasSubstr("no closing quote"));
  EXPECT_THAT(problemWith("log_path=my logs"), HasSubstr("quote a value"));
}

TEST(RuntimeOptions, SuggestsTheNearestName) {
  EXPECT_EQ(problemWith("exitcode=2:Exit_Code=3"),
            "unknown option 'Exit_Code' in CUDASAN_OPTIONS; did you mean "
            "'exitcode'?");
  for (const std::string Name : Names)
    EXPECT_THAT(problemWith(Name.substr(1) + "=1"),
                HasSubstr("did you mean '" + Name + "'?"));
}

TEST(RuntimeOptions, NeedsAValue) {
  EXPECT_THAT(problemWith("detect_leaks"), HasSubstr("needs '=' and a value"));
  EXPECT_THAT(problemWith("help:exitcode=2"), HasSubstr("'help'"));
  EXPECT_THAT(problemWith("log_path="), HasSubstr("must be a path"));
}

TEST(RuntimeOptions, RangesIncludeTheirEnds) {
  const struct {
    std::string Name;
    int64_t Min, Max;
  } Ranges[] = {{"exitcode", 0, 255},
                {"redzone", 16, 1 << 30},
                {"malloc_context_size", 0, MaxStackDepth},
                {"quarantine_size_mb", 0, UINT32_MAX}};
  for (const auto &[Name, Min, Max] : Ranges) {
    const std::string Range =
        "from " + std::to_string(Min) + " to " + std::to_string(Max);
    for (const int64_t Inside : {Min, Max})
      EXPECT_EQ(problemWith(Name + "=" + std::to_string(Inside)), "accepted");
    for (const int64_t Outside : {Min - 1, Max + 1})
      EXPECT_THAT(problemWith(Name + "=" + std::to_string(Outside)),
                  HasSubstr(Range));
  }
}

TEST(RuntimeOptions, ANumberIsTheWholeValue) {
  for (const std::string Value : {"", "64k", "1.5", "many"})
    EXPECT_THAT(problemWith("quarantine_size_mb=" + Value),
                HasSubstr("not '" + Value + "'"));
}
