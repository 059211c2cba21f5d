// The host's copy of one device's shadow table (see runtime/abi/Shadow.h), and
// the writes that bring the device up to date. It is not thread-safe.

#ifndef CUDASAN_HOST_DEVICE_SHADOWTABLE_H
#define CUDASAN_HOST_DEVICE_SHADOWTABLE_H

#include "runtime/abi/Shadow.h"
#include "runtime/common/Backend.h"

#include <unordered_map>

namespace cudasan {

// Gives Entry to every granule that [Begin, End) touches.
struct ShadowUpdate {
  uint64_t Begin;
  uint64_t End;
  abi::ShadowEntry Entry;
  // If set, the serial of the only device that reaches the memory without peer
  // access.
  uint64_t PrivateTo = 0;
};

// Consecutive entries on the device.
struct EntryRun {
  uint64_t Address;
  size_t Count;
};

class ShadowTable {
public:
  // Running out of device memory for the table is fatal, here and in apply().
  explicit ShadowTable(DeviceStorage &Storage);

  abi::ShadowRoot root() const;

  // Kernels may be running: they see an entry either before or after its
  // update.
  void apply(const std::vector<ShadowUpdate> &Updates);
  // The two halves of apply, between which other writes can share the wait.
  void send(const std::vector<ShadowUpdate> &Updates);
  void finish();

  // The entries of an allocation. They keep their addresses until the
  // allocation is removed, and no update to another allocation writes them.
  std::vector<EntryRun> entriesOf(uint64_t Begin, uint64_t End) const;

  size_t deviceBytes() const { return DeviceBytes; }

private:
  struct Node {
    uint64_t Address = 0;
    std::vector<abi::ShadowEntry> Entries;
    uint32_t UsedEntries = 0;
    std::vector<std::pair<uint32_t, uint32_t>> Dirty;

    void fill(uint32_t Begin, uint32_t End, abi::ShadowEntry Entry);
  };
  using NodeMap = std::unordered_map<uint64_t, Node>;

  uint64_t allocate(size_t Size);
  Node &pagesOf(uint64_t Region);
  Node &granulesOf(uint64_t Page, abi::ShadowEntry PageEntry);
  void assignInPage(uint64_t Page, uint32_t First, uint32_t End,
                    abi::ShadowEntry Entry);
  void setPage(uint64_t Page, abi::ShadowEntry Entry);
  void upload(NodeMap &Nodes, std::vector<uint64_t> &Touched);

  DeviceStorage &Storage;
  uint64_t Chunk = 0;
  size_t ChunkRoom = 0;
  size_t DeviceBytes = 0;
  uint64_t Regions = 0;
  NodeMap PageNodes;
  NodeMap GranuleNodes;
  std::vector<uint64_t> NewRegions, TouchedRegions, TouchedPages;
  // The page that became empty last. It stays split into granules, since the
  // next allocation is often there, and splitting a page writes all its
  // granules.
  std::optional<uint64_t> LastEmptied;
  bool IsSending = false;
  // A retired node is reused only once the device has stopped pointing to it.
  std::vector<uint64_t> RetiredNodes, SpareNodes;
};

} // namespace cudasan

#endif // CUDASAN_HOST_DEVICE_SHADOWTABLE_H
