// The summary for a terminal or a CI log. It repeats whole reports, because a
// test runner may have swallowed them, and ends with the verdict.

#include "driver/runs/Formats.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <cstdlib>

using namespace llvm;

namespace cudasan::driver {

constexpr size_t MaxWholeReports = 10;
constexpr size_t MaxListed = 50;

static raw_ostream &paint(raw_ostream &Out, raw_ostream::Colors Colour,
                          StringRef Text) {
  Out.changeColor(Colour, /*Bold=*/true) << Text;
  return Out.resetColor();
}

static void listRest(raw_ostream &Out, size_t Total, StringRef What) {
  if (Total > MaxListed)
    Out << "... and " << Total - MaxListed << " more " << What
        << "; --sarif and --junit list them all\n";
}

static void listFinding(raw_ostream &Out, const Results &R, const Finding &F,
                        bool IsWhole) {
  const char *Label = !F.IsNew        ? "known: "
                      : R.HasBaseline ? "new: "
                                      : "found: ";
  paint(Out, F.IsNew ? raw_ostream::RED : raw_ostream::BLUE, Label);
  paint(Out, raw_ostream::SAVEDCOLOR, F.title())
      << " (" << F.describeCount() << ")\n";
  if (!IsWhole)
    return;
  for (const unsigned Process : F.Processes)
    Out << "  in " << R.Processes[Process] << '\n';
  for (const StringRef Line : split(F.Text, '\n'))
    Out << "  | " << Line << '\n';
  Out << '\n';
}

void writeSummary(raw_ostream &Out, const Results &R) {
  Out.enable_colors(Out.has_colors() &&
                    StringRef(std::getenv("NO_COLOR")).empty());
  for (const auto &[Index, F] :
       enumerate(ArrayRef(R.Findings).take_front(MaxListed)))
    listFinding(Out, R, F, F.IsNew && Index < MaxWholeReports);
  listRest(Out, R.Findings.size(), "findings");

  const std::vector<std::string> Notes = R.notes();
  for (const std::string &Note : ArrayRef(Notes).take_front(MaxListed))
    paint(Out, raw_ostream::MAGENTA, "warning: ") << Note << '\n';
  listRest(Out, Notes.size(), "warnings");
  for (const auto &[Index, Text] : enumerate(R.Errors))
    if (Index < MaxListed)
      paint(Out, raw_ostream::RED, "error: ") << Text << '\n';
  listRest(Out, R.Errors.size(), "errors");

  Out << "cudasan: ";
  paint(Out, R.passed() ? raw_ostream::GREEN : raw_ostream::RED,
        R.passed() ? "PASSED" : "FAILED")
      << ": " << R.describe() << '\n';
}

} // namespace cudasan::driver
