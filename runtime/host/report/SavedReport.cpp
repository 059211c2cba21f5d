#include "runtime/host/report/SavedReport.h"

#include "runtime/common/RunDirectory.h"
#include "runtime/host/support/Output.h"
#include "runtime/host/support/SavedRun.h"

#include <nlohmann/json.hpp>

using namespace cudasan;
using Json = nlohmann::ordered_json;

static Json describeFrame(const StackFrame &F) {
  return {{"function", F.Function}, {"file", F.File},
          {"line", F.Line},         {"column", F.Column},
          {"user", F.IsUserCode},   {"source", F.SourceLine}};
}

static Json describeHistory(const Report &R) {
  Json History = Json::array();
  const auto Add = [&History](const char *Event, const Stack &Where) {
    if (const StackFrame *Blamed = blamedFrame(Where))
      History.emplace_back(describeFrame(*Blamed))["event"] = Event;
  };
  if (R.Nearest && R.Nearest->Allocated)
    Add("allocated", R.Nearest->Allocated->Where);
  if (R.Nearest && R.Nearest->Freed)
    Add("freed", R.Nearest->Freed->Where);
  if (R.Texture && R.Texture->Created)
    Add("created", R.Texture->Created->Where);
  if (R.Texture && R.Texture->Destroyed)
    Add("destroyed", R.Texture->Destroyed->Where);
  if (R.Texture && R.Texture->Freed)
    Add("freed", R.Texture->Freed->Where);
  if (R.By && !R.By->Places.empty())
    Add("launched", R.By->Places.front());
  if (R.Race) {
    Add("accessed with no order", R.Race->Earlier.Where);
    if (R.Race->Later.Enqueued)
      Add("launched", R.Race->Later.Enqueued->Where);
  }
  return History;
}

static Json describeStep(const std::string &Name, const Stack &Where) {
  const StackFrame *Blamed = blamedFrame(Where);
  Json Step = Blamed ? describeFrame(*Blamed) : Json::object();
  Step["event"] = Name;
  return Step;
}

static Json describeTimeline(const StreamRace &Race) {
  const auto NameLane = [&Race](const RaceParty &P) {
    if (Race.Earlier.Stream == Race.Later.Stream)
      return P.Name + " in " + P.Stream;
    return P.Stream.empty() ? P.Name : P.Stream;
  };
  Json Timeline = {{"lanes", {NameLane(Race.Earlier), NameLane(Race.Later)}},
                   {"steps", Json::array()},
                   {"remedy", Race.Remedy}};
  if (Race.LastOrdered)
    Timeline["ordered"] =
        describeStep(Race.LastOrdered->Name, Race.LastOrdered->Where);
  for (const TimelineStep &Each : Race.Timeline) {
    Json &Step =
        Timeline["steps"].emplace_back(describeStep(Each.Name, Each.Where));
    Step["lane"] = int(Each.IsInLaterStream);
    Step["races"] = Each.Races;
  }
  return Timeline;
}

void saved::report(const Report &R, bool IsFinal) {
  if (!isEnabled())
    return;
  Json Fields = {{"kind", nameOf(R.Kind)},
                 {"text", formatReport(R, "", "")},
                 {"final", IsFinal},
                 {"history", describeHistory(R)},
                 {"stack", Json::array()}};
  if (const std::string Folded =
          formatReport(R, "", "", {/*InColor=*/false, options().FoldReports});
      Fields["text"] != Folded)
    Fields["folded"] = Folded;
  if (const std::optional<int> Stream = logStream();
      Stream && !options().PrintLimit)
    Fields["stream"] = identifyStream(*Stream);
  if (const StackFrame *Site = siteOf(R))
    Fields["site"] = describeFrame(*Site);
  for (const StackFrame &F : R.Where)
    Fields["stack"].push_back(describeFrame(F));
  if (R.By)
    Fields["kernel"] = R.By->Kernel;
  if (R.Race && !R.Race->Later.Symbol.empty())
    Fields["kernel"] = R.Race->Later.Name;
  if (R.Race)
    Fields["timeline"] = describeTimeline(*R.Race);
  if (!R.Suspects.empty())
    Fields["kernel"] = Fields["site"]["function"] = nameSuspects(R);
  if (const std::string Test = testOf(R); !Test.empty())
    Fields["test"] = Test;
  if (!R.Range.empty())
    Fields["range"] = R.Range;
  if (R.Access && R.Access->Size)
    Fields["access"] = {{"write", R.Access->Type == abi::AccessType::Write},
                        {"size", R.Access->Size}};
  if (R.Nearest && (!R.Access || R.Access->Size))
    Fields["object"] = {{"noun", nounFor(*R.Nearest)},
                        {"size", R.Nearest->End - R.Nearest->Begin},
                        {"offset", int64_t(R.Address - R.Nearest->Begin)}};
  record("report", Fields);
}
