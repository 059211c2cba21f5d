#include "runtime/host/streams/StreamOrder.h"

#include "runtime/host/diagnosis/Diagnosis.h"
#include "runtime/host/support/Output.h"
#include "runtime/host/support/Visibility.h"

#include <algorithm>
#include <utility>

using namespace cudasan;

constexpr char BeforeAllocation[] =
    "nothing orders this after the allocation, which is in another stream";
constexpr char NotBeforeFree[] =
    "nothing orders this before the free, which is not in the same stream";

// Whether the host has freed A, as far as work in S can tell.
static bool isFreedFor(const Allocation &A, const StreamInfo *S) {
  // Captured work runs later, and may follow another launch of A's graph.
  return A.isFreed() &&
         (!A.Graph || !S || !S->Capture || S->Capture == A.Graph);
}

void StreamOrder::onOrder(const OrderEvent &E) {
  if (!IsActive)
    return;
  const std::lock_guard Lock(Mutex);
  Clocks.apply(E);
}

void StreamOrder::onUnknownOrder() {
  const std::lock_guard Lock(Mutex);
  Clocks.finishAll();
}

void StreamOrder::beforeLaunch(const LaunchEvent &L) {
  // A poller counts even before the first allocation, since it may wait for the
  // stream of an allocation that has yet to be made.
  const bool MayPoll = L.Info && L.Info->MayPoll;
  if (!L.Queue || (!MayPoll && !IsActive))
    return;
  const std::lock_guard Lock(Mutex);
  if (MayPoll)
    Clocks.poll(*L.Queue);
  else
    Clocks.enqueue(*L.Queue);
}

// A kernel that is given the host's memory can set a flag there, and the host
// can wait for that flag with no call.
void StreamOrder::afterLaunch(const LaunchEvent &L, cudaError_t) {
  const auto IsOnHost = [](const Allocation &A) {
    return A.Kind == MemoryKind::Pinned || A.Kind == MemoryKind::Registered;
  };
  if (L.Queue && IsActive &&
      std::any_of(L.Given.begin(), L.Given.end(), IsOnHost))
    onOrder({OrderEvent::StreamDone, L.Queue, nullptr});
}

std::shared_ptr<StreamOrderHistory> StreamOrder::allocate(const StreamInfo &S) {
  IsActive = true;
  auto History = std::make_shared<StreamOrderHistory>();
  const std::lock_guard Lock(Mutex);
  if (!S.Capture)
    History->Allocated = Clocks.enqueue(S);
  return History;
}

// A missing order proves nothing if an unseen call could have supplied it.
bool StreamOrder::isTrusted() {
  if (SeesWholeProcess || options().AssumeAllSyncsSeen)
    return true;
  if (!std::exchange(HasWarned, true))
    warn("stream order goes unchecked: a use of stream-ordered memory looks "
         "unordered, but other code may synchronize "
         "unseen; set assume_all_syncs_seen=1 to report it");
  return false;
}

bool StreamOrder::reportIfProven(StreamOrderedUse &Use) {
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

std::shared_ptr<StreamOrderedUse>
StreamOrder::addUse(const Allocation &A, const StreamInfo &S, CallRecord By) {
  auto Use = std::make_shared<StreamOrderedUse>();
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

void StreamOrder::onLifetimeEnd(const Allocation &A, const CallRecord &Call,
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
  // The uses leave the history here, since Misused would make them own it in a
  // cycle.
  bool HasSuspect = false;
  for (const auto &[Stream, Use] : std::exchange(A.History->Uses, {}))
    if (!Precedes(Use->At)) {
      HasSuspect = true;
      Use->Misused = Freed;
      Use->Explanation = NotBeforeFree;
      reportIfProven(*Use);
    }
  for (const auto &[Launch, At] : std::exchange(A.History->Unwatched, {}))
    if (!Precedes(At))
      WatchedPlaces.erase(Launch.second);
  // The free itself may be unordered with the allocation. That is no bug for
  // cudaFree, where it is common and CUDA copes.
  if (HasSuspect || !S || Precedes(A.History->Allocated) || !isTrusted())
    return;
  Report R = diagnoseCall(ErrorKind::StreamOrderViolation, Call, A.Begin, &A);
  R.Explanation = BeforeAllocation;
  Reports.report(R);
}

bool StreamOrder::checkCopy(const Allocation &A, const StreamInfo &S,
                            CallRecord Call, uint64_t Address,
                            BadAccess Access) {
  const std::lock_guard Lock(Mutex);
  const std::shared_ptr<StreamOrderedUse> Use = addUse(A, S, Call);
  Report &R = Use->Access.emplace();
  R.Address = Address;
  R.Access = Access;
  R.Call = Call.Name;
  if (!Use->Misused && !S.Capture)
    A.History->Uses[S.Id] = Use;
  return !reportIfProven(*Use);
}

std::vector<Allocation> StreamOrder::startWatches(const LaunchEvent &L,
                                                  const StreamInfo &S,
                                                  uint32_t Digest) {
  Device &On = *L.On;
  if (!IsActive || S.Context != On.id().Handle)
    return {};
  const CallRecord Launch = {"launch", L.Where};
  std::vector<Allocation> Watched;
  for (const Allocation &A : L.Given) {
    if (!A.History || Watched.size() == abi::WatchCount / 4)
      continue;
    std::unique_lock Lock(Mutex);
    const std::shared_ptr<StreamOrderedUse> Use = addUse(A, S, Launch);
    Use->LaunchDigest = Digest;
    // The order of a graph's work is unknown, so there only a certain misuse is
    // watched.
    const bool IsSuspect = Use->Misused.has_value();
    if (!IsSuspect && (S.Capture || A.Graph))
      continue;
    if (const WatchedPlace Place = {Launch.Where, A.Allocated.Where, IsSuspect};
        !WatchedPlaces.insert(Place).second) {
      if (!IsSuspect)
        A.History->Unwatched[{S.Id, Place}] = Use->At;
      continue;
    }
    if (!IsSuspect)
      A.History->Uses[S.Id] = Use;
    const uint32_t Number = LastWatch = LastWatch % (abi::WatchCount - 1) + 1;
    Watches[Number] = Use;
    const bool MayOverlap =
        !S.Capture &&
        !Clocks.precedes(std::exchange(A.History->LastWatched, Use->At), S);
    Lock.unlock();
    // An entry holds one watch, which a watch from another stream would replace
    // or end.
    if (MayOverlap && !On.pollers().hasAny())
      On.pollers().awaitOwnWork(S);
    On.mailbox().armWatch(Number, Digest);
    On.shadow().setWatch(A.Begin, A.Footprint, S, Number);
    Watched.push_back(A);
  }
  return Watched;
}

void StreamOrder::endWatches(Device &On, const StreamInfo &S,
                             const std::vector<Allocation> &Watched) {
  for (const Allocation &A : Watched)
    On.shadow().setWatch(A.Begin, A.Footprint, S, /*Number=*/0);
}

void StreamOrder::confirmUse(const abi::FaultRecord &Record) {
  const std::lock_guard Lock(Mutex);
  const std::shared_ptr<StreamOrderedUse> &Use = Watches[Record.Index];
  if (!Use || Use->LaunchDigest != Record.Launch >> abi::ContextDigestShift)
    return;
  Use->Access = describeAccess(Record);
  reportIfProven(*Use);
}

// What the device calls a use after free may have been a race with the free.
void StreamOrder::onFault(Device &, const abi::FaultRecord &Record, Report &R) {
  if (R.Kind != ErrorKind::UseAfterFree || !R.Nearest)
    return;
  const std::lock_guard Lock(Mutex);
  for (const std::shared_ptr<StreamOrderedUse> &Use : Watches)
    if (Use && Use->Misused && Use->Begin == R.Nearest->Begin &&
        Use->LaunchDigest == Record.Launch >> abi::ContextDigestShift) {
      R.Kind = Use->Kind;
      R.Explanation = Use->Explanation;
    }
}
