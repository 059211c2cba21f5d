// How UninitTracker follows copies and fills. Either may write bytes that match
// the poison by chance, so a task that follows it in the stream marks such
// bytes as written.

#include "runtime/host/uninit/UninitTracker.h"

using namespace cudasan;
using Action = abi::MarkTask::Action;

// Launching a task costs more than reading this much.
constexpr uint64_t LargestScanned = 64 << 10;

static bool sharesByteWithPoison(uint32_t Word) {
  for (unsigned Byte = 0; Byte < 4; ++Byte)
    for (unsigned Phase = 0; Phase < 4; ++Phase)
      if (uint8_t(Word >> Byte * 8) == uint8_t(abi::poisonAt(Phase)))
        return true;
  return false;
}

// The source must be memory that the host can read.
static bool copiesPoisonByte(const Span &To, const Span &From) {
  for (uint64_t Layer = 0; Layer < To.Layers; ++Layer)
    for (uint64_t Row = 0; Row < To.Rows; ++Row) {
      const uint64_t Target =
          To.address() + Layer * To.LayerPitch + Row * To.RowPitch;
      const uint8_t *Source = static_cast<const uint8_t *>(From.Begin) +
                              Layer * From.LayerPitch + Row * From.RowPitch;
      for (uint64_t I = 0; I < To.Width; ++I)
        if (Source[I] == uint8_t(abi::poisonAt(Target + I)))
          return true;
    }
  return false;
}

static void enqueueTask(Device &On, Action What, const Span &To,
                        const Span &From, cudaStream_t Stream, bool Waits) {
  MarkStore::of(On)->flush();
  On.context().runMarkTask({MarkStore::of(On)->state(), What, To.side(),
                            From.side(), To.Width, To.Rows, To.Layers},
                           Stream);
  if (Waits)
    On.context().recordEvent(Stream)->isReached(/*Waits=*/true);
}

// For a writer that no task can follow. [Begin, End) counts as written.
void UninitTracker::stopFollowing(Device &Owner, const Allocation &A,
                                  uint64_t Begin, uint64_t End) {
  Registry.lock()->raiseStoreWidth(A.Begin, abi::StoreWidth::Unseen);
  MarkStore::of(Owner)->flush();
  // The range may run on through a run of mappings.
  const std::vector<Allocation> Parts =
      Registry.lock()->startingIn({A.Begin, End});
  for (const Allocation &Part : Parts)
    if (const uint64_t First = std::max(Begin, Part.Begin),
        Last = std::min(End, Part.end());
        Part.Marks && First < Last)
      MarkStore::of(Owner)->markAtOnce(*Part.Marks, First - Part.Begin,
                                       Last - Part.Begin);
}

void UninitTracker::follow(const Transfer &T, cudaStream_t Stream, bool Waits) {
  const bool IsFill = T.What == Transfer::Kind::Fill;
  if (!IsEnabled || T.To.Size == 0 ||
      (IsFill && !sharesByteWithPoison(T.Value)))
    return;
  const uint64_t Begin = T.To.address(), End = Begin + T.To.Size;
  std::optional<Allocation> A = Registry.find(Begin);
  while (A && !A->Marks && A->Run.End && A->end() < End)
    A = Registry.find(A->end());
  const std::shared_ptr<Device> Owner =
      A && A->Marks ? Registry.findDevice(A->Owner) : nullptr;
  if (!Owner)
    return;
  if (T.What == Transfer::Kind::CopyOfElements)
    return stopFollowing(*Owner, *A, Begin, A->end());

  const std::optional<Allocation> Source = Registry.find(T.From.address());
  const bool IsTracked = Source && Source->Marks && Source->Owner == A->Owner;
  // CUDA cannot say where a graph's memory is until the graph runs.
  const Residence From = !T.From.Begin || (Source && Source->Graph)
                             ? Residence::Device
                             : Registry.backend().locate(T.From.address());
  const bool IsFromDevice = From == Residence::Device && !IsFill;
  // Where every writer may be unseen, a task would add little to what the bytes
  // say.
  if (IsFromDevice &&
      (!A->Marks->IsOnDevice ||
       (IsTracked && LeastStoreWidth == abi::StoreWidth::Unseen)))
    return;

  const std::optional<StreamInfo> S =
      Stream ? Registry.backend().describeStream(Stream) : std::nullopt;
  const bool IsFinal =
      S && !S->Capture && T.What == Transfer::Kind::Copy &&
      (From == Residence::Pageable || (From == Residence::Pinned && Waits));
  if (IsFinal && T.To.Width * T.To.Rows * T.To.Layers <= LargestScanned &&
      !copiesPoisonByte(T.To, T.From))
    return;
  // A kernel node would change what the program can do with its graph.
  if (!S || S->Capture || S->Context != Owner->id().Handle ||
      (!IsFromDevice && Owner->pollers().mayFillDevice(&*S)))
    return stopFollowing(*Owner, *A, Begin,
                         IsFromDevice && IsTracked ? Begin : End);

  review();
  if (A->Marks->IsOnDevice) {
    enqueueTask(*Owner, Action::FollowCopy, T.To, IsTracked ? T.From : Span(),
                Stream, Waits && From != Residence::Device);
  } else {
    // The whole range is marked, since a task that read the copied bytes would
    // cross the bus, or move their pages.
    const bool IsWithinHost = T.What == Transfer::Kind::Copy &&
                              A->Kind == MemoryKind::Pinned &&
                              From != Residence::Managed;
    enqueueTask(*Owner, Action::MarkWritten, T.To, {}, Stream,
                Waits || IsWithinHost);
  }
  Owner->pollers().noteOwnWork(*S);
}

void UninitTracker::markWritten(Device &Owner, const Allocation &A,
                                Span Range) {
  if (Owner.pollers().mayFillDevice())
    stopFollowing(Owner, A, Range.address(), Range.address() + Range.Size);
  else
    enqueueTask(Owner, Action::MarkWritten, Range, {}, cudaStreamLegacy,
                /*Waits=*/true);
}

void UninitTracker::markUnwritten(Device &Owner, Span Range) {
  if (!Owner.pollers().mayFillDevice())
    enqueueTask(Owner, Action::MarkUnwritten, Range, {}, cudaStreamLegacy,
                /*Waits=*/true);
}
