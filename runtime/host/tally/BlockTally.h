// How many blocks cuda-race and cuda-sync have checked. Any thread may call it.

#ifndef CUDASAN_HOST_TALLY_BLOCKTALLY_H
#define CUDASAN_HOST_TALLY_BLOCKTALLY_H

#include "runtime/abi/Threads.h"

#include <atomic>

namespace cudasan {

class BlockTally {
public:
  // Once for each device, when it is reset or the process ends.
  void add(const abi::ThreadCounts &Counts);
  // Says what went unchecked, if anything.
  void print() const;

private:
  std::atomic<uint64_t> Launched = 0, Checked = 0, Unfollowed = 0;
};

} // namespace cudasan

#endif // CUDASAN_HOST_TALLY_BLOCKTALLY_H
