#include "runtime/host/Sanitizer.h"

#include "runtime/host/Diagnosis.h"
#include "runtime/host/Output.h"

#include <future>
#include <thread>

using namespace cudasan;

Sanitizer::Sanitizer(std::unique_ptr<Backend> Below)
    : Below(std::move(Below)) {}

// Call it with Mutex held, after each change to Allocations.
void Sanitizer::postUpdates() {
  const std::vector<ShadowUpdate> Updates = Allocations.takeUpdates();
  // Addresses are unique across devices, and any of them may reach any memory.
  for (const auto &[Serial, D] : Devices)
    D.State->post(Updates);
}

std::shared_ptr<Device> Sanitizer::findDevice(uint64_t Serial) {
  const std::lock_guard Lock(Mutex);
  const auto Found = Devices.find(Serial);
  return Found == Devices.end() ? nullptr : Found->second.State;
}

std::vector<std::shared_ptr<Device>> Sanitizer::allDevices() {
  const std::lock_guard Lock(Mutex);
  std::vector<std::shared_ptr<Device>> All;
  All.reserve(Devices.size());
  for (const auto &[Serial, D] : Devices)
    All.push_back(D.State);
  return All;
}

void Sanitizer::dropDevice(void *Handle) {
  const std::lock_guard Lock(Mutex);
  for (const auto &[Serial, D] : Devices)
    if (D.State->id().Handle == Handle) {
      Allocations.removeAllOf(Serial);
      Devices.erase(uint64_t(Serial));
      return postUpdates();
    }
}

std::shared_ptr<Device> Sanitizer::currentDevice() {
  const std::optional<ContextId> Id = Below->currentContext();
  if (!Id)
    return nullptr;
  if (std::shared_ptr<Device> Known = findDevice(Id->Serial))
    return Known;
  const std::lock_guard Opening(OpenMutex);
  if (std::shared_ptr<Device> Known = findDevice(Id->Serial))
    return Known;
  // If the handle is known, code that we do not see has reset its context.
  dropDevice(Id->Handle);
  auto Opened = std::make_shared<Device>(*Id, Below->open(*Id));
  const std::lock_guard Lock(Mutex);
  Opened->post(Allocations.snapshot());
  Devices[Id->Serial].State = Opened;
  return Opened;
}

void Sanitizer::addAllocation(Allocation A) {
  const std::shared_ptr<Device> Owner = currentDevice();
  // Where kernels can reach all host memory, a registration bounds nothing.
  if (!Owner || (A.Kind == MemoryKind::Registered &&
                 Owner->context().reachesPageableMemory()))
    return;
  A.Owner = Owner->id().Serial;
  ++TrackedAllocations;
  const std::lock_guard Lock(Mutex);
  Allocations.add(A);
  postUpdates();
}

void Sanitizer::flushShadow() {
  for (const std::shared_ptr<Device> &D : allDevices())
    D->flush();
}

bool Sanitizer::trimQuarantine(Device &Owner, uint64_t Limit) {
  std::unique_lock Lock(Mutex);
  const std::vector<Allocation> Evicted =
      Allocations.trimQuarantine(Owner.id().Serial, Limit);
  postUpdates();
  Lock.unlock();
  if (Evicted.empty())
    return false;
  // No table may call an address freed once CUDA can hand it out again.
  flushShadow();
  for (const Allocation &A : Evicted)
    Owner.context().release(A.Begin, A.Kind == MemoryKind::Pinned);
  return true;
}

bool Sanitizer::drainQuarantine() {
  const std::shared_ptr<Device> Current = currentDevice();
  return Current && trimQuarantine(*Current, 0);
}

// Call it with Mutex held. Returns null for memory that we do not track.
const Allocation *Sanitizer::findFreeable(uint64_t Address,
                                          const CallRecord &Call) {
  const Allocation *A = Allocations.find(Address);
  if (A && A->Begin != Address)
    Reports.die({diagnoseCall(ErrorKind::InvalidFree, Call, Address, A)});
  if (A && A->isFreed())
    Reports.die({diagnoseCall(ErrorKind::DoubleFree, Call, Address, A)});
  return A;
}

bool Sanitizer::awaitLaunches(uint64_t Owner,
                              const std::function<bool()> &Wait) {
  std::unique_lock Lock(Mutex);
  const uint64_t Launched =
      Devices.count(Owner) ? Devices[Owner].Launches.count() : 0;
  Lock.unlock();
  if (!Wait())
    return false;
  Lock.lock();
  if (Devices.count(Owner))
    Devices[Owner].Launches.markFinished(Launched);
  return true;
}

cudaError_t Sanitizer::deallocate(uint64_t Address, MemoryKind Kind,
                                  const char *Name, const RealCall &Real) {
  const CallRecord Call = {Name, captureStack()};
  std::unique_lock Lock(Mutex);
  const Allocation *A = findFreeable(Address, Call);
  const bool IsRightCall = A && A->Kind == Kind;
  const std::shared_ptr<Device> Owner =
      IsRightCall ? Devices.at(A->Owner).State : nullptr;
  Lock.unlock();

  // Kernels that were launched before the free may still use the memory.
  if (Owner &&
      awaitLaunches(
          Owner->id().Serial,
          [&Owner] { return Owner->context().synchronizeLikeFree(); }) &&
      Kind != MemoryKind::Registered) {
    Lock.lock();
    if (findFreeable(Address, Call))
      Allocations.quarantine(Address, Call);
    Lock.unlock();
    trimQuarantine(*Owner, uint64_t(options().QuarantineSizeMb) << 20);
    return cudaSuccess;
  }

  // The record goes first: once CUDA has the address, another thread may get
  // it.
  reportDeviceFaults();
  Lock.lock();
  std::optional<Allocation> Known;
  if (const Allocation *Live = findFreeable(Address, Call))
    Known = *Live;
  Allocations.remove(Address, Call);
  postUpdates();
  Lock.unlock();
  if (Known)
    flushShadow();

  const cudaError_t Result = Real();
  if (Known && Result == cudaErrorStreamCaptureUnsupported) {
    Lock.lock();
    Allocations.add(*Known);
    postUpdates();
  }
  if (Result != cudaErrorInvalidValue || Kind == MemoryKind::Registered)
    return Result;
  Lock.lock();
  const Allocation *Near = Known ? &*Known : Allocations.findReleased(Address);
  const bool IsRepeated = Near && Near->isFreed() && Near->Begin == Address;
  Reports.die({diagnoseCall(IsRepeated ? ErrorKind::DoubleFree : ErrorKind::InvalidFree,
                    Call, Address, Near)});
}

void Sanitizer::forget(uint64_t Address) {
  std::unique_lock Lock(Mutex);
  if (!Allocations.find(Address))
    return;
  findFreeable(Address, {"cudaFreeAsync", captureStack()});
  Allocations.remove(Address);
  postUpdates();
  Lock.unlock();
  flushShadow();
}

void Sanitizer::checkRange(uint64_t Address, uint64_t Size,
                           abi::AccessType Type, const char *Name) {
  const std::lock_guard Lock(Mutex);
  const Allocation *A = Allocations.find(Address);
  // A registration may cover only part of the host's array.
  if (Size == 0 || !A || A->Kind == MemoryKind::Registered ||
      (!A->isFreed() && Address <= A->end() && Size <= A->end() - Address))
    return;
  Report R = diagnoseCall(A->isFreed() ? ErrorKind::UseAfterFree
                                       : ErrorKind::ApiOutOfBounds,
                          {Name, captureStack()}, Address, A);
  R.Access = {Type, Size, 1};
  Reports.die({R});
}

bool Sanitizer::prepareLaunch(const abi::CudaRuntime &Runtime,
                              const LaunchRequest &L) {
  void *Kernel = Below->loadKernel(Runtime, L.HostFunction);
  const std::shared_ptr<Device> Current = currentDevice();
  if (!Current)
    return false;
  if (!Kernel) {
    Current->flush();
    return false;
  }
  const KernelInfo &Info = Current->prepare(L.HostFunction, Kernel);
  if (!Info.StateAddress)
    return false;
  const StackTrace Where = captureStack();
  const std::lock_guard Lock(Mutex);
  if (const auto D = Devices.find(Current->id().Serial); D != Devices.end())
    D->second.Launches.add(Info.Symbol.substr(0, abi::MaxTextLength), L.Shape,
                           digestArguments(Info.ParameterSizes, L.Arguments),
                           Where);
  return true;
}

cudaError_t Sanitizer::synchronizeDevice(const RealCall &Real) {
  cudaError_t Result = cudaSuccess;
  awaitLaunches(Below->currentContext().value_or(ContextId()).Serial,
                [&] { return (Result = Real()) == cudaSuccess; });
  reportRecovered();
  return Result;
}

cudaError_t Sanitizer::resetDevice(const RealCall &Real) {
  const std::optional<ContextId> Id = Below->currentContext();
  // This outlives the reset, which unmaps its mailbox.
  const std::shared_ptr<Device> Current = Id ? findDevice(Id->Serial) : nullptr;
  if (Current) {
    finishKernels();
    dropDevice(Current->id().Handle);
    flushShadow();
  }
  return Real();
}

void Sanitizer::reportDeviceFaults() {
  for (const std::shared_ptr<Device> &D : allDevices()) {
    if (D->readMailbox() == abi::MailboxState::Idle)
      continue;
    const std::lock_guard Reading(MailboxMutex);
    const abi::MailboxState State = D->readMailbox();
    if (State == abi::MailboxState::Idle)
      continue;
    const std::lock_guard Lock(Mutex);
    const Report R = diagnoseFault(D->record(), Allocations,
                                   Devices[D->id().Serial].Launches);
    if (State == abi::MailboxState::Failed)
      Reports.die({R});
    Reports.addRecovered(D->id().Serial, D->record().Index, R);
    D->emptyMailbox();
  }
}

void Sanitizer::reportRecovered() {
  reportDeviceFaults();
  for (const std::shared_ptr<Device> &D : allDevices())
    if (Reports.hasRecovered(D->id().Serial))
      Reports.printRecovered(D->id().Serial, D->countRecoveredThreads());
}

void Sanitizer::finishKernels() {
  // A kernel that never ends does not keep a plain program from exiting.
  constexpr std::chrono::seconds Patience(10);
  std::packaged_task<void()> Wait([All = allDevices()] {
    for (const std::shared_ptr<Device> &D : All)
      D->context().waitUntilIdle();
  });
  const std::future<void> Idle = Wait.get_future();
  std::thread(std::move(Wait)).detach();
  if (Idle.wait_for(Patience) != std::future_status::ready)
    warn("a kernel is still running, and the rest of it goes unchecked");
  reportRecovered();
  if (options().DetectLeaks)
    for (const std::shared_ptr<Device> &D : allDevices())
      for (Report &Leak : D->findHeapLeaks())
        HeapLeaks.push_back(std::move(Leak));
}

void Sanitizer::finishProcess() {
  reportDeviceFaults();
  bool SawUntracked = false;
  size_t DeviceBytes = 0;
  for (const std::shared_ptr<Device> &D : allDevices()) {
    SawUntracked |= D->sawUntrackedMemory();
    DeviceBytes += options().Verbosity ? D->deviceBytes() : 0;
  }
  if (CheckedLaunches == 0)
    warn("no checked kernel ran");
  if (SawUntracked && (TrackedAllocations == 0 || options().Verbosity))
    warn("kernels used memory whose bounds are unknown, such as "
         "cudaMallocAsync's "
         "or another library's; overflows in it go unseen");
  if (options().Verbosity)
    note(std::to_string(CheckedLaunches) + " checked launches, " +
         std::to_string(TrackedAllocations) + " allocations, " +
         std::to_string(DeviceBytes >> 10) + " KiB of shadow");

  if (options().DetectLeaks) {
    const std::lock_guard Lock(Mutex);
    std::vector<Report> Leaks = diagnoseLeaks(Allocations);
    Leaks.insert(Leaks.end(), HeapLeaks.begin(), HeapLeaks.end());
    if (!Leaks.empty())
      Reports.die(Leaks);
  }
  Reports.finish();
}
