// Says how an intrinsic or an asm statement takes part in synchronization.

#ifndef CUDASAN_PASSES_PTX_SYNCEFFECTS_H
#define CUDASAN_PASSES_PTX_SYNCEFFECTS_H

#include "passes/ptx/Effects.h"
#include "runtime/abi/Threads.h"

#include "llvm/IR/Instructions.h"

#include <optional>

namespace cudasan::ptx {

struct Barrier {
  llvm::Value *Id;
  // Null for the whole block.
  llvm::Value *Count;
  bool Waits;
};

struct WarpSync {
  abi::WarpOperation Kind;
  llvm::Value *Mask;
};

struct SyncEffects {
  std::optional<Barrier> Block;
  // Threads may meet at this barrier, of a block or a cluster, from different
  // instructions.
  bool IsUnalignedBarrier = false;
  std::optional<WarpSync> Lanes;
  // The instruction moves data for other lanes, as ldmatrix does.
  bool IsCollective = false;
  // Of wmma, which does so too.
  std::optional<MatrixTile> Tile;

  // The next five fields say what the access is. thread/SyncRoles.h decides
  // what the program uses it for.
  bool IsAtomic = false;
  bool IsVolatile = false;
  // A plain access with a cache operator. That is only a hint, but code from
  // before scoped accesses builds its flags with it.
  bool BypassesCache = false;
  // An exchange or a compare-and-swap, from which locks are made.
  bool Swaps = false;
  // An atomic that adds a positive constant, so it hands out tickets and polls
  // nothing.
  bool Counts = false;

  // Both hold for a fence, and one for each half of a cluster's barrier. A load
  // with an order of its own acquires too.
  bool Releases = false;
  bool Acquires = false;
  bool IsFence = false;
  // The access has an order of its own.
  bool HasReleaseOrder = false, HasAcquireOrder = false;
  // The scope of the access or the fence is wider than the block.
  bool IsWide = false;

  // For an mbarrier.
  bool Arrives = false;
  bool Departs = false;
  // The wait has succeeded if its result is not zero. Otherwise it may have.
  bool ShowsSuccess = false;
  // The statement is a loop that ends once the wait has succeeded.
  bool IsWaitLoop = false;
  // Null unless the wait is for a known parity.
  llvm::Value *Parity = nullptr;

  bool Copies = false;
  bool CommitsCopies = false;
  // As for abi::AwaitCopiesName.
  std::optional<int32_t> AwaitsCopies;

  // The work is a bulk or tensor copy for this block, or a wgmma.
  std::optional<abi::WorkQueue> Offloads, CommitsWork, AwaitsWork;
  // For a multicast copy, a bit for each block of the cluster that gets it.
  llvm::Value *Receivers = nullptr;
  int32_t UnawaitedGroups = 0;

  // griddepcontrol.wait
  bool AwaitsPrecedingKernel = false;
  bool Exits = false;
  // The accesses are not simply the thread's own, at this time and in full.
  bool HidesAccesses = false;
  // The instruction may order accesses in a way that cannot be followed.
  bool IsOpaque = false;

  // Whether the instruction may touch a word that threads synchronize through.
  bool mayBeFlag() const { return IsAtomic || IsVolatile || BypassesCache; }
};

SyncEffects syncEffectsOf(const llvm::Instruction &I);

} // namespace cudasan::ptx

#endif // CUDASAN_PASSES_PTX_SYNCEFFECTS_H
