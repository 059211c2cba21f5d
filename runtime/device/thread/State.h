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
  uint64_t Kind : 2;
  uint64_t Covers : 2;
  uint64_t Thread : 10;
  // Blocks are numbered as they start.
  uint64_t Serial : 22;
  // The low bits of the address of an abi::AccessSite, in words.
  uint64_t Site : 25;

  // A hash of what was written, or the group of an asynchronous copy.
  uint64_t Value : 8;
  uint64_t Epoch : 12;
  uint64_t Stamp : 9;
  // The warp's clock in shared memory, and the grid's stamp in global memory.
  uint64_t Clock : 8;
  // With the cell's index, it gives the address exactly.
  uint64_t Tag : 27;
};
static_assert(sizeof(Record) == 16);

constexpr uint32_t MaxEpoch = (1U << 12) - 1;
constexpr uint32_t MaxStamp = (1U << 9) - 1;
constexpr uint32_t MaxClock = (1U << 8) - 1;
constexpr uint32_t MaxCopyGroup = (1U << 8) - 1;
constexpr uint32_t SerialMask = (1U << 22) - 1;
constexpr uint32_t SiteBits = 25;

// The accesses of these warps, with stamps below the horizon, are in the past.
struct Knowledge {
  uint32_t Horizon;
  uint32_t Warps;
};

// A named barrier or an mbarrier. A fast thread may arrive for the next phase
// before a slow one has left this one, so phases are kept apart.
struct Channel {
  static constexpr uint32_t Phases = 4;

  uint32_t Phase;
  // Of the mbarrier, in its low bits.
  uint32_t Address;
  Knowledge Arrived[Phases];
};

constexpr uint32_t NamedBarriers = 16;
constexpr uint32_t FollowedMbarriers = 8;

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
  Knowledge Known;
  // No other warp can have heard of an access from this stamp on.
  uint32_t LastRelease;
  // The lanes that wait in a warp operation for others to come.
  uint32_t Waiting;
  Wait Waits[WarpSize];
  const abi::Location *Places[WarpSize];
  CopyWait Copies[WarpSize];
};

struct BlockState {
  // Zero while it is free.
  uint64_t Key;
  // The rest is zero then too.
  uint64_t Serial;
  // Added to an address in shared memory, to give it a place of its own.
  uint64_t SharedShift;
  uint32_t FirstWarp;
  uint32_t Launch;
  uint32_t Exited;
  uint32_t HasGivenUp;
  uint32_t FirstGridStamp;
  uint32_t GridStamp;
  uint32_t GridHorizon;
  uint32_t GridBarriers;
  // By the parity of the epoch: the last stamp before the block's barrier, and
  // who is at which one.
  uint32_t Settled[2];
  uint64_t Barrier[2];
  // From every release, and from those that belong to no channel.
  Knowledge Released;
  Knowledge Loose;
  Channel Channels[NamedBarriers + FollowedMbarriers];
};

// It outlives its block, whose records it explains.
struct alignas(16) BlockNote {
  uint32_t Serial;
  uint32_t Launch;
  uint32_t Index;
  uint32_t FirstGridStamp;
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
  static constexpr uint32_t NoteSlots = 1U << 16;
  // Each holds as many warps as a multiprocessor can.
  static constexpr uint32_t Arenas = 192;
  static constexpr uint32_t ArenaWarps = 64;

  abi::ThreadCounts Counts;
  uint64_t SharedBytesSoFar;
  uint32_t LastLaunch;
  // The latest stamp of any release, and of the even and odd grid barriers.
  uint32_t GridClock;
  uint32_t GridBarriers[2];
  uint64_t Launches[LaunchSlots];
  uint64_t UsedWarps[Arenas];
  BlockState Blocks[BlockSlots];
  WarpState Warps[Arenas * ArenaWarps];
  BlockNote Notes[NoteSlots];
  // As for a warp, by the grid's stamps.
  uint32_t LastReleases[NoteSlots];
  alignas(512) History Shared;
  History Global;
};
static_assert(sizeof(ThreadScratch) <= abi::ThreadScratchBytes);

struct ThreadState {
  // The records of an access made now, less what depends on the access.
  Record InShared;
  Record InGlobal;
  uint64_t SharedShift;
  CUDASAN_GLOBAL BlockState *Block;
  CUDASAN_GLOBAL WarpState *Warp;
  uint64_t LaunchContext;
  const abi::ListedObject *Variables;
  uint32_t VariableCount;
  // The lanes that its warp has.
  uint32_t Lanes;

  // The barriers of the whole block that it has passed.
  uint32_t Epoch;
  // Its next release publishes a horizon above this.
  uint32_t Stamp;
  // A Lamport clock of this epoch's __syncwarp calls; its value at the last one
  // of the whole warp; and the lanes that it has heard from since.
  uint32_t Clock;
  uint32_t WholeWarpClock;
  uint32_t HeardLanes;
  uint32_t CopyGroups;
  // The phases in which it last arrived, and the mbarriers that it has not
  // left.
  uint32_t NamedPhase;
  uint32_t MbarrierPhases[FollowedMbarriers];
  uint8_t OpenMbarriers;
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

inline void raise(CUDASAN_GLOBAL uint32_t &Slot, uint32_t Value) {
  if (Slot < Value)
    __atomic_fetch_max(asGeneric<uint32_t>(&Slot), Value, __ATOMIC_RELAXED);
}

inline uint32_t ownLane() { return __nvvm_read_ptx_sreg_laneid(); }
inline uint32_t firstOf(uint32_t Lanes) { return __builtin_ctz(Lanes); }

inline CUDASAN_GLOBAL WarpState &warpOf(const OwnState &T, uint32_t Thread) {
  return threadScratch().Warps[T.Block->FirstWarp + Thread / WarpSize];
}

// Brings the thread's records up to its clocks.
inline void restamp(OwnState &T) {
  T.InShared.Epoch = T.InGlobal.Epoch = least(T.Epoch, MaxEpoch);
  T.InShared.Stamp = T.InGlobal.Stamp = least(T.Stamp, MaxStamp);
  T.InShared.Clock = least(T.Clock, MaxClock);
  T.InGlobal.Clock =
      least(T.Block->GridStamp - T.Block->FirstGridStamp, MaxClock);
}

} // namespace cudasan::device

#endif // CUDASAN_DEVICE_THREAD_STATE_H
