// SARIF 2.1.0, streamed, with one rule for each kind that was found.

#include "driver/Config.h"
#include "driver/runs/Formats.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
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

static void writeRegion(json::OStream &J, const Frame &F) {
  J.attribute("startLine", F.Line);
  if (F.Column)
    J.attribute("startColumn", F.Column);
  if (!F.Source.empty())
    J.attributeObject("snippet", [&] { J.attribute("text", F.Source); });
}

static void writeLocation(json::OStream &J, const Frame &F) {
  if (F.File)
    J.attributeObject("physicalLocation", [&] {
      J.attributeObject("artifactLocation", [&] {
        J.attribute("uri", toUri(F.File->Path));
        if (F.File->IsInTree)
          J.attribute("uriBaseId", SourceRootId);
      });
      if (F.Line)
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

static void writeResult(json::OStream &J, const Results &R, const Finding &F) {
  J.attribute("ruleId", F.Kind);
  J.attribute("level", "error");
  const std::string Access = F.describeAccess();
  writeMessage(J, F.title() + (Access.empty() ? "" : ": ") + Access + ".");
  if (F.Site.File || !F.Site.Function.empty())
    J.attributeArray("locations",
                     [&] { J.object([&] { writeLocation(J, F.Site); }); });
  if (!F.Stack.empty())
    J.attributeArray("stacks",
                     [&] { J.object([&] { writeFrames(J, F.Stack); }); });
  J.attributeObject("partialFingerprints", [&] {
    J.attribute("cudasan/v1", utohexstr(F.Fingerprint, /*LowerCase=*/true, 16) +
                                  ":" + utostr(F.Ordinal));
  });
  if (R.HasBaseline)
    J.attribute("baselineState", F.IsNew ? "new" : "unchanged");
  J.attribute("occurrenceCount", F.Reports);
  J.attributeObject("properties", [&] {
    if (!F.Kernel.empty())
      J.attribute("kernel", F.Kernel);
    if (!F.Range.empty())
      J.attribute("range", F.Range);
    J.attribute("report", F.Text);
  });
}

static json::Value describeTool(const Results &R) {
  SetVector<StringRef> Kinds;
  for (const Finding &F : R.Findings)
    Kinds.insert(F.Kind);
  json::Array Rules;
  for (const StringRef Kind : Kinds)
    Rules.push_back(json::Object{
        {"id", Kind},
        {"shortDescription",
         json::Object{{"text", ("CudaSanitizer: " + Kind).str()}}}});
  return json::Object{{"driver", json::Object{{"name", "cudasan"},
                                              {"version", config::Version},
                                              {"rules", std::move(Rules)}}}};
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
    for (const auto &Entry : R.Errors)
      Notify("error", Entry.first);
    for (const std::string &Note : R.notes())
      Notify("warning", Note);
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
  J.attributeArray("results", [&] {
    for (const Finding &F : R.Findings)
      J.object([&] { writeResult(J, R, F); });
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
