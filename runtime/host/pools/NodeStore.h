// The device memory that holds the nodes of views. It is not thread-safe, but
// any thread may drop a slot.

#ifndef CUDASAN_HOST_POOLS_NODESTORE_H
#define CUDASAN_HOST_POOLS_NODESTORE_H

#include "runtime/abi/Regions.h"
#include "runtime/common/BackendContext.h"

#include <atomic>
#include <vector>

namespace cudasan {

class NodeStore {
  static constexpr size_t ChunkNodes = abi::PageSize / sizeof(abi::RegionNode);

  // A slot can outlive its device, in a graph.
  struct Occupancy {
    std::atomic<bool> IsTaken[ChunkNodes] = {};
    std::atomic<size_t> Count = 0;
  };

public:
  // One node's place, which is free again once this is destroyed.
  class Slot {
  public:
    Slot() = default;
    Slot(const Slot &) = delete;
    ~Slot();
    // Null until the node is stored.
    const abi::RegionNode *address() const { return Address; }

  private:
    friend NodeStore;
    const abi::RegionNode *Address = nullptr;
    std::shared_ptr<Occupancy> In;
    size_t Index = 0;
  };

  explicit NodeStore(DeviceStorage &Storage) : Storage(Storage) {}

  // The device has the node after the next flush.
  void store(const abi::RegionNode &Node, Slot &Into);
  void flush();
  size_t deviceBytes() const { return Chunks.size() * abi::PageSize; }

private:
  struct Chunk {
    uint64_t Address;
    std::vector<abi::RegionNode> Nodes;
    std::shared_ptr<Occupancy> Slots;
  };

  void send();
  void moveToNextChunk();

  DeviceStorage &Storage;
  std::vector<Chunk> Chunks;
  // Slots are taken in turn, so that one write sends many new nodes. It
  // rewrites the live ones between them with the bytes that they have.
  size_t Current = 0, FirstUnsent = 0, Next = 0;
  bool HasSent = false;
};

} // namespace cudasan

#endif // CUDASAN_HOST_POOLS_NODESTORE_H
