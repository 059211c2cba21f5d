// The state of a checked thread, its warp, its block and the device.

#ifndef CUDASAN_DEVICE_THREAD_STATE_H
#define CUDASAN_DEVICE_THREAD_STATE_H

#include "runtime/device/Objects.h"

namespace cudasan::device {

constexpr uint32_t WarpSize = 32;

// The history has a cell for each word. An access of less than a word also has
// one for each byte, so that neighbours do not push each other out.
enum Span : uint8_t { Nothing, Word, PartOfWord, Byte };

// One access, as the history keeps it. The hardware moves it in one piece. A
// time that does not fit is cut down, which can only hide a race.
struct alignas(16) Record {
  uint64_t IsLocked : 1;
  // Other threads have written the same value, or another warp has read it.
  uint64_t IsRepeated : 1;
  // The writer has just read the old value, as `++*P` does.
  uint64_t IsUpdate : 1;
  uint64_t Kind : 3;
  uint64_t Covers : 2;
  uint64_t Thread : 10;
  // Blocks are numbered as they start.
  uint64_t Serial : 21;
  // The low bits of the address of an abi::AccessSite, in words.
  uint64_t Site : 25;

  // A hash of what was written, the group of a cp.async, or the engine of an
  // offloaded access. The last has its engine's count in Stamp and Clock.
  uint64_t Value : 8;
  uint64_t Epoch : 12;
  uint64_t Stamp : 9;
  uint64_t Clock : 8;
  // With the cell's index, it gives the address exactly.
  uint64_t Tag : 27;
};
static_assert(sizeof(Record) == 16);

constexpr uint32_t MaxEpoch = (1U << 12) - 1;
constexpr uint32_t MaxStamp = (1U << 9) - 1;
constexpr uint32_t MaxClock = (1U << 8) - 1;
constexpr uint32_t MaxCopyGroup = (1U << 8) - 1;
constexpr uint32_t SerialMask = (1U << 21) - 1;
constexpr uint32_t SiteBits = 25;

constexpr uint32_t MostWarps = 32;
constexpr uint32_t NamedBarriers = 16;
constexpr uint32_t FollowedMbarriers = 64;

// Work that a thread has handed over is done by an engine, which counts the
// phases or groups that it has finished.
enum Engine : uint8_t {
  MbarrierEngines = 20,
  FirstBulkEngine = MbarrierEngines,
  BulkEngines = 4,
  FirstMatrixEngine = FirstBulkEngine + BulkEngines,
  EngineCount = 32,
};

// From the top: a block's serial, then an epoch and a stamp, or an engine's
// count. Times only grow, so their tables are never cleared, and two that share
// an entry can only make an access look older.
using Time = uint64_t;

// Each entry says that the accesses before its time are in the past.
struct alignas(16) VectorClock {
  // Of the block's own warps.
  Time Warps[MostWarps];
  // Of the warps of any block, by a hash.
  Time Others[MostWarps];
};

// Of a warp, or of those that have passed something on at a barrier or a flag.
struct Knowledge {
  VectorClock Known;
  // Read from flags, and known after the next fence.
  VectorClock Pending;
  // The same for what the block's own flags said of any block's warps. A fence
  // of the block's scope is enough for that.
  Time Relayed[MostWarps];
  // What a fence has made ready for other blocks, of the block's own warps.
  Time Fenced[MostWarps];
  Time Engines[EngineCount];
};

// What the writers of a flag in global memory have passed on to other blocks.
struct alignas(16) GridFlag {
  Time Others[MostWarps];
  // The latest to write it.
  uint32_t Launch;
  // Set once Others may have anything, and never cleared.
  uint32_t IsUsed;
};

struct Mbarrier {
  // Its low bits, or zero.
  uint32_t Address;
  // How many phases it has been seen to complete.
  uint32_t Phase;
};

// A thread's last wait for its copies. Groups from Earlier to Landed ended
// then.
struct alignas(8) CopyWait {
  uint64_t Earlier : 8;
  uint64_t Landed : 8;
  uint64_t Epoch : 12;
  uint64_t Stamp : 9;
  uint64_t Clock : 8;
};

// What a thread waits in.
struct alignas(8) Wait {
  enum : uint8_t { AtBarrier = 255 };

  // AtBarrier, an abi::WarpOperation, or zero.
  uint32_t Operation;
  // Its epoch, or its mask.
  uint32_t Detail;
};

struct WarpState {
  Knowledge Has;
  // Of its last fence, and of that or any later arrival.
  Time LastFence;
  Time LastRelease;
  // One more than the last epoch in which it has learnt what a barrier of the
  // block must pass on.
  uint32_t NewsEpoch;
  // The lanes that wait in a warp operation for others to come.
  uint32_t Waiting;
  Wait Waits[WarpSize];
  const abi::Location *Places[WarpSize];
  CopyWait Copies[WarpSize];
};

struct BlockState {
  // Zero while it is free.
  uint64_t Key;
  // The rest is zero then too, up to Finished.
  uint64_t Serial;
  // Added to an address in shared memory, to give it a place of its own.
  uint64_t SharedShift;
  uint32_t FirstWarp;
  uint32_t Launch;
  // How many launches its kernel has had before.
  uint32_t Round;
  uint32_t Exited;
  uint32_t HasGivenUp;
  uint32_t IsAbridged;
  uint32_t GridBarriers;
  // Counts the threads that wait or have exited, and above them the waits that
  // have ended.
  uint32_t Idle;
  // Every block of the launch is checked.
  uint8_t IsInWholeLaunch;
  // Each is set before its first use, and spares the work until then.
  // UsesGrid: the block has fenced for other blocks, or heard from one.
  uint8_t UsesFlags, UsesGrid, UsesEngines, UsesTables, HasLoose, HasPolled;
  // By the parity of the epoch: as for a warp, and who is at which barrier.
  uint32_t NewsEpoch[2];
  uint64_t Barrier[2];

  // The tables. The first is a Bloom filter of the words that may be flags.
  uint32_t Observed[32];
  uint32_t NamedPhases[NamedBarriers];
  uint32_t Arrivals[NamedBarriers];
  Mbarrier Mbarriers[FollowedMbarriers];
  // The most that any thread knows of each engine.
  alignas(16) Time Finished[EngineCount];
};

struct alignas(16) BlockName {
  uint64_t Serial;
  uint32_t Launch;
  uint32_t Index;
};

// It outlives its block, whose records it explains.
struct BlockNote {
  BlockName Name;
  // No other block can have heard of a warp's accesses from this time on.
  Time Published[MostWarps];
};

struct History {
  static constexpr uint32_t IndexBits = 20;
  static constexpr uint32_t Cells = 1U << IndexBits;

  Record Writes[Cells];
  // A writer is rarely both the first and the last to have read.
  Record FirstReads[Cells];
  Record LastReads[Cells];
};

struct ThreadScratch {
  static constexpr uint32_t LaunchSlots = 1024;
  static constexpr uint32_t BlockSlots = 8192;
  static constexpr uint32_t KernelSlots = 4096;
  static constexpr uint32_t NoteSlots = 1U << 14;
  static constexpr uint32_t ChannelSlots = 8192;
  static constexpr uint32_t FlagSlots = 8192;
  // Each holds as many warps as a multiprocessor can.
  static constexpr uint32_t Arenas = 192;
  static constexpr uint32_t ArenaWarps = 64;

  abi::ThreadCounts Counts;
  uint64_t SharedBytesSoFar;
  uint32_t LastLaunch;
  // Set once a block of a whole launch has gone unchecked, for want of room.
  uint32_t HasRefused;
  uint64_t Launches[LaunchSlots];
  // By a launch's number.
  uint64_t Rounds[KernelSlots];
  uint64_t Kernels[KernelSlots];
  uint64_t UsedWarps[Arenas];
  BlockState Blocks[BlockSlots];
  WarpState Warps[Arenas * ArenaWarps];
  BlockNote Notes[NoteSlots];
  // What is passed on within a block, by a hash of the barrier or the flag.
  Knowledge Channels[ChannelSlots];
  GridFlag Flags[FlagSlots];
  alignas(512) History Shared;
  History Global;
};
static_assert(sizeof(ThreadScratch) <= abi::ThreadScratchBytes);

enum class Reach : uint8_t { Thread, Block, Grid };

struct ThreadState {
  // The records of an access made now, less what depends on the access.
  Record InShared;
  Record InGlobal;
  uint64_t SharedShift;
  CUDASAN_GLOBAL BlockState *Block;
  CUDASAN_GLOBAL WarpState *Warp;
  uint64_t LaunchContext;
  const abi::ListedObject *Variables;
  // The block's first time.
  Time Start;
  // When the thread last saw progress, or zero unless it spins at an mbarrier.
  uint64_t SpinsSince;
  uint32_t SeenIdle;
  uint32_t VariableCount;
  // The lanes that its warp has.
  uint32_t Lanes;

  // The barriers of the whole block that it has passed.
  uint32_t Epoch;
  // Zero, unless its last hook left such a barrier. It then counts that one and
  // the later ones, which Epoch does not have yet.
  uint32_t QuietBarriers;
  // Counts its fences and arrivals in this epoch.
  uint32_t Stamp;
  // A Lamport clock of this epoch's __syncwarp calls; its value at the last one
  // of the whole warp; and the lanes that it has heard from since.
  uint32_t Clock;
  uint32_t WholeWarpClock;
  uint32_t HeardLanes;
  uint32_t CopyGroups;
  // By abi::WorkQueue.
  uint32_t WorkGroups[2];
  // The phase in which it last arrived at a named barrier.
  uint32_t NamedPhase;
  // See recordsIteration.
  uint32_t LoopSteps, LoopMask, LoopPhase;
  // The low bits of the address of a lock that it holds, or zero; the lock's
  // value when it is free; and the widest fence before its first access since.
  uint32_t Lock, LockValue;
  Reach LockFence;
  bool HasUsedLock;
  // It has last polled a flag that no checked thread had written.
  bool DoubtsFlag;
  bool HasSkipped;
  uint8_t Checks;
  // In this epoch, it has written shared memory or heard from another thread.
  bool MayKnowWriter;
};
static_assert(sizeof(ThreadState) <= abi::ThreadStateBytes);

#define CUDASAN_LOCAL __attribute__((address_space(5)))
using OwnState = CUDASAN_LOCAL ThreadState;

inline CUDASAN_GLOBAL ThreadScratch &threadScratch() {
  return *asGlobal(reinterpret_cast<ThreadScratch *>(state().Threads.Scratch));
}

template <class T> T least(T A, T B) { return A < B ? A : B; }
template <class T> T greatest(T A, T B) { return A < B ? B : A; }

// Plain structs have no operators in other address spaces, and must be moved
// in one access.
template <int Size> struct BitsOfSize;
template <> struct BitsOfSize<8> {
  using Type = uint64_t;
};
template <> struct BitsOfSize<16> {
  using Type = abi::BoundsPair;
};
template <class T> using BitsOf = typename BitsOfSize<sizeof(T)>::Type;

// Threads of one block share a cache, so only others need a fresh access.
template <bool IsFresh = false, class T> T loadWhole(CUDASAN_GLOBAL T &From) {
  if constexpr (IsFresh)
    return __builtin_bit_cast(
        T, BitsOf<T>(*(CUDASAN_GLOBAL volatile BitsOf<T> *)&From));
  return __builtin_bit_cast(T, BitsOf<T>(*(CUDASAN_GLOBAL BitsOf<T> *)&From));
}

template <bool IsFresh = false, class T>
void storeWhole(CUDASAN_GLOBAL T &To, T Value) {
  if constexpr (IsFresh)
    *(CUDASAN_GLOBAL volatile BitsOf<T> *)&To =
        __builtin_bit_cast(BitsOf<T>, Value);
  else
    *(CUDASAN_GLOBAL BitsOf<T> *)&To = __builtin_bit_cast(BitsOf<T>, Value);
}

template <class T> T loadFresh(CUDASAN_GLOBAL T &From) {
  return *(CUDASAN_GLOBAL volatile T *)&From;
}

template <class T> T addTo(CUDASAN_GLOBAL T &Counter, T Amount) {
  return __atomic_fetch_add(asGeneric<T>(&Counter), Amount, __ATOMIC_RELAXED);
}

template <class T> T setBits(CUDASAN_GLOBAL T &Set, T Bits) {
  return __atomic_fetch_or(asGeneric<T>(&Set), Bits, __ATOMIC_RELAXED);
}

template <class T> void clearBits(CUDASAN_GLOBAL T &Set, T Bits) {
  __atomic_fetch_and(asGeneric<T>(&Set), ~Bits, __ATOMIC_RELAXED);
}

template <class T> T exchange(CUDASAN_GLOBAL T &Slot, T Value) {
  return __atomic_exchange_n(asGeneric<T>(&Slot), Value, __ATOMIC_RELAXED);
}

// Returns what was there.
template <class T> T swapIf(CUDASAN_GLOBAL T &Slot, T Expected, T Value) {
  __atomic_compare_exchange_n(asGeneric<T>(&Slot), &Expected, Value, false,
                              __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return Expected;
}

template <class T> void raise(CUDASAN_GLOBAL T &Slot, T Value) {
  if (Slot < Value)
    __atomic_fetch_max(asGeneric<T>(&Slot), Value, __ATOMIC_RELAXED);
}

inline uint32_t blockThreads() {
  return __nvvm_read_ptx_sreg_ntid_x() * __nvvm_read_ptx_sreg_ntid_y() *
         __nvvm_read_ptx_sreg_ntid_z();
}

inline uint32_t blockWarps() {
  return (blockThreads() + WarpSize - 1) / WarpSize;
}

inline uint32_t ownWarp(const OwnState &T) {
  return T.InShared.Thread / WarpSize;
}
inline uint32_t ownLane() { return __nvvm_read_ptx_sreg_laneid(); }
inline uint32_t firstOf(uint32_t Lanes) { return __builtin_ctz(Lanes); }

// Whether all 32 lanes run this together, with the same values. It compares a
// hash of them, which takes one shuffle.
template <class... Words> bool isWarpUniform(Words... Values) {
  uint32_t Hash = 0;
  ((Hash = Hash * 0x9E3779B1U + uint32_t(Values)), ...);
  return __nvvm_activemask() == ~0U &&
         __nvvm_vote_all_sync(~0U, Hash == uint32_t(__nvvm_shfl_sync_idx_i32(
                                               ~0U, Hash, 0, WarpSize - 1)));
}

inline CUDASAN_GLOBAL WarpState &warpOf(const OwnState &T, uint32_t Thread) {
  return threadScratch().Warps[T.Block->FirstWarp + Thread / WarpSize];
}

inline CUDASAN_GLOBAL BlockNote &noteOf(uint64_t Serial) {
  return threadScratch().Notes[Serial % ThreadScratch::NoteSlots];
}

// Brings the thread's records up to its clocks.
inline void restamp(OwnState &T) {
  T.InShared.Epoch = T.InGlobal.Epoch = least(T.Epoch, MaxEpoch);
  T.InShared.Stamp = T.InGlobal.Stamp = least(T.Stamp, MaxStamp);
  T.InShared.Clock = T.InGlobal.Clock = least(T.Clock, MaxClock);
}

} // namespace cudasan::device

#endif // CUDASAN_DEVICE_THREAD_STATE_H
