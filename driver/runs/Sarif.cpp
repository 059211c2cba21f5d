// SARIF 2.1.0, streamed, with one rule for each kind that was found.

#include "driver/runs/Formats.h"
#include "driver/support/Config.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace cudasan::driver {

constexpr StringLiteral SourceRootId = "%SRCROOT%";

static std::string toUri(StringRef Path) {
  std::string Uri = Path.starts_with("/") ? "file://" : "";
  for (const char C : Path)
    if (isAlnum(C) || StringRef("/-._~").contains(C))
      Uri += C;
    else
      Uri += "%" + toHex(StringRef(&C, 1));
  return Uri;
}

/// In a message, {0} is a placeholder and operator[](int) would be a link.
static void writeMessage(json::OStream &J, StringRef Text) {
  std::string Literal;
  for (size_t I = 0; I < Text.size(); ++I) {
    if (Text[I] == '{' || Text[I] == '}')
      Literal += Text[I];
    else if (Text[I] == '[' || Text[I] == ']')
      Literal += '\\';
    Literal += Text[I];
  }
  J.attributeObject("message", [&] { J.attribute("text", Literal); });
}

static bool hasSource(const Frame &F) { return F.File && F.File->isSource(); }

/// GitHub refuses a whole SARIF log if any result has no source file. So a
/// finding without one is placed at its nearest frame that has a file, or else
/// at \p FrontPage.
static Frame primaryLocation(const Finding &F, const SourceFile &FrontPage) {
  if (hasSource(F.Site))
    return F.Site;
  for (const Frame &Each : F.Stack)
    if (hasSource(Each))
      return Each;
  for (const Frame &Each : reverse(F.History))
    if (hasSource(Each))
      return Each;
  Frame Anywhere;
  Anywhere.Function = F.Site.Function;
  Anywhere.File = &FrontPage;
  return Anywhere;
}

static void writeRegion(json::OStream &J, const Frame &F) {
  J.attribute("startLine", std::max(F.Line, 1U));
  if (F.Line && F.Column)
    J.attribute("startColumn", F.Column);
  if (!F.Source.empty())
    J.attributeObject("snippet", [&] { J.attribute("text", F.Source); });
}

static void writeLocation(json::OStream &J, const Frame &F) {
  if (hasSource(F))
    J.attributeObject("physicalLocation", [&] {
      J.attributeObject("artifactLocation", [&] {
        J.attribute("uri", toUri(F.File->Path));
        if (F.File->IsInTree)
          J.attribute("uriBaseId", SourceRootId);
      });
      J.attributeObject("region", [&] { writeRegion(J, F); });
    });
  if (!F.Function.empty())
    J.attributeArray("logicalLocations", [&] {
      J.object([&] { J.attribute("fullyQualifiedName", F.Function); });
    });
}

static void writeFrames(json::OStream &J, ArrayRef<Frame> Stack) {
  J.attributeArray("frames", [&] {
    for (const Frame &F : Stack)
      J.object(
          [&] { J.attributeObject("location", [&] { writeLocation(J, F); }); });
  });
}

/// What led up to the finding, and then its calls from the outermost in.
static void writeCodeFlow(json::OStream &J, const Finding &F,
                          const Frame &Primary) {
  const auto Step = [&J](const Frame &Where, const Twine &Text) {
    if (hasSource(Where))
      J.object([&] {
        J.attributeObject("location", [&] {
          writeLocation(J, Where);
          writeMessage(J, Text.str());
        });
      });
  };
  const auto Steps = [&] {
    for (const Frame &Each : F.History)
      Step(Each, Each.Event + " here");
    const bool StartsAtSource = !F.Stack.empty() && hasSource(F.Stack.front());
    for (const Frame &Caller : reverse(F.Stack.drop_front(StartsAtSource)))
      Step(Caller, "in " + Caller.Function);
    Step(StartsAtSource ? F.Stack.front() : Primary, F.Kind);
  };
  J.attributeArray("threadFlows", [&] {
    J.object([&] { J.attributeArray("locations", Steps); });
  });
}

static void writeResult(json::OStream &J, const Results &R, const Finding &F,
                        const SourceFile &FrontPage) {
  J.attribute("ruleId", F.Kind);
  J.attribute("level", "error");
  const std::string Access = F.describeAccess();
  writeMessage(J, F.title() + (Access.empty() ? "" : ": ") + Access + ".");
  const Frame Primary = primaryLocation(F, FrontPage);
  J.attributeArray("locations",
                   [&] { J.object([&] { writeLocation(J, Primary); }); });
  J.attributeArray("codeFlows",
                   [&] { J.object([&] { writeCodeFlow(J, F, Primary); }); });
  if (!F.Stack.empty())
    J.attributeArray("stacks",
                     [&] { J.object([&] { writeFrames(J, F.Stack); }); });
  J.attributeObject("partialFingerprints", [&] {
    const std::string Print = utohexstr(F.Fingerprint, /*LowerCase=*/true, 16) +
                              ":" + utostr(F.Ordinal);
    J.attribute("cudasan/v1", Print);
    // The only fingerprint that GitHub reads.
    J.attribute("primaryLocationLineHash", Print);
  });
  if (R.HasBaseline)
    J.attribute("baselineState", F.IsNew ? "new" : "unchanged");
  J.attribute("occurrenceCount", F.Reports);
  J.attributeObject("properties", [&] {
    if (!F.Kernel.empty())
      J.attribute("kernel", F.Kernel);
    if (!F.Range.empty())
      J.attribute("range", F.Range);
    if (!F.Tests.empty())
      J.attribute("tests", json::Array(F.Tests));
    J.attribute("report", F.Text);
  });
}

static json::Value describeRule(StringRef Kind) {
  const StringRef Meaning = StringSwitch<StringRef>(Kind)
#define ERROR_KIND(Enumerator, Name, Meaning) .Case(Name, Meaning)
#include "runtime/common/ErrorKinds.def"
                                .Default("A bug that CudaSanitizer reported.");
  const auto Text = [](const Twine &Words) {
    return json::Object{{"text", Words.str()}};
  };
  return json::Object{
      {"id", Kind},
      {"shortDescription", Text("CudaSanitizer: " + Kind)},
      {"fullDescription", Text(Meaning)},
      {"help",
       Text(Meaning +
            " The result's 'report' property has the whole "
            "report. To accept one, add '" +
            Kind + ":FUNCTION' to the file of 'cudasan run --suppressions'.")}};
}

static json::Value describeTool(const Results &R) {
  SetVector<StringRef> Kinds;
  for (const Finding &F : R.Findings)
    Kinds.insert(F.Kind);
  json::Array Rules;
  for (const StringRef Kind : Kinds)
    Rules.push_back(describeRule(Kind));
  return json::Object{{"driver", json::Object{{"name", "cudasan"},
                                              {"version", config::Version},
                                              {"rules", std::move(Rules)}}}};
}

static void writeLaunches(json::OStream &J, const LaunchTable &Table) {
  const auto WriteCounts = [&J](LaunchCounts Counts) {
    J.attribute("launches", Counts.All);
    J.attribute("checkedLaunches", Counts.Checked);
    J.attribute("uncheckedLaunches", Counts.unchecked());
  };
  J.attributeArray("libraries", [&] {
    for (const LibraryLaunches &L : Table.libraries())
      J.object([&] {
        J.attribute("library", L.Library);
        WriteCounts(L.Counts);
      });
  });
  J.attributeArray("kernels", [&] {
    for (const KernelLaunches &K : Table.kernels())
      J.object([&] {
        J.attribute("kernel", K.Kernel);
        J.attribute("library", K.Library);
        WriteCounts(K.Counts);
      });
  });
}

static void writeInvocation(json::OStream &J, const Results &R) {
  const auto Notify = [&](StringRef Level, StringRef Text) {
    J.object([&] {
      J.attribute("level", Level);
      writeMessage(J, Text);
    });
  };
  J.attribute("executionSuccessful", R.Errors.empty());
  J.attributeArray("toolExecutionNotifications", [&] {
    for (const std::string &Text : R.Errors)
      Notify("error", Text);
    for (const std::string &Note : R.notes())
      Notify("warning", Note);
    Notify("note", R.describeCoverage());
    if (const std::string Unlisted = R.describeUnlisted(); !Unlisted.empty())
      Notify("note", Unlisted);
  });
  J.attributeObject("properties", [&] {
    for (const auto &[Name, Count] : R.coverage())
      J.attribute(Name, Count);
    if (!R.ByKernel.empty())
      writeLaunches(J, R.ByKernel);
  });
}

static void writeRun(json::OStream &J, const Results &R,
                     const SourceTree &Sources) {
  J.attribute("tool", describeTool(R));
  J.attribute("originalUriBaseIds",
              json::Object{{SourceRootId,
                            json::Object{{"uri", toUri(Sources.root())}}}});
  J.attributeArray("invocations",
                   [&] { J.object([&] { writeInvocation(J, R); }); });
  const SourceFile FrontPage = Sources.frontPage();
  J.attributeArray("results", [&] {
    for (const Finding &F : R.Findings)
      J.object([&] { writeResult(J, R, F, FrontPage); });
  });
}

void writeSarif(raw_ostream &Out, const Results &R, const SourceTree &Sources) {
  json::OStream J(Out);
  J.object([&] {
    J.attribute("$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/"
                           "errata01/os/schemas/sarif-schema-2.1.0.json");
    J.attribute("version", "2.1.0");
    J.attributeArray("runs",
                     [&] { J.object([&] { writeRun(J, R, Sources); }); });
  });
  Out << '\n';
}

} // namespace cudasan::driver
