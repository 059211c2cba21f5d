#include "runtime/host/streams/StreamOrder.h"

#include "runtime/host/diagnosis/Diagnosis.h"
#include "runtime/host/memory/ForeignMemory.h"
#include "runtime/host/support/Output.h"

#include <utility>

using namespace cudasan;

constexpr char BeforeAllocation[] =
    "nothing orders this after the allocation, which is in another stream";
constexpr char NotBeforeFree[] =
    "nothing orders this before the free, which is not in the same stream";

bool cudasan::isFreedFor(const Allocation &A, const StreamInfo *S) {
  // What is captured runs later, and may follow another launch of A's graph.
  return A.isFreed() &&
         (!A.Graph || !S || !S->Capture || S->Capture == A.Graph);
}

void StreamOrder::update(const std::function<void(StreamClocks &)> &Change) {
  const std::lock_guard Lock(Mutex);
  Change(Clocks);
}

std::shared_ptr<PoolHistory> StreamOrder::allocate(const StreamInfo &S) {
  IsActive = true;
  auto History = std::make_shared<PoolHistory>();
  const std::lock_guard Lock(Mutex);
  if (!S.Capture)
    History->Allocated = Clocks.enqueue(S);
  return History;
}

// A missing order proves nothing if other code could have supplied it.
bool StreamOrder::isTrusted() {
  if (HasWarned)
    return false;
  std::optional<std::string> Unseen = findUnseenCudaUser();
  if (!seesAllObjects())
    Unseen = "an object, since cudasan-clang++ did not link the program,";
  if (!Unseen || options().AssumeAllSyncsSeen)
    return true;
  warn("stream order goes unchecked: a use of stream-ordered memory looks "
       "unordered, but " +
       *Unseen +
       " may synchronize unseen; set assume_all_syncs_seen=1 to report it");
  HasWarned = true;
  return false;
}

bool StreamOrder::reportIfProven(PoolUse &Use) {
  if (!Use.Access || !Use.Misused)
    return false;
  // Using freed memory is a bug in any order.
  if (Use.Kind == ErrorKind::StreamOrderViolation && !Use.FollowsFreeCall &&
      !isTrusted())
    return false;
  Report R = *Use.Access;
  R.Kind = Use.Kind;
  R.Explanation = Use.Explanation;
  R.Nearest = regionOf(*Use.Misused);
  if (R.By)
    R.By->Places = {symbolize(Use.By.Where)};
  else
    R.Where = symbolize(Use.By.Where);
  return Reports.report(R);
}

std::shared_ptr<PoolUse>
StreamOrder::addUse(const Allocation &A, const StreamInfo &S, CallRecord By) {
  auto Use = std::make_shared<PoolUse>();
  Use->By = By;
  Use->Begin = A.Begin;
  if (!S.Capture)
    Use->At = Clocks.enqueue(S);
  if (isFreedFor(A, &S)) {
    Use->Misused = A;
    Use->FollowsFreeCall = true;
    if (S.Capture || Clocks.precedes(A.History->Freed, S))
      Use->Kind = ErrorKind::UseAfterFree;
    else
      Use->Explanation = NotBeforeFree;
  } else if (!S.Capture && !Clocks.precedes(A.History->Allocated, S)) {
    Use->Misused = A;
    Use->Explanation = BeforeAllocation;
  }
  return Use;
}

void StreamOrder::release(const Allocation &A, CallRecord Call,
                          const StreamInfo *S) {
  if (!A.History)
    return;
  const std::lock_guard Lock(Mutex);
  const auto Precedes = [&](StreamPoint Earlier) {
    return S ? Clocks.precedes(Earlier, *S) : Clocks.isFinished(Earlier);
  };
  if (S)
    A.History->Freed = Clocks.enqueue(*S);
  Allocation Freed = A;
  Freed.Freed = Call;
  // The history must not own a use that owns the history.
  bool HasSuspect = false;
  for (const auto &[Stream, Use] : std::exchange(A.History->Uses, {}))
    if (!Precedes(Use->At)) {
      HasSuspect = true;
      Use->Misused = Freed;
      Use->Explanation = NotBeforeFree;
      reportIfProven(*Use);
    }
  // cudaFree of memory that was never used is common, and CUDA copes.
  if (HasSuspect || !S || Precedes(A.History->Allocated) || !isTrusted())
    return;
  Report R = diagnoseCall(ErrorKind::StreamOrderViolation, Call, A.Begin, &A);
  R.Explanation = BeforeAllocation;
  Reports.report(R);
}

bool StreamOrder::copy(const Allocation &A, const StreamInfo &S,
                       CallRecord Call, uint64_t Address, BadAccess Access) {
  const std::lock_guard Lock(Mutex);
  const std::shared_ptr<PoolUse> Use = addUse(A, S, Call);
  Report &R = Use->Access.emplace();
  R.Address = Address;
  R.Access = Access;
  R.Call = Call.Name;
  if (!Use->Misused && !S.Capture)
    A.History->Uses[S.Id] = Use;
  return !reportIfProven(*Use);
}

std::vector<Allocation> StreamOrder::watch(Device &On, const StreamInfo &S,
                                           const std::vector<Allocation> &Given,
                                           CallRecord Launch, uint32_t Digest) {
  std::vector<Allocation> Watched;
  for (const Allocation &A : Given) {
    if (!A.History || Watched.size() == abi::WatchCount / 4)
      continue;
    std::unique_lock Lock(Mutex);
    const std::shared_ptr<PoolUse> Use = addUse(A, S, Launch);
    Use->LaunchDigest = Digest;
    // A watch slows its launch, and a missing wait shows the first time. A
    // graph's pending work is never followed.
    const bool IsSuspect = Use->Misused.has_value();
    if ((!IsSuspect && (S.Capture || A.Graph)) ||
        !WatchedPlaces.emplace(Launch.Where, A.Allocated.Where, IsSuspect)
             .second)
      continue;
    if (!IsSuspect)
      A.History->Uses[S.Id] = Use;
    const uint32_t Number = LastWatch = LastWatch % (abi::WatchCount - 1) + 1;
    Watches[Number] = Use;
    const bool MayOverlap =
        !S.Capture &&
        !Clocks.precedes(std::exchange(A.History->LastWatched, Use->At), S);
    Lock.unlock();
    // An entry holds one watch, which another stream's would replace or end.
    if (MayOverlap && !On.pollers().hasAny())
      On.pollers().awaitOwnWork(S);
    On.startWatch(A.Begin, A.Footprint, S, Number, Digest);
    Watched.push_back(A);
  }
  return Watched;
}

void StreamOrder::witness(const abi::FaultRecord &Record) {
  const std::lock_guard Lock(Mutex);
  const std::shared_ptr<PoolUse> &Use = Watches[Record.Index];
  if (!Use || Use->LaunchDigest != Record.Launch >> abi::ContextDigestShift)
    return;
  Use->Access = describeAccess(Record);
  reportIfProven(*Use);
}

void StreamOrder::refine(const abi::FaultRecord &Record, Report &R) {
  if (R.Kind != ErrorKind::UseAfterFree || !R.Nearest)
    return;
  const std::lock_guard Lock(Mutex);
  for (const std::shared_ptr<PoolUse> &Use : Watches)
    if (Use && Use->Misused && Use->Begin == R.Nearest->Begin &&
        Use->LaunchDigest == Record.Launch >> abi::ContextDigestShift) {
      R.Kind = Use->Kind;
      R.Explanation = Use->Explanation;
    }
}
