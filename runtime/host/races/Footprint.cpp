#include "runtime/host/races/Footprint.h"

#include <algorithm>

using namespace cudasan;
using namespace cudasan::races;

// Of a strided copy, the later rows are left out.
constexpr uint64_t MostRows = 1U << 18;

static bool overlap(AddressRange A, AddressRange B) {
  return std::max(A.Begin, B.Begin) < std::min(A.End, B.End);
}

static AddressRange rangeOf(const Span &Side) {
  return {Side.address(), Side.Begin ? Side.address() + Side.Size : 0};
}

// The variable stands for the side that has no address.
static Span sideOf(const Transfer &T, const Span &Side) {
  const Span &Other = &Side == &T.To ? T.From : T.To;
  return Side.Begin || !T.Variable ? Side : Span{T.Variable, Other.Size};
}

Hull Hull::of(const Transfer &T) {
  return {rangeOf(sideOf(T, T.From)), rangeOf(sideOf(T, T.To))};
}

bool Hull::mayConflict(const Hull &Other) const {
  return overlap(Written, Other.Written) || overlap(Written, Other.Read) ||
         overlap(Read, Other.Written);
}

uint32_t Footprint::addSite(Site New) {
  Sites.push_back(std::move(New));
  return Sites.size() - 1;
}

void Footprint::add(uint32_t SiteNumber, uint64_t Begin, uint64_t End) {
  const BadAccess &Access = Sites[SiteNumber].Access;
  std::vector<Extent> &List =
      ByUse[Access.Type == abi::AccessType::Read     ? Read
            : Access.Kind == abi::AccessKind::Atomic ? Atomic
                                                     : Write];
  if (!List.empty() && List.back().SiteNumber == SiteNumber &&
      List.back().Begin <= Begin && Begin <= List.back().End)
    List.back().End = std::max(List.back().End, End);
  else if (Begin < End)
    List.push_back({Begin, End, SiteNumber});
}

void Footprint::add(const Span &Side, Site New) {
  if (!Side.Begin || Side.Size == 0)
    return;
  const uint32_t Number = addSite(std::move(New));
  const uint64_t Rows = std::min(Side.Rows * Side.Layers, MostRows);
  for (uint64_t Row = 0; Row < Rows; ++Row) {
    const uint64_t Begin = Side.addressOfRow(Row);
    add(Number, Begin, Begin + Side.Width);
  }
}

void Footprint::add(const Transfer &T, CallRecord Call) {
  add(sideOf(T, T.From), {{abi::AccessType::Read}, {}, Call});
  add(sideOf(T, T.To), {{abi::AccessType::Write}, {}, Call});
}

// Where sites overlap, one of them is enough to blame.
void Footprint::seal() {
  for (std::vector<Extent> &List : ByUse) {
    std::sort(List.begin(), List.end(), [](const Extent &A, const Extent &B) {
      return std::tie(A.Begin, B.End, A.SiteNumber) <
             std::tie(B.Begin, A.End, B.SiteNumber);
    });
    std::vector<Extent> Kept;
    for (const Extent &Next : List) {
      const uint64_t Covered = Kept.empty() ? 0 : Kept.back().End;
      if (Next.End <= Covered)
        continue;
      if (Next.Begin <= Covered && Kept.back().SiteNumber == Next.SiteNumber)
        Kept.back().End = Next.End;
      else
        Kept.push_back(
            {std::max(Next.Begin, Covered), Next.End, Next.SiteNumber});
    }
    List = std::move(Kept);
  }
}

size_t Footprint::extentCount() const {
  return ByUse[Read].size() + ByUse[Write].size() + ByUse[Atomic].size();
}

Hull Footprint::hull() const {
  Hull Found = {{UINT64_MAX, 0}, {UINT64_MAX, 0}};
  for (const Use Each : {Read, Write, Atomic})
    if (const std::vector<Extent> &List = ByUse[Each]; !List.empty()) {
      AddressRange &Range = Each == Read ? Found.Read : Found.Written;
      Range = {std::min(Range.Begin, List.front().Begin),
               std::max(Range.End, List.back().End)};
    }
  return Found;
}

static std::vector<Extent>::const_iterator
firstEndingAfter(const std::vector<Extent> &List, uint64_t Address) {
  return std::partition_point(
      List.begin(), List.end(),
      [Address](const Extent &E) { return E.End <= Address; });
}

bool Footprint::touches(AddressRange Range) const {
  AddressRange Gap = Range;
  return !narrow(Range, abi::AccessType::Write, Gap);
}

bool Footprint::narrow(AddressRange Access, abi::AccessType Type,
                       AddressRange &Gap) const {
  for (const Use Each : {Read, Write, Atomic}) {
    if (Each == Read && Type == abi::AccessType::Read)
      continue;
    const std::vector<Extent> &List = ByUse[Each];
    const auto Next = firstEndingAfter(List, Access.Begin);
    if (Next != List.end() && Next->Begin < Access.End)
      return false;
    if (Next != List.end())
      Gap.End = std::min(Gap.End, Next->Begin);
    if (Next != List.begin())
      Gap.Begin = std::max(Gap.Begin, std::prev(Next)->End);
  }
  return true;
}

void Footprint::forEachConflict(
    const Footprint &Other,
    FunctionRef<void(const Extent &, const Extent &)> Visit) const {
  // Searching from the shorter list keeps a copy against a kernel cheap.
  const auto Intersect = [](const std::vector<Extent> &Few,
                            const std::vector<Extent> &Many, auto Found) {
    for (const Extent &E : Few)
      for (auto Each = firstEndingAfter(Many, E.Begin);
           Each != Many.end() && Each->Begin < E.End; ++Each)
        Found(E, *Each);
  };
  for (const Use Own : {Write, Atomic, Read})
    for (const Use Others : {Read, Write, Atomic}) {
      if (Own == Others && Own != Write)
        continue;
      if (ByUse[Own].size() <= Other.ByUse[Others].size())
        Intersect(ByUse[Own], Other.ByUse[Others], Visit);
      else
        Intersect(Other.ByUse[Others], ByUse[Own],
                  [Visit](const Extent &A, const Extent &B) { Visit(B, A); });
    }
}
