#include "runtime/host/thread/ThreadChecks.h"

#include "runtime/host/support/Options.h"
#include "runtime/host/support/Output.h"
#include "runtime/host/support/SavedRun.h"

using namespace cudasan;

namespace {
// Stands for the memory at ModuleState::Threads, so that it counts as shadow.
struct ThreadScratch final : DeviceAttachment {
  size_t deviceBytes() override { return abi::ThreadScratchBytes; }
};
} // namespace

void ThreadChecks::beforeModuleBind(Device &D, const KernelInfo &Info,
                                    abi::ModuleState &State) {
  if (!Info.ChecksThreads || State.Threads.Scratch)
    return;
  const uint64_t Address = D.context().allocate(abi::ThreadScratchBytes);
  if (!Address)
    fatal("CUDA refused the memory that cuda-race and cuda-sync need");
  State.Threads = {reinterpret_cast<abi::ThreadCounts *>(Address),
                   D.context().samplesBlocks() ? options().SampleBlocks.Value
                                               : 1,
                   options().ReportSameValue, options().StrictRaces};
  D.features().attach(std::make_unique<ThreadScratch>());
}

static abi::ThreadCounts readBlockCounts(Device &D) {
  const std::unique_lock Lock = D.lock();
  abi::ThreadCounts Counts = {};
  if (const auto *OnDevice = D.moduleState().Threads.Scratch)
    D.context().read(reinterpret_cast<uint64_t>(OnDevice), &Counts,
                     sizeof Counts);
  return Counts;
}

void ThreadChecks::onDeviceEnd(Device &D, DeviceEnd) {
  const abi::ThreadCounts Counts = readBlockCounts(D);
  Launched += Counts.LaunchedBlocks;
  Checked += Counts.CheckedBlocks;
  Unfollowed += Counts.UnfollowedBlocks;
  Abridged += Counts.AbridgedBlocks;
  if (Counts.LaunchedBlocks)
    saved::blocks(Counts.LaunchedBlocks, Counts.CheckedBlocks);
}

void ThreadChecks::onExit() {
  if (Checked < Launched || Abridged || (Launched && options().Verbosity))
    note("checked " + std::to_string(Checked) + " of " +
         std::to_string(Launched) + " blocks for races and barrier misuse" +
         (Abridged ? ", " + std::to_string(Abridged) +
                         " of them with long loops in part"
                   : "") +
         " (sample_blocks=" + std::to_string(options().SampleBlocks) + ")");
  if (Unfollowed)
    warn("cannot follow the synchronization of " + std::to_string(Unfollowed) +
         " checked blocks, so races inside them go unseen");
}
