// The text that `cudasan env` prints.

#include "driver/cudasan/ShellEnvironment.h"

#include "gmock/gmock.h"

using namespace cudasan::driver;

static std::string exports(const char *Root, const char *Path) {
  llvm::Expected<std::string> Text = shellExports(layoutAt(Root), Path);
  return Text ? *Text : toString(Text.takeError());
}

TEST(ShellEnvironment, MovesItsDirectoriesToTheFront) {
  EXPECT_EQ(exports("/s", "/a:/s/bin::/s/lib/cudasan/bin:/b"),
            "export PATH='/s/lib/cudasan/bin:/s/bin:/a::/b'\n");
}

TEST(ShellEnvironment, AnEmptyPathDoesNotBecomeTheCurrentDirectory) {
  EXPECT_EQ(exports("/s", ""), "export PATH='/s/lib/cudasan/bin:/s/bin'\n");
}

TEST(ShellEnvironment, QuotesApostrophes) {
  EXPECT_THAT(exports("/s", "/it's"), testing::EndsWith(":/it'\\''s'\n"));
}

TEST(ShellEnvironment, RefusesADirectoryThatPathCannotHold) {
  EXPECT_THAT(exports("/a:b", "/bin"), testing::HasSubstr("cannot go on PATH"));
}
