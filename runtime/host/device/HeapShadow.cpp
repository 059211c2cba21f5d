#include "runtime/host/device/HeapShadow.h"

#include "runtime/host/support/Output.h"
#include "runtime/host/support/StackTrace.h"

#include <algorithm>
#include <map>

using namespace cudasan;

size_t HeapShadow::chosenLimit() {
  const size_t Limit = Context.limit(cudaLimitMallocHeapSize);
  return Limit == PreparedLimit ? Chosen : Limit;
}

void HeapShadow::noteChoice() {
  PreparedLimit = 0;
  if (IsWanted)
    prepare();
}

void HeapShadow::prepare() {
  IsWanted = true;
  const size_t Limit = Context.limit(cudaLimitMallocHeapSize);
  if (Limit == PreparedLimit)
    return;
  Chosen = Limit;
  // A redzone nearly doubles the smallest block. CUDA refuses a new limit only
  // once the heap is in use.
  constexpr size_t MostAdded = size_t(1) << 30;
  const size_t Added = std::min(2 * Chosen, MostAdded);
  const bool IsWidened =
      Context.setLimit(cudaLimitMallocHeapSize, Chosen + Added);
  PreparedLimit = Context.limit(cudaLimitMallocHeapSize);

  // CUDA rounds the heap up, and keeps its own headers in it.
  const size_t Count =
      (PreparedLimit + 2 * abi::PageSize) >> abi::HeapGranuleShift;
  const size_t Size =
      Count * (sizeof(abi::HeapEntry) + abi::HeapGranuleSize / 8);
  const uint64_t Entries =
      IsWidened && Count <= UINT32_MAX ? Context.allocate(Size) : 0;
  if (!Entries)
    return warn("the device heap goes unchecked: it is already in use, or the "
                "device has no room for its redzones and shadow");
  DeviceBytes += Size;
  Table = {reinterpret_cast<abi::HeapEntry *>(Entries),
           std::min(Added / 4, size_t(options().QuarantineSizeMb) << 20),
           uint32_t(Count)};
  Context.write(Address, &Table, sizeof Table);
  Context.finishWrites();
}

// Texts are padded to words, and a longer read could leave their array.
std::string HeapShadow::readText(uint64_t At) {
  std::string Text;
  for (char Word[4]; Context.read(At + Text.size(), Word, sizeof Word);) {
    Text.append(Word, std::find(Word, std::end(Word), 0));
    if (std::count(Word, std::end(Word), 0))
      break;
  }
  return Text;
}

Stack HeapShadow::readStack(uint64_t Location) {
  Stack Frames;
  for (abi::Location L; Location && Context.read(Location, &L, sizeof L);) {
    const auto Target = [&](const auto &Field) -> uint64_t {
      const auto Offset = reinterpret_cast<const char *>(&Field) -
                          reinterpret_cast<const char *>(&L);
      return Field.Distance ? Location + Offset + Field.Distance : 0;
    };
    const auto Text = [&](const abi::Ref<char> &Field) {
      return Field.Distance ? readText(Target(Field)) : "";
    };
    Frames.push_back({demangle(Text(L.Function)), Text(L.File), L.Line,
                      L.Column, L.IsUserCode != 0, Text(L.SourceLine)});
    Location = Target(L.InlinedAt);
  }
  return Frames;
}

std::vector<Report> HeapShadow::findLeaks() {
  constexpr size_t EntriesPerRead = size_t(1) << 16;
  std::map<const abi::Location *, Report> ByPlace;
  std::vector<abi::HeapEntry> Entries;
  for (size_t First = 0; First < Table.EntryCount; First += EntriesPerRead) {
    Entries.resize(std::min(EntriesPerRead, Table.EntryCount - First));
    if (!Context.read(reinterpret_cast<uint64_t>(Table.Entries + First),
                      Entries.data(), Entries.size() * sizeof(abi::HeapEntry)))
      break;
    for (const abi::HeapEntry &E : Entries)
      if (E.Bounds.isLive()) {
        Report &R = ByPlace[E.Allocated];
        R.Address = E.Bounds.Begin;
        ++R.LeakedCount;
        R.LeakedBytes += E.Bounds.End - E.Bounds.Begin;
      }
  }
  if (MayHaveUnseenFrees && !ByPlace.empty()) {
    warn("leaks from the device heap go unchecked: some blocks were not seen "
         "to be freed, but a kernel without checks may have freed them");
    return {};
  }
  std::vector<Report> Leaks;
  for (auto &[Place, R] : ByPlace) {
    R.Kind = ErrorKind::MemoryLeak;
    R.Call = "device malloc";
    R.Where = readStack(reinterpret_cast<uint64_t>(Place));
    Leaks.push_back(std::move(R));
  }
  return Leaks;
}
