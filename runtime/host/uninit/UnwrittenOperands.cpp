#include "runtime/host/uninit/UnwrittenOperands.h"

#include "runtime/host/diagnosis/Diagnosis.h"
#include "runtime/host/uninit/UnwrittenBytes.h"

#include <thread>

using namespace cudasan;

// Where a batch's matrices interleave, this errs towards yes.
static bool mayBeInElement(const Operand &Of, uint64_t Offset) {
  uint64_t Index = Offset / Of.ElementSize;
  if (Of.Batch > 1 && Of.BatchStride) {
    if (Of.BatchStride < Of.matrixElements())
      return true;
    Index %= Of.BatchStride;
  }
  return Index < Of.matrixElements() && (Of.Columns == 1 || !Of.ColumnStride ||
                                         Index % Of.ColumnStride < Of.Rows);
}

// Looks at the operand's first Size bytes.
static bool hasNoWrittenElement(Device &Owner, const Allocation &A,
                                const Operand &Of, uint64_t Size) {
  constexpr uint64_t Chunk = 256 << 10;
  for (uint64_t At = 0; At < Size; At += Chunk) {
    const std::vector<bool> IsUnwritten = listUnwrittenBytes(
        Owner, A, Of.Address + At, Of.Address + std::min(At + Chunk, Size));
    if (IsUnwritten.empty())
      return false;
    for (size_t I = 0; I < IsUnwritten.size(); ++I)
      if (!IsUnwritten[I] && mayBeInElement(Of, At + I))
        return false;
  }
  return true;
}

// Nearly every operand has been seen, so this copies no allocation for those.
std::optional<Allocation> UnwrittenOperands::findIfNew(const Operand &Of) {
  constexpr size_t MostSeen = 1 << 20;
  const AllocationRegistry::Locked All = Registry.lock();
  const Allocation *A = All->find(Of.Address);
  if (!A || !A->Marks || A->isFreed() || A->Graph || Of.Address > A->end() ||
      Of.bytes() > A->end() - Of.Address)
    return std::nullopt;
  if (Seen.size() == MostSeen)
    Seen.clear();
  return Seen.insert(A->Number * 0x9E3779B97F4A7C15 + Of.Address).second
             ? std::optional(*A)
             : std::nullopt;
}

bool UnwrittenOperands::isDue() {
  constexpr uint64_t FirstOperands = 16, Period = 256;
  const StackTrace Place = captureStack();
  const std::lock_guard Lock(Mutex);
  const uint64_t Number = CountByPlace[Place]++;
  return Number < FirstOperands || Number % Period == 0;
}

// The stream may be waiting for something that this thread has yet to do.
bool UnwrittenOperands::awaitStream(Device &Owner, cudaStream_t Stream) {
  using Clock = std::chrono::steady_clock;
  constexpr unsigned MostTimeouts = 4;
  const Clock::time_point Deadline =
      Clock::now() +
      std::chrono::milliseconds(Timeouts < MostTimeouts ? 500 : 0);
  const std::unique_ptr<StreamEvent> Now = Owner.context().recordEvent(Stream);
  while (!Now->isReached(/*Waits=*/false)) {
    if (Clock::now() >= Deadline) {
      ++Timeouts;
      return false;
    }
    std::this_thread::sleep_for(std::chrono::microseconds(20));
  }
  return true;
}

bool UnwrittenOperands::isUnwrittenAtCall(const Allocation &A,
                                          const Operand &Of,
                                          cudaStream_t Stream) {
  const std::shared_ptr<Device> Owner = Registry.findDevice(A.Owner);
  const std::optional<StreamInfo> S = Registry.backend().describeStream(Stream);
  if (!Owner || !S || S->Capture || S->Context != Owner->id().Handle)
    return false;
  Uninit.review();
  // Stream-ordered memory and a pool's tensors get their poison in the stream.
  const bool MayAwaitPoison = A.History || A.UserPool != UserPoolState::None;
  return (MayAwaitPoison ||
          hasNoWrittenElement(*Owner, A, Of, Of.ElementSize)) &&
         awaitStream(*Owner, Stream) &&
         hasNoWrittenElement(*Owner, A, Of, Of.bytes());
}

void UnwrittenOperands::beforeLibraryCall(const LibraryCall &Call) {
  if (!Uninit.isEnabled() || !Call.Stream)
    return;
  for (const Operand &Each : Call) {
    const std::optional<Allocation> A =
        Each.IsUsed ? findIfNew(Each) : std::nullopt;
    if (!A || !isDue() || !isUnwrittenAtCall(*A, Each, Call.Stream))
      continue;
    Report R = diagnoseCall(ErrorKind::UninitializedRead,
                            {Call.Name, captureStack()}, Each.Address, &*A);
    R.Access = {abi::AccessType::Read, Each.bytes()};
    if (std::optional<Region> Block = FindBlock(Each.Address))
      R.Nearest = std::move(Block);
    R.Explanation = std::string(Each.Name) +
                    " is read, and none of its elements has been written";
    Reports.report(R);
  }
}
