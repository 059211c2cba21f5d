// Reports a library's function that computes with an operand of which nothing
// has been written. Any thread may call it.
//
// Only the bytes can tell, and only once the stream has got to the call. That
// costs a copy, and a wait if the operand starts with poison. So an operand is
// looked at the first time that it is used, and only a sample of those from one
// place.

#ifndef CUDASAN_HOST_UNINIT_UNWRITTENOPERANDS_H
#define CUDASAN_HOST_UNINIT_UNWRITTENOPERANDS_H

#include "runtime/host/uninit/UninitTracker.h"

#include <functional>
#include <unordered_map>
#include <unordered_set>

namespace cudasan {

class UnwrittenOperands final : public Observer {
public:
  // Gives the block of a pool that holds an address.
  using BlockFinder = std::function<std::optional<Region>(uint64_t)>;

  UnwrittenOperands(AllocationRegistry &Registry, UninitTracker &Uninit,
                    Reporter &Reports, BlockFinder FindBlock)
      : Registry(Registry), Uninit(Uninit), Reports(Reports),
        FindBlock(std::move(FindBlock)) {}

  void beforeLibraryCall(const LibraryCall &Call) override;

private:
  std::optional<Allocation> findIfNew(const Operand &Of);
  bool isDue();
  bool awaitStream(Device &Owner, cudaStream_t Stream);
  bool isUnwrittenAtCall(const Allocation &A, const Operand &Of,
                         cudaStream_t Stream);

  AllocationRegistry &Registry;
  UninitTracker &Uninit;
  Reporter &Reports;
  const BlockFinder FindBlock;
  std::atomic<unsigned> Timeouts = 0;

  // Hashes of an allocation's number and an address in it. The registry's lock
  // guards them.
  std::unordered_set<uint64_t> Seen;

  std::mutex Mutex;
  std::unordered_map<StackTrace, uint64_t> CountByPlace;
};

} // namespace cudasan

#endif // CUDASAN_HOST_UNINIT_UNWRITTENOPERANDS_H
