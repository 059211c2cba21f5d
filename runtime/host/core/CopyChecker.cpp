#include "runtime/host/core/CopyChecker.h"

#include "runtime/host/diagnosis/Diagnosis.h"

using namespace cudasan;

static bool fitsIn(const Allocation &A, uint64_t Address, uint64_t Size) {
  const uint64_t End = A.bounds().End;
  return Address <= End && Size <= End - Address;
}

// Returns what Reporter::report does.
bool CopyChecker::reportRange(const Allocation &A, uint64_t Address,
                              BadAccess Access, const char *Name,
                              const Operand *Of) {
  Report R = diagnoseCall(A.isFreed() ? ErrorKind::UseAfterFree
                                      : ErrorKind::ApiOutOfBounds,
                          {Name, captureStack()}, Address, &A);
  R.Access = Access;
  if (Of)
    explainOperand(R, *Of);
  return Parts.Reports.report(R);
}

// The allocation that a range enters from just before its start.
std::optional<Allocation> CopyChecker::findEntered(uint64_t Address,
                                                   uint64_t Size) {
  const AllocationRegistry::Locked All = Parts.Registry.lock();
  const Allocation *Next = All->findJustAfter(Address);
  return Next && Next->Begin - Address < Size ? std::optional(*Next)
                                              : std::nullopt;
}

bool CopyChecker::checkRange(uint64_t Address, BadAccess Access,
                             const char *Name, cudaStream_t Stream,
                             const Operand *Of) {
  if (!Access.Size)
    return true;
  const std::optional<Allocation> A = Parts.Foreign.findCurrent(Address);
  if (!A || Address >= A->end())
    if (const std::optional<Allocation> Next =
            findEntered(Address, Access.Size))
      return !reportRange(*Next, Address, Access, Name, Of);
  // A registration may cover only part of the host's array.
  if (!A || A->Kind == MemoryKind::Registered)
    return true;
  const bool Fits = fitsIn(*A, Address, Access.Size);
  if (Fits && !A->isFreed() &&
      !Parts.Pools.checkRange(*A, Address, Access, Name, Of))
    return false;
  // Whether stream-ordered memory is live depends on the stream.
  if (A->History && Fits) {
    const std::optional<StreamInfo> S =
        Stream ? Parts.Registry.backend().describeStream(Stream) : std::nullopt;
    return !S || Parts.Order.checkCopy(*A, *S, {Name, captureStack()}, Address,
                                       Access);
  }
  return (Fits && !A->isFreed()) || !reportRange(*A, Address, Access, Name, Of);
}

std::optional<AddressRange> CopyChecker::findLiveObject(uint64_t Address) {
  AddressRange Whole;
  {
    const AllocationRegistry::Locked All = Parts.Registry.lock();
    const Allocation *A = All->find(Address);
    if (!A || A->isFreed())
      return std::nullopt;
    Whole = A->bounds();
    if (A->UserPool != UserPoolState::Followed)
      return Whole;
  }
  return Parts.Pools.findBounds(Address).value_or(Whole);
}

// A batch's stride may be the distance between objects that hold one matrix
// each.
bool CopyChecker::isScattered(const Operand &Batch) {
  const uint64_t Size =
      multiplyAdd(Batch.matrixElements(), Batch.ElementSize, 0);
  const uint64_t Step = multiplyAdd(Batch.BatchStride, Batch.ElementSize, 0);
  if (Batch.Batch < 2 || Step < Size)
    return false;
  uint64_t LastEnd = 0;
  for (uint64_t I = 0; I < Batch.Batch; ++I) {
    const uint64_t Begin = multiplyAdd(I, Step, Batch.Address);
    const std::optional<AddressRange> Object =
        Begin < LastEnd ? std::nullopt : findLiveObject(Begin);
    if (!Object || Begin < Object->Begin ||
        multiplyAdd(1, Begin, Size) > Object->End)
      return false;
    LastEnd = Object->End;
  }
  return true;
}

// Most calls are settled by this one look, which copies no allocation.
bool CopyChecker::fitsInPlainAllocations(const LibraryCall &Call) {
  const AllocationRegistry::Locked All = Parts.Registry.lock();
  return std::all_of(Call.begin(), Call.end(), [&](const Operand &Each) {
    const Allocation *A = All->find(Each.Address);
    return A && A->Kind == MemoryKind::Device && !A->isFreed() &&
           A->UserPool != UserPoolState::Followed &&
           fitsIn(*A, Each.Address, Each.bytes());
  });
}

bool CopyChecker::checkOperands(const LibraryCall &Call) {
  if (!fitsInPlainAllocations(Call))
    for (const Operand &Each : Call)
      if (!isScattered(Each) &&
          !checkRange(Each.Address, {Each.Type, Each.bytes()}, Call.Name,
                      Call.Stream, &Each))
        return false;
  Parts.Observers.notify(&Observer::beforeLibraryCall, Call);
  return true;
}

bool CopyChecker::checkExtent(uint64_t Address, uint64_t Size,
                              const char *Name) {
  const std::optional<Allocation> A = Parts.Foreign.findCurrent(Address);
  // The free of stream-ordered memory may be yet to take effect.
  if (!A || A->Kind == MemoryKind::Registered ||
      (fitsIn(*A, Address, Size) && (!A->isFreed() || A->History)))
    return true;
  return !reportRange(*A, Address, {abi::AccessType::Read, Size}, Name);
}

void CopyChecker::checkVariable(uint64_t Size, uint64_t Offset,
                                BadAccess Access, const char *Name) {
  if (Offset <= Size && Access.Size <= Size - Offset)
    return;
  Report R = diagnoseCall(ErrorKind::ApiOutOfBounds, {Name, captureStack()},
                          Offset, nullptr);
  R.HasAddress = false;
  R.Access = Access;
  R.Nearest = {0, Size, abi::ObjectKind::Device, "", {}, {}};
  Parts.Reports.report(R);
}

bool CopyChecker::checkTransfer(const Transfer &T, const CopyCall &Call) {
  return checkRange(T.From.address(), {abi::AccessType::Read, T.From.Size},
                    Call.Name, Call.Stream) &&
         checkRange(T.To.address(), {abi::AccessType::Write, T.To.Size},
                    Call.Name, Call.Stream) &&
         Parts.Host.check(T, Call.Name);
}

// Whether the call returns only once its stream has got this far, by the rules
// of "API synchronization behavior" in CUDA's documentation.
bool CopyChecker::blocksHost(const Transfer &T, const CopyCall &Call) {
  // A side with no address is a variable or an array.
  const auto Locate = [this](const Span &Side) {
    return Side.Begin ? Parts.Registry.backend().locate(Side.address())
                      : Residence::Device;
  };
  const Residence To = Locate(T.To), From = Locate(T.From);
  if (Call.Waits)
    return To != Residence::Device || From != Residence::Device;
  return To == Residence::Pageable ||
         (To == Residence::Pinned &&
          (From == Residence::Pageable || From == Residence::Pinned));
}

cudaError_t CopyChecker::submit(const Transfer *Batch, size_t Count,
                                const CopyCall &Call, RealCall Real) {
  for (size_t I = 0; I < Count; ++I)
    if (!checkTransfer(Batch[I], Call))
      return cudaErrorInvalidValue;
  for (size_t I = 0; I < Count; ++I)
    Parts.Observers.notify(&Observer::beforeCopy, Batch[I], Call);
  const cudaError_t Result = Real();
  for (size_t I = 0; I < Count && Result == cudaSuccess; ++I)
    Parts.Observers.notify(&Observer::onCopy, Batch[I], Call);
  return Result;
}

cudaError_t CopyChecker::perform(const Transfer &T, const CopyCall &Call,
                                 RealCall Real) {
  if (const cudaError_t Result = submit(&T, 1, Call, Real);
      Result != cudaSuccess)
    return Result;
  if (!Call.Stream)
    return cudaSuccess;
  Sync.noteOrder(Parts.Observers.followsStreams() && blocksHost(T, Call)
                     ? OrderEvent::StreamDone
                     : OrderEvent::Enqueue,
                 Call.Stream);
  // A copy to the host's own memory is likely to read a kernel's results.
  if (Call.Waits && !Parts.Registry.find(T.To.address()))
    Faults.reportAfterWait();
  return cudaSuccess;
}

cudaError_t CopyChecker::performAll(const std::vector<Transfer> &Batch,
                                    const CopyCall &Call, RealCall Real) {
  const cudaError_t Result = submit(Batch.data(), Batch.size(), Call, Real);
  if (Result == cudaSuccess)
    Sync.noteOrder(OrderEvent::Enqueue, Call.Stream);
  return Result;
}
