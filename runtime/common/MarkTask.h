// Carries out the work on marks that the host adds to a stream.
//
// This file uses no device operation, so that the host can run it too.

#ifndef CUDASAN_COMMON_MARKTASK_H
#define CUDASAN_COMMON_MARKTASK_H

#include "runtime/common/MarkScan.h"

namespace cudasan::device {

// ptxas takes a name that starts with __cuda for one of its own.
constexpr char MarkKernelName[] = "cudasan_run_task";

// Enough for a row at any alignment.
constexpr uint64_t chunksPerRow(const abi::MarkTask &Task) {
  return (Task.Width + 2 * ChunkSize - 2) / ChunkSize;
}

constexpr uint64_t chunkCount(const abi::MarkTask &Task) {
  return chunksPerRow(Task) * Task.Rows * Task.Layers;
}

// The part of one aligned word that a task covers.
struct TaskWord {
  uint64_t Begin, End;

  uint32_t size() const { return End - Begin; }

  // Bytes that are judged together with ones outside the task must not become
  // unwritten, since those may match by chance.
  bool holdsEvidenceFor(uint64_t Address, abi::StoreWidth G) const {
    const uint64_t Size = evidenceSize(1, G);
    return Begin <= (Address & -Size) && (Address & -Size) + Size <= End;
  }
};

// From is the source of W's first byte, or 0.
inline void followCopy(const abi::ContentsState &State, TaskWord W,
                       uint64_t From) {
  const uint32_t Differences =
      *reinterpret_cast<const volatile uint32_t *>(W.Begin & -uint64_t(4)) ^
      abi::Poison;
  if (!matchesIn(Differences ^ abi::Poison))
    return;
  const Marks Target = findMarks(State, W.Begin);
  if (!Target.Word)
    return;
  const auto IsUnwritten = [&](uint64_t Source, uint32_t Size) {
    const Marks M = findMarks(State, Source);
    // The copy answers for a source that is slow to read, such as the host's.
    const bool IsRuledOut = W.size() == 4 && From % 4 == 0 && Differences &&
                            M.StoreWidth >= abi::StoreWidth::Word;
    return !IsRuledOut && isUnwritten(Source, Size, Shape::Unknown, M,
                                      scratchOf(State).HasPoisonData);
  };
  if (From && From % 4 == 0 && W.size() == 4 && !Differences &&
      IsUnwritten(From, 4))
    return Target.clear(W.Begin, 4);
  for (uint64_t At = W.Begin; At < W.End; ++At) {
    if (uint8_t(Differences >> At % 4 * 8))
      continue;
    if (From && W.holdsEvidenceFor(At, Target.StoreWidth) &&
        IsUnwritten(From + (At - W.Begin), 1))
      Target.clear(At, 1);
    // Over many copies, single bytes add up to marks on whole words. And poison
    // from tracked memory has been counted already, or is padding.
    else if (Target.set(At, 1) && !Differences &&
             !(From && findMarks(State, From).Word))
      scratchOf(State).HasPoisonData = 1;
  }
}

inline void markWritten(const abi::ContentsState &State, TaskWord W) {
  if (const Marks Target = findMarks(State, W.Begin); Target.Word)
    Target.set(W.Begin, W.size());
}

inline void markUnwritten(const abi::ContentsState &State, TaskWord W) {
  const Marks Target = findMarks(State, W.Begin);
  for (uint64_t At = W.Begin; Target.Word && At < W.End; ++At) {
    if (W.holdsEvidenceFor(At, Target.StoreWidth))
      Target.clear(At, 1);
    else
      Target.set(At, 1);
    *reinterpret_cast<volatile uint8_t *>(At) = uint8_t(abi::poisonAt(At));
  }
}

// One chunk in 16 of random data comes here, so this reads little.
inline void markChanceMatches(const abi::ContentsState &State, uint64_t Chunk,
                              uint32_t Bytes) {
  if (!Bytes)
    return;
  const Marks Target = marksIn(abi::findEntry<PlainReader>(State.Marks, Chunk),
                               Chunk, abi::StoreWidth::Byte);
  if (Target.Word)
    __atomic_fetch_or(Target.Word, Bytes << Chunk % 32, __ATOMIC_RELAXED);
}

// From is as for followCopy.
inline void runOnWord(const abi::MarkTask &Task, TaskWord W, uint64_t From) {
  using Action = abi::MarkTask::Action;
  if (Task.What == Action::Poison)
    *reinterpret_cast<uint32_t *>(W.Begin & -uint64_t(4)) = abi::Poison;
  else if (Task.What == Action::MarkWritten)
    markWritten(Task.State, W);
  else if (Task.What == Action::MarkUnwritten)
    markUnwritten(Task.State, W);
  else
    followCopy(Task.State, W, From);
}

inline void runTask(const abi::MarkTask &Task, uint64_t ThreadIndex,
                    uint64_t ThreadCount) {
  if (Task.What >= abi::MarkTask::Action::BeginScan)
    return runOnAllocation(Task, ThreadIndex, ThreadCount);
  const uint64_t PerRow = chunksPerRow(Task), Count = chunkCount(Task);
  for (uint64_t I = ThreadIndex; I < Count; I += ThreadCount) {
    // Most tasks have one row, and division is slow.
    const uint64_t Row = I < PerRow ? 0 : I / PerRow;
    const uint64_t Layer = Row < Task.Rows ? 0 : Row / Task.Rows;
    const auto RowOf = [&](const abi::MarkTask::Side &S) {
      return S.Address + Layer * S.LayerPitch +
             (Row - Layer * Task.Rows) * S.RowPitch;
    };
    const uint64_t Begin = RowOf(Task.To), End = Begin + Task.Width;
    const uint64_t Chunk =
        (Begin & -ChunkSize) + (I - Row * PerRow) * ChunkSize;
    const bool IsWholeCopy = Task.What == abi::MarkTask::Action::FollowCopy &&
                             Begin <= Chunk && Chunk + ChunkSize <= End;
    const uint32_t Bytes = IsWholeCopy ? matchingBytes(Chunk) : UINT16_MAX;
    if (IsWholeCopy && !Task.From.Address && !wholeUnits(Bytes, 4)) {
      markChanceMatches(Task.State, Chunk, Bytes);
      continue;
    }
    for (uint64_t Word = Chunk; Word < Chunk + ChunkSize; Word += 4) {
      const TaskWord W = {Word < Begin ? Begin : Word,
                          Word + 4 < End ? Word + 4 : End};
      if (W.Begin < W.End && (Bytes >> (Word - Chunk) & 0xF))
        runOnWord(Task, W,
                  Task.From.Address ? RowOf(Task.From) + (W.Begin - Begin) : 0);
    }
  }
}

} // namespace cudasan::device

#endif // CUDASAN_COMMON_MARKTASK_H
