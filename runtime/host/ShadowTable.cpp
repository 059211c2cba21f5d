#include "runtime/host/ShadowTable.h"

#include "runtime/host/Output.h"

#include <algorithm>

using namespace cudasan;
using namespace cudasan::abi;

constexpr size_t ChunkSize = PageSize;

static bool isEmpty(ShadowEntry Entry) { return Entry.End == 0; }

void ShadowTable::Node::fill(uint32_t Begin, uint32_t End, ShadowEntry Entry) {
  for (uint32_t I = Begin; I < End; ++I) {
    UsedEntries += uint32_t(isEmpty(Entries[I])) - uint32_t(isEmpty(Entry));
    Entries[I] = Entry;
  }
  DirtyBegin = std::min(DirtyBegin, Begin);
  DirtyEnd = std::max(DirtyEnd, End);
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
  if (Pages.DirtyEnd == 0)
    TouchedRegions.push_back(Region);
  return Pages;
}

ShadowTable::Node &ShadowTable::granulesOf(uint64_t Page,
                                           ShadowEntry PageEntry) {
  Node &Granules = GranuleNodes[Page];
  if (Granules.DirtyEnd == 0)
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

void ShadowTable::assignInPage(uint64_t Page, uint32_t First, uint32_t End,
                               ShadowEntry Entry) {
  Node &Pages = pagesOf(Page / PagesPerRegion % RegionCount);
  const uint32_t Index = Page % PagesPerRegion;
  if (End - First < GranulesPerPage) {
    const bool WasSplit = Pages.Entries[Index].isSplit();
    Node &Granules = granulesOf(Page, Pages.Entries[Index]);
    Granules.fill(First, End, Entry);
    if (Granules.UsedEntries != 0) {
      if (!WasSplit)
        Pages.fill(Index, Index + 1,
                   ShadowEntry::split(int64_t(Granules.Address)));
      return;
    }
  }
  if (const auto Split = GranuleNodes.find(Page); Split != GranuleNodes.end()) {
    RetiredNodes.push_back(Split->second.Address);
    GranuleNodes.erase(Split);
  }
  Pages.fill(Index, Index + 1, Entry);
}

void ShadowTable::upload(NodeMap &Nodes, std::vector<uint64_t> &Touched) {
  for (const uint64_t Key : Touched) {
    const auto Found = Nodes.find(Key);
    if (Found == Nodes.end() || Found->second.DirtyEnd == 0)
      continue;
    Node &N = Found->second;
    Storage.write(N.Address + N.DirtyBegin * sizeof(ShadowEntry),
                  &N.Entries[N.DirtyBegin],
                  (N.DirtyEnd - N.DirtyBegin) * sizeof(ShadowEntry));
    N.DirtyBegin = UINT32_MAX;
    N.DirtyEnd = 0;
  }
  Touched.clear();
}

void ShadowTable::apply(const std::vector<ShadowUpdate> &Updates) {
  if (Updates.empty())
    return;
  for (const ShadowUpdate &U : Updates) {
    const uint64_t End = (U.End + GranuleSize - 1) >> GranuleShift;
    for (uint64_t Granule = U.Begin >> GranuleShift; Granule < End;) {
      const uint32_t First = Granule % GranulesPerPage;
      const uint32_t Count =
          std::min<uint64_t>(End - Granule, GranulesPerPage - First);
      assignInPage(Granule / GranulesPerPage, First, First + Count, U.Entry);
      Granule += Count;
    }
  }

  // Children go first, so that a running kernel never follows a pointer to
  // entries that are not there yet.
  upload(GranuleNodes, TouchedPages);
  upload(PageNodes, TouchedRegions);
  for (const uint64_t Region : NewRegions)
    Storage.write(Regions + Region * sizeof(uint64_t),
                  &PageNodes[Region].Address, sizeof(uint64_t));
  NewRegions.clear();
  Storage.finishWrites();
  SpareNodes.insert(SpareNodes.end(), RetiredNodes.begin(), RetiredNodes.end());
  RetiredNodes.clear();
}
