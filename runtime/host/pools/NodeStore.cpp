#include "runtime/host/pools/NodeStore.h"

#include "runtime/host/support/Output.h"

#include <utility>

using namespace cudasan;

NodeStore::Slot::~Slot() {
  if (!In)
    return;
  In->IsTaken[Index].store(false, std::memory_order_release);
  --In->Count;
}

void NodeStore::send() {
  if (FirstUnsent == Next)
    return;
  const Chunk &C = Chunks[Current];
  Storage.write(C.Address + FirstUnsent * sizeof(abi::RegionNode),
                &C.Nodes[FirstUnsent],
                (Next - FirstUnsent) * sizeof(abi::RegionNode));
  FirstUnsent = Next;
  HasSent = true;
}

void NodeStore::flush() {
  send();
  if (std::exchange(HasSent, false))
    Storage.finishWrites();
}

// Only a chunk that is half empty is worth a pass.
void NodeStore::moveToNextChunk() {
  send();
  FirstUnsent = Next = 0;
  for (size_t Tried = 0; Tried < Chunks.size(); ++Tried)
    if (Current = (Current + 1) % Chunks.size();
        Chunks[Current].Slots->Count <= ChunkNodes / 2)
      return;
  const uint64_t Address = Storage.allocate(abi::PageSize);
  if (!Address)
    fatal("CUDA refused the memory for the regions of the program's pools");
  Current = Chunks.size();
  Chunks.push_back({Address, std::vector<abi::RegionNode>(ChunkNodes),
                    std::make_shared<Occupancy>()});
}

void NodeStore::store(const abi::RegionNode &Node, Slot &Into) {
  for (;; ++Next) {
    if (Chunks.empty() || Next == ChunkNodes)
      moveToNextChunk();
    if (!Chunks[Current].Slots->IsTaken[Next].load(std::memory_order_acquire))
      break;
  }
  Chunk &C = Chunks[Current];
  C.Slots->IsTaken[Next].store(true, std::memory_order_relaxed);
  ++C.Slots->Count;
  C.Nodes[Next] = Node;
  Into.Address = reinterpret_cast<const abi::RegionNode *>(C.Address) + Next;
  Into.In = C.Slots;
  Into.Index = Next++;
}
