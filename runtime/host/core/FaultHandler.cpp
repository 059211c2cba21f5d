#include "runtime/host/core/FaultHandler.h"

#include "runtime/host/diagnosis/Arguments.h"
#include "runtime/host/diagnosis/Crossings.h"
#include "runtime/host/diagnosis/Diagnosis.h"
#include "runtime/host/support/SavedRun.h"
#include "runtime/host/support/Timeout.h"
#include "runtime/host/tally/KernelFaults.h"
#include "runtime/host/uninit/UnwrittenBytes.h"

using namespace cudasan;

// A sparse array has holes between its mappings.
static bool isInOneReservation(AllocationRegistry &Registry,
                               const abi::FaultRecord &Record) {
  const std::optional<Allocation> From = Registry.find(Record.Origin);
  return From && From->UserPool != UserPoolState::Followed &&
         From->Reservation.Begin <= Record.Address &&
         Record.Address < From->Reservation.End;
}

// Other code may have freed the allocation, and made another in its place. If
// so, this brings the shadow up to date, and the thread can check again.
bool FaultHandler::wasShadowStale(const abi::FaultRecord &Record) {
  if (Record.Object != abi::ObjectKind::None ||
      (Record.Kind != abi::Fault::AllocationOverflow &&
       Record.Kind != abi::Fault::UseAfterFree))
    return false;
  const auto WasStale = std::make_shared<std::atomic<bool>>(false);
  const auto Refresh = [this, WasStale, Origin = Record.Origin,
                        Address = Record.Address] {
    for (const uint64_t Each : {Origin, Address})
      if (Parts.Foreign.dropIfStale(Each))
        *WasStale = true;
    if (*WasStale)
      Parts.Registry.flushShadow();
  };
  return finishesWithin(std::chrono::seconds(2), Refresh) && *WasStale;
}

std::optional<Region> FaultHandler::findRegion(uint64_t Address) {
  if (std::optional<Region> InPool = Parts.Pools.findRegion(Address))
    return InPool;
  const AllocationRegistry::Locked All = Parts.Registry.lock();
  const Allocation *A = All->find(Address);
  A = A ? A : All->findReleased(Address);
  return A ? std::optional(regionOf(*A)) : std::nullopt;
}

// The arguments of each launch that the record may be from.
std::vector<LaunchArguments>
FaultHandler::findArguments(const Device &D, const abi::FaultRecord &Record) {
  const std::optional<Launch> By = describeAccess(Record).By;
  if (!By)
    return {};
  const AllocationRegistry::Locked All = Parts.Registry.lock();
  return All.launchLog(D.id().Serial)
      .findArguments(By->Symbol, {By->GridSize, By->BlockSize},
                     Record.Launch >> abi::ContextDigestShift);
}

Report FaultHandler::diagnose(Device &D, const abi::FaultRecord &Record) {
  Report R;
  {
    const AllocationRegistry::Locked All = Parts.Registry.lock();
    R = diagnoseFault(Record, *All, All.launchLog(D.id().Serial));
  }
  Parts.Observers.notify(&Observer::onFault, D, Record, R);
  addValues(R, findArguments(D, Record), Record.Origin, [&](uint64_t Address) {
    std::optional<Region> Found = findRegion(Address);
    // The host may be ahead of the kernel, and have freed the memory since.
    if (Found &&
        !(R.Nearest && R.Nearest->Freed && R.Nearest->Begin == Found->Begin))
      Found->Freed.reset();
    return Found;
  });
  // This comes last, since it can take seconds while the program runs on.
  if (const uint64_t Exact =
          R.IsEstimate ? countUnwrittenBytes(Parts.Registry, R.Address) : 0) {
    R.UnwrittenBytes = Exact;
    R.IsEstimate = false;
  }
  return R;
}

void FaultHandler::readMailbox(Device &D) {
  using abi::MailboxState;
  const std::lock_guard Reading(MailboxMutex);
  FaultMailbox &Mailbox = D.mailbox();
  const MailboxState State = Mailbox.read();
  const abi::FaultRecord &Record = Mailbox.record();
  if (State == MailboxState::Idle)
    return;
  if (Record.Kind == abi::Fault::Watched) {
    Parts.Order.confirmUse(Record);
    return Mailbox.answer(MailboxState::Idle);
  }
  if (Record.Kind == abi::Fault::Crossing)
    return Mailbox.answer(
        isInOneReservation(Parts.Registry, Record) ||
                isLegalCrossing(Record, findArguments(D, Record))
            ? MailboxState::Suppressed
            : MailboxState::Idle);
  if (State == MailboxState::Failed && wasShadowStale(Record))
    return Mailbox.answer(MailboxState::Idle);

  const Report R = diagnose(D, Record);
  if (State == MailboxState::Failed) {
    Parts.Reports.dieUnlessHidden({R}, &D);
    return Mailbox.answer(MailboxState::Suppressed);
  }
  Parts.Reports.addRecovered(D.id().Serial, Record.Index, R);
  Mailbox.answer(MailboxState::Idle);
}

void FaultHandler::reportDeviceFaults() {
  for (const std::shared_ptr<Device> &D : Parts.Registry.allDevices()) {
    // In this order, a thread's dumps are printed before its report.
    const bool HasMail = D->mailbox().read() != abi::MailboxState::Idle;
    Parts.Observers.notify(&Observer::onPoll, *D);
    if (HasMail)
      readMailbox(*D);
  }
}

void FaultHandler::reportAfterWait() {
  reportDeviceFaults();
  for (const std::shared_ptr<Device> &D : Parts.Registry.allDevices())
    if (Parts.Reports.hasRecovered(D->id().Serial))
      Parts.Reports.printRecovered(D->id().Serial,
                                   D->mailbox().countRecoveredThreads());
}

// Returns false if the context's fault has been reported already.
bool FaultHandler::markFaulted(std::optional<uint64_t> Context) {
  std::vector<uint64_t> Contexts = {Context.value_or(0)};
  if (!Context)
    for (const std::shared_ptr<Device> &D : Parts.Registry.allDevices())
      Contexts.push_back(D->id().Serial);
  const size_t Before = FaultedContexts.size();
  FaultedContexts.insert(Contexts.begin(), Contexts.end());
  return FaultedContexts.size() != Before;
}

void FaultHandler::reportKernelFault(cudaError_t Error,
                                     std::optional<uint64_t> Context,
                                     bool IsReturned) {
  if (!isKernelFault(Error))
    return;
  // Another thread that meets the fault must not exit before it is reported.
  const std::lock_guard Reporting(FaultMutex);
  if (!markFaulted(Context))
    return;
  const std::vector<PendingLaunch> Suspects =
      Parts.Launches.pending().takeSuspects(Context);
  // A program that tests its own assertions is correct, and must go on.
  if (!IsReturned || !isTrap(Error))
    Parts.Reports.dieUnlessHidden({diagnoseKernelFault(Error, Suspects)});
  else if (saved::isEnabled())
    Parts.Reports.reportTrap(diagnoseKernelFault(Error, Suspects));
}

void FaultHandler::observeError(cudaError_t Error) {
  // A check's own report says more than the fault that follows it.
  reportDeviceFaults();
  if (!isKernelFault(Error))
    return;
  const std::optional<ContextId> Id = Parts.Registry.backend().currentContext();
  reportKernelFault(Error, Id ? std::optional(Id->Serial) : std::nullopt,
                    /*IsReturned=*/true);
}
