// JUnit XML: a new finding is a failed test, and a known one a skipped test.

#include "driver/runs/Formats.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace cudasan::driver {

static void writeAttribute(raw_ostream &Out, StringRef Name, StringRef Value) {
  Out << ' ' << Name << "=\"";
  printHTMLEscaped(Value, Out);
  Out << '"';
}

static void writeCase(raw_ostream &Out, const Results &R, const Finding &F) {
  Out << "    <testcase";
  writeAttribute(Out, "classname", ("cudasan." + F.Kind).str());
  // Viewers merge tests of the same name.
  const bool IsInCallee = !F.Kernel.empty() && !F.Site.Function.empty() &&
                          !F.Site.Function.contains(F.Kernel);
  writeAttribute(Out, "name",
                 F.title() + (IsInCallee ? ", from " + F.Kernel.str() : ""));
  if (F.Site.File) {
    writeAttribute(Out, "file", F.Site.File->Path);
    writeAttribute(Out, "line", utostr(F.Site.Line));
  }
  Out << ">\n      ";
  if (F.IsNew) {
    const std::string Access = F.describeAccess();
    Out << "<failure";
    writeAttribute(Out, "type", F.Kind);
    writeAttribute(Out, "message", Access.empty() ? F.Kind : Access);
    Out << '>';
    printHTMLEscaped(F.Text, Out);
    Out << "\n\n" << F.describeCount();
    for (const unsigned Process : F.Processes)
      printHTMLEscaped("\n  in " + R.Processes[Process], Out);
    for (const StringRef Test : F.Tests)
      printHTMLEscaped("\n  test: " + Test.str(), Out);
    Out << "</failure>";
  } else {
    Out << "<skipped message=\"in the baseline\"/>";
  }
  Out << "\n    </testcase>\n";
}

static void writeLaunches(raw_ostream &Out, const Results &R) {
  for (const LibraryLaunches &L : R.ByKernel.libraries())
    printHTMLEscaped("\nlibrary " + L.describe(), Out);
  for (const KernelLaunches &K : R.ByKernel.kernels())
    printHTMLEscaped("\nkernel " + K.describe(), Out);
  if (const std::string Unlisted = R.describeUnlisted(); !Unlisted.empty())
    Out << '\n' << Unlisted;
}

/// This test case is always written, since some CI systems reject a file with
/// no tests.
static void writeRunCase(raw_ostream &Out, const Results &R) {
  Out << "    <testcase classname=\"cudasan\" name=\"the checks ran\">\n";
  if (!R.Errors.empty()) {
    Out << "      <error";
    writeAttribute(Out, "message", *R.Errors.begin());
    Out << '>';
    for (const std::string &Text : R.Errors)
      printHTMLEscaped(Text + "\n", Out);
    Out << "</error>\n";
  }
  Out << "      <system-out>" << R.describeCoverage();
  writeLaunches(Out, R);
  Out << "</system-out>\n    </testcase>\n";
}

static void writeProperties(raw_ostream &Out, const Results &R) {
  Out << "    <properties>\n";
  for (const auto &[Name, Count] : R.coverage())
    Out << formatv("      <property name=\"{0}\" value=\"{1}\"/>\n", Name,
                   Count);
  Out << "    </properties>\n";
}

void writeJUnit(raw_ostream &Out, const Results &R) {
  const size_t New = R.countNew();
  const std::string Counts =
      formatv(R"(name="cudasan" tests="{0}" failures="{1}" errors="{2}")",
              R.Findings.size() + 1, New, R.Errors.empty() ? 0 : 1);
  Out << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      << "<testsuites " << Counts << ">\n"
      << "  <testsuite " << Counts << " skipped=\"" << R.Findings.size() - New
      << "\">\n";
  writeProperties(Out, R);
  writeRunCase(Out, R);
  for (const Finding &F : R.Findings)
    writeCase(Out, R, F);
  Out << "    <system-err>";
  for (const std::string &Note : R.notes())
    printHTMLEscaped(Note + "\n", Out);
  Out << "</system-err>\n  </testsuite>\n</testsuites>\n";
}

} // namespace cudasan::driver
