#include "runtime/host/tally/BlockTally.h"

#include "runtime/host/support/Options.h"
#include "runtime/host/support/Output.h"
#include "runtime/host/support/SavedRun.h"

using namespace cudasan;

void BlockTally::add(const abi::ThreadCounts &Counts) {
  Launched += Counts.LaunchedBlocks;
  Checked += Counts.CheckedBlocks;
  Unfollowed += Counts.UnfollowedBlocks;
  if (Counts.LaunchedBlocks)
    saved::blocks(Counts.LaunchedBlocks, Counts.CheckedBlocks);
}

void BlockTally::print() const {
  if (Checked < Launched || (Launched && options().Verbosity))
    note("checked " + std::to_string(Checked) + " of " +
         std::to_string(Launched) +
         " blocks for races and barrier misuse (sample_blocks=" +
         std::to_string(options().SampleBlocks) + ")");
  if (Unfollowed)
    warn("cannot follow the synchronization of " + std::to_string(Unfollowed) +
         " checked blocks, so races inside them go unseen");
}
