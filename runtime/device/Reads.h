// Remembers unwritten reads until their value is used, if it ever is.
//
// Records share a hash table, and threads overwrite each other's. Most of those
// threads made the same mistake, so one of them still finds its own.

#ifndef CUDASAN_DEVICE_READS_H
#define CUDASAN_DEVICE_READS_H

#include "runtime/device/AllMarks.h"

namespace cudasan::device {

using Read = volatile abi::UnwrittenRead;

inline uint32_t threadInBlock() {
  return (__nvvm_read_ptx_sreg_tid_z() * __nvvm_read_ptx_sreg_ntid_y() +
          __nvvm_read_ptx_sreg_tid_y()) *
             __nvvm_read_ptx_sreg_ntid_x() +
         __nvvm_read_ptx_sreg_tid_x();
}

inline uint64_t mix(uint64_t Hash, uint64_t Word) {
  Hash = (Hash ^ Word) * 0x9E3779B97F4A7C15U;
  return Hash ^ Hash >> 32;
}

// Name is a flag's number, or the address of memory that holds the value. Keys
// of neighbouring threads and words are spaced evenly, so that one block seldom
// overwrites its own records. The top bit picks the table.
CUDASAN_COLD inline uint64_t keyOf(uint32_t Thread, uint64_t Name) {
  constexpr uint64_t NameStep = 0x9E3779B97F4A0407U;
  constexpr uint64_t ByteStep = (uint64_t(1) << 48) + 4099;
  const uint32_t Row =
      __nvvm_read_ptx_sreg_ctaid_y() << 16 | __nvvm_read_ptx_sreg_ctaid_z();
  const uint64_t Block = uint64_t(Row) << 32 | __nvvm_read_ptx_sreg_ctaid_x();
  const uint64_t Owner = mix(mix(0, launchNumber()), Block);
  if (Name < abi::NullPageSize || isLocal(Name))
    return (Owner + Thread + Name * NameStep) & INT64_MAX;
  const uint64_t Place = Name / 4 + Name % 4 * ByteStep;
  return isOnChipOrLocal(Name) ? (Owner + Place) | INT64_MIN : Place;
}

inline Read &slotOf(uint64_t Key) {
  return contents()
      .Scratch->Reads[Key >> 63][Key % abi::ContentsScratch::ReadSlots];
}

// Copies all but the checksum, and returns what that should be.
CUDASAN_COLD inline uint64_t copyRead(Read &To, const Read &From,
                                      uint64_t Key) {
#pragma nounroll
  for (uint32_t I = 1; I < sizeof(Read) / sizeof(uint64_t); ++I) {
    using AnyWord = volatile uint64_t __attribute__((may_alias));
    const uint64_t Word = reinterpret_cast<const AnyWord *>(&From)[I];
    reinterpret_cast<AnyWord *>(&To)[I] = Word;
    Key = mix(Key, Word);
  }
  return Key;
}

inline void remember(uint64_t Name, const Read &R) {
  const uint64_t Key = keyOf(threadInBlock(), Name);
  slotOf(Key).Checksum = copyRead(slotOf(Key), R, Key);
}

inline bool recall(uint32_t Thread, uint64_t Name, Read &R) {
  const uint64_t Key = keyOf(Thread, Name);
  return copyRead(R, slotOf(Key), Key) == slotOf(Key).Checksum;
}

constexpr uint32_t NoThread = ~0U;

// Finds a read behind the flags, and returns the thread that has it. A shuffle
// may have brought them from another lane.
CUDASAN_COLD inline uint32_t recallInWarp(uint32_t Flags, Read &R) {
#pragma nounroll
  for (uint32_t Step = 0; Step < 32 * 32; ++Step)
    if (const uint32_t Thread = threadInBlock() ^ Step / 32;
        (Flags >> Step % 32 & 1) && recall(Thread, Step % 32, R))
      return Thread;
  return NoThread;
}

inline bool hasUserFrame(const abi::Location *Where) {
  while (Where && !Where->IsUserCode)
    Where = Where->InlinedAt.get();
  return Where;
}

// The running functions may have returned by the time of the report.
inline const abi::Location *findUserCall(uint64_t Context) {
  if (frameOf(Context) && (Context & abi::ContextIsOwnFrame))
    Context = frameOf(Context)->CallerContext;
  for (; const abi::Frame *F = frameOf(Context); Context = F->CallerContext)
    if (hasUserFrame(F->CallInProgress))
      return F->CallInProgress;
  return nullptr;
}

inline void findVariable(Read &R, int64_t Begin, uint64_t Context) {
  const abi::ValueSite *Site = R.Site;
  R.Variable.Descriptor = Site->Variable.get();
  R.Variable.Begin = Begin;
  R.Variable.End =
      Begin + (Site->VariableSize ? Site->VariableSize : dynamicSharedSize());
  if (R.Variable.Descriptor || !isOnChipOrLocal(R.Address))
    return;
  if (const abi::ListedObject *Listed = findObject(R.Address, Context)) {
    R.Variable.Begin = Listed->Begin;
    R.Variable.End = Listed->End;
    R.Variable.Descriptor = Listed->Descriptor;
  }
}

// Memory on the chip may stand for the read whose value it was given.
CUDASAN_COLD inline void noteRead(uint32_t Flag, int64_t Load, uint32_t Offset,
                                  const abi::ValueSite *Site, int64_t Variable,
                                  uint64_t Context) {
  const int64_t Address = Load + Offset;
  Read R;
  if (!isOnChipOrLocal(Address) || !recall(threadInBlock(), Address, R)) {
    R.Site = nullptr;
    R.IsComputed = 0;
  }
  if (!R.Site) {
    R.Site = Site;
    R.Address = Address;
    R.Offset = Offset;
    R.ThreadInBlock = threadInBlock();
    R.Caller = findUserCall(Context);
    findVariable(R, Variable, Context);
  }
  remember(Flag, R);
}

// Whether checked code has stored an unwritten value there.
CUDASAN_COLD inline bool wasGivenUnwritten(int64_t Address) {
  Read R;
  return recall(threadInBlock(), Address, R);
}

// Notes that a byte matched, and returns whether the other byte of its half did
// too in this launch. An unseen writer may have stored any one byte, but would
// seldom store just these two.
CUDASAN_COLD inline bool matchesInPair(uint64_t Address) {
  constexpr uint32_t Slots = abi::ContentsScratch::ByteSlots;
  const uint32_t Hash = mix(mix(0, launchNumber()), Address / Slots);
  contentsScratch().MatchedBytes[Address % Slots] = Hash;
  __nvvm_membar_gl();
  return contentsScratch().MatchedBytes[(Address ^ 1) % Slots] == Hash;
}

} // namespace cudasan::device

#endif // CUDASAN_DEVICE_READS_H
