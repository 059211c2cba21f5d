#include "runtime/host/device/ShadowTable.h"

#include "runtime/host/support/Output.h"

#include <algorithm>
#include <utility>

using namespace cudasan;
using namespace cudasan::abi;

constexpr size_t ChunkSize = PageSize;

static bool isEmpty(ShadowEntry Entry) { return Entry.End == 0; }

// Calls Visit(Page, First, End) with the granules that the range touches.
template <class Visitor>
static void forEachPage(uint64_t Begin, uint64_t End, Visitor Visit) {
  const uint64_t Limit = (End + GranuleSize - 1) >> GranuleShift;
  for (uint64_t Granule = Begin >> GranuleShift; Granule < Limit;) {
    const uint32_t First = Granule % GranulesPerPage;
    const uint32_t Count =
        std::min<uint64_t>(Limit - Granule, GranulesPerPage - First);
    Visit(Granule / GranulesPerPage, First, First + Count);
    Granule += Count;
  }
}

void ShadowTable::Node::fill(uint32_t Begin, uint32_t End, ShadowEntry Entry) {
  for (uint32_t I = Begin; I < End; ++I) {
    UsedEntries += uint32_t(isEmpty(Entries[I])) - uint32_t(isEmpty(Entry));
    Entries[I] = Entry;
  }
  Dirty.emplace_back(Begin, End);
}

ShadowTable::ShadowTable(DeviceStorage &Storage) : Storage(Storage) {
  const std::vector<uint64_t> Unused(
      RegionCount, allocate(PagesPerRegion * sizeof(ShadowEntry)));
  Regions = allocate(RegionCount * sizeof(uint64_t));
  Storage.write(Regions, Unused.data(), RegionCount * sizeof(uint64_t));
  Storage.finishWrites();
}

ShadowRoot ShadowTable::root() const {
  return {reinterpret_cast<const ShadowEntry *const *>(Regions),
          RegionCount - 1, PagesPerRegion - 1};
}

uint64_t ShadowTable::allocate(size_t Size) {
  if (ChunkRoom < Size) {
    Chunk = Storage.allocate(ChunkSize);
    if (!Chunk)
      fatal("the device has no memory left for the shadow table; lower "
            "quarantine_size_mb, or leave a few MiB free");
    ChunkRoom = ChunkSize;
    DeviceBytes += ChunkSize;
  }
  ChunkRoom -= Size;
  return Chunk + ChunkRoom;
}

ShadowTable::Node &ShadowTable::pagesOf(uint64_t Region) {
  Node &Pages = PageNodes[Region];
  if (!Pages.Address) {
    Pages.Address = allocate(PagesPerRegion * sizeof(ShadowEntry));
    Pages.Entries.resize(PagesPerRegion);
    NewRegions.push_back(Region);
  }
  if (Pages.Dirty.empty())
    TouchedRegions.push_back(Region);
  return Pages;
}

ShadowTable::Node &ShadowTable::granulesOf(uint64_t Page,
                                           ShadowEntry PageEntry) {
  Node &Granules = GranuleNodes[Page];
  if (Granules.Dirty.empty())
    TouchedPages.push_back(Page);
  if (Granules.Address)
    return Granules;
  if (SpareNodes.empty())
    SpareNodes.push_back(allocate(GranulesPerPage * sizeof(ShadowEntry)));
  Granules.Address = SpareNodes.back();
  SpareNodes.pop_back();
  Granules.Entries.resize(GranulesPerPage);
  Granules.fill(0, GranulesPerPage, PageEntry);
  return Granules;
}

void ShadowTable::setPage(uint64_t Page, ShadowEntry Entry) {
  if (const auto Split = GranuleNodes.find(Page);
      Split != GranuleNodes.end() && !Entry.isSplit()) {
    RetiredNodes.push_back(Split->second.Address);
    GranuleNodes.erase(Split);
  }
  const uint32_t Index = Page % PagesPerRegion;
  pagesOf(Page / PagesPerRegion % RegionCount).fill(Index, Index + 1, Entry);
}

void ShadowTable::assignInPage(uint64_t Page, uint32_t First, uint32_t End,
                               ShadowEntry Entry) {
  if (Page == LastEmptied)
    LastEmptied.reset();
  if (End - First == GranulesPerPage)
    return setPage(Page, Entry);
  const ShadowEntry Before = pagesOf(Page / PagesPerRegion % RegionCount)
                                 .Entries[Page % PagesPerRegion];
  Node &Granules = granulesOf(Page, Before);
  Granules.fill(First, End, Entry);
  if (!Before.isSplit())
    setPage(Page, ShadowEntry::split(int64_t(Granules.Address)));
  if (Granules.UsedEntries != 0)
    return;
  if (const std::optional<uint64_t> Earlier = std::exchange(LastEmptied, Page))
    setPage(*Earlier, {});
}

void ShadowTable::upload(NodeMap &Nodes, std::vector<uint64_t> &Touched) {
  for (const uint64_t Key : Touched) {
    const auto Found = Nodes.find(Key);
    if (Found == Nodes.end())
      continue;
    Node &N = Found->second;
    std::sort(N.Dirty.begin(), N.Dirty.end());
    for (auto Next = N.Dirty.begin(); Next != N.Dirty.end();) {
      auto [Begin, End] = *Next;
      for (; Next != N.Dirty.end() && Next->first <= End; ++Next)
        End = std::max(End, Next->second);
      Storage.write(N.Address + Begin * sizeof(ShadowEntry), &N.Entries[Begin],
                    (End - Begin) * sizeof(ShadowEntry));
    }
    N.Dirty.clear();
  }
  Touched.clear();
}

void ShadowTable::apply(const std::vector<ShadowUpdate> &Updates) {
  send(Updates);
  finish();
}

void ShadowTable::send(const std::vector<ShadowUpdate> &Updates) {
  if (Updates.empty())
    return;
  IsSending = true;
  for (const ShadowUpdate &U : Updates)
    forEachPage(U.Begin, U.End,
                [&](uint64_t Page, uint32_t First, uint32_t End) {
                  assignInPage(Page, First, End, U.Entry);
                });

  // Children go first, so that a running kernel never follows a pointer to
  // entries that are not there yet.
  upload(GranuleNodes, TouchedPages);
  upload(PageNodes, TouchedRegions);
  for (const uint64_t Region : NewRegions)
    Storage.write(Regions + Region * sizeof(uint64_t),
                  &PageNodes[Region].Address, sizeof(uint64_t));
  NewRegions.clear();
}

void ShadowTable::finish() {
  if (!std::exchange(IsSending, false))
    return;
  Storage.finishWrites();
  SpareNodes.insert(SpareNodes.end(), RetiredNodes.begin(), RetiredNodes.end());
  RetiredNodes.clear();
}

std::vector<EntryRun> ShadowTable::entriesOf(uint64_t Begin,
                                             uint64_t End) const {
  std::vector<EntryRun> Runs;
  const auto Add = [&Runs](const Node &N, uint32_t Index, uint32_t Count) {
    const uint64_t Address = N.Address + Index * sizeof(ShadowEntry);
    if (Runs.empty() ||
        Runs.back().Address + Runs.back().Count * sizeof(ShadowEntry) !=
            Address)
      Runs.push_back({Address, 0});
    Runs.back().Count += Count;
  };
  forEachPage(Begin, End, [&](uint64_t Page, uint32_t First, uint32_t Limit) {
    const auto Pages = PageNodes.find(Page / PagesPerRegion % RegionCount);
    if (const auto Split = GranuleNodes.find(Page); Split != GranuleNodes.end())
      Add(Split->second, First, Limit - First);
    else if (Pages != PageNodes.end() && Limit - First == GranulesPerPage)
      Add(Pages->second, Page % PagesPerRegion, 1);
  });
  return Runs;
}
