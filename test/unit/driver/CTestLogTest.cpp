#include "driver/runs/CTestLog.h"

#include <gtest/gtest.h>

using namespace cudasan::driver;

static std::string entry(const std::string &Name, const std::string &Command,
                         const std::string &Output = "") {
  return "1/9 Testing: " + Name + "\n1/9 Test: " + Name +
         "\nCommand: " + Command + "\nDirectory: /build\nOutput:\n-----\n" +
         Output +
         "<end of output>\nTest time =   0.01 sec\n-----\nTest Passed.\n\n";
}

TEST(CTestLog, AReportInTheOutputDecidesBetweenEqualCommands) {
  const CTestLog Log(
      entry("a", R"("app")", "==112==ERROR: CudaSanitizer: x\n") +
      entry("b", R"("app")", "a == b\n==12==ERROR: CudaSanitizer: x\n"));
  EXPECT_EQ(Log.testOf(112, {"app"}), "a");
  EXPECT_EQ(Log.testOf(12, {"app"}), "b");
  EXPECT_EQ(Log.testOf(12, {"replaced"}), "b");
  EXPECT_EQ(Log.testOf(2, {"app"}), "a or b");
}

TEST(CTestLog, TheCommandDecidesBetweenEqualPids) {
  const std::string Report = "==7==ERROR: CudaSanitizer: x\n";
  const CTestLog Log(entry("a", R"("app" "1")", Report) +
                     entry("b", R"("app" "2")", Report));
  EXPECT_EQ(Log.testOf(7, {"app", "2"}), "b");
}

TEST(CTestLog, SeesThroughInterpretersAndLaunchers) {
  const CTestLog Log(entry("script", R"("/t.sh" "x")") +
                     entry("launched", R"("env" "A=1" "/app")"));
  EXPECT_EQ(Log.testOf(1, {"/bin/sh", "/t.sh", "x"}), "script");
  EXPECT_EQ(Log.testOf(1, {"/app"}), "launched");
  EXPECT_EQ(Log.testOf(1, {"app"}), "");
  EXPECT_EQ(Log.testOf(1, {}), "");
}

TEST(CTestLog, NamesCommandsAndOutputMayLookLikeTheLog) {
  const CTestLog Log(entry("a Test: b", "\"sh\" \"-c\" \"echo \"x\"\napp\"",
                           "2/9 Test: c\nCommand: \"other\"\n"));
  EXPECT_EQ(Log.testOf(1, {"sh", "-c", "echo \"x\"\napp"}), "a Test: b");
  EXPECT_EQ(Log.testOf(1, {"other"}), "");
}

TEST(CTestLog, ARepeatedTestIsNamedOnce) {
  const std::string Once = entry("a", R"("app")");
  EXPECT_EQ(CTestLog(Once + Once).testOf(1, {"app"}), "a");
}

TEST(CTestLog, AMissingLogNamesNothing) {
  EXPECT_EQ(CTestLog("").testOf(1, {"app"}), "");
}
