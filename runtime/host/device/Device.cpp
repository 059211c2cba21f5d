#include "runtime/host/device/Device.h"

#include "runtime/host/debug/Debugger.h"
#include "runtime/host/debug/UserTool.h"
#include "runtime/host/direct/DirectKernel.h"
#include "runtime/host/memory/ForeignMemory.h"
#include "runtime/host/support/Options.h"
#include "runtime/host/support/Output.h"

#include <utility>

using namespace cudasan;

Device::Device(ContextId Id, std::unique_ptr<BackendContext> Opened)
    : Id(Id), Context(std::move(Opened)),
      Mailbox(std::make_unique<MailboxPages>()), Ordinal(Context->ordinal()),
      Running(*Context), Shadow(*Context),
      Scratch(Context->allocate(sizeof(abi::Scratch))),
      Heap(*Context, Scratch + offsetof(abi::Scratch, Heap)), Stack(*Context) {
  State.Shadow = Shadow.root();
  State.DeviceScratch = reinterpret_cast<abi::Scratch *>(Scratch);
  State.HostMailbox = reinterpret_cast<abi::Mailbox *>(
      Context->mapHostMemory(Mailbox.get(), sizeof(MailboxPages)));
  if (!State.DeviceScratch || !State.HostMailbox)
    fatal("CUDA refused the memory that reports need");
  State.MayStop = mayStopThreads();
}

MarkStore &Device::setUpMarks() {
  if (MarkStore *Store = marks())
    return *Store;
  const std::lock_guard Lock(CudaMutex);
  if (!Marks)
    State.Contents = Marks.emplace(*Context, Running).state();
  PublishedMarks = &*Marks;
  return *Marks;
}

void Device::post(const std::vector<ShadowUpdate> &Updates) {
  const std::lock_guard Lock(PostedMutex);
  Posted.insert(Posted.end(), Updates.begin(), Updates.end());
  Unsent.post();
}

void Device::flush() {
  if (const MarkStore *Store = marks();
      Unsent.isDone() && (!Store || Store->isFlushed()))
    return;
  const std::lock_guard Lock(CudaMutex);
  std::unique_lock PostedLock(PostedMutex);
  const std::vector<ShadowUpdate> Updates = std::exchange(Posted, {});
  const uint64_t Taken = Unsent.take();
  PostedLock.unlock();
  Shadow.send(Updates);
  if (Marks)
    Marks->flush();
  Shadow.finish();
  Unsent.finish(Taken);
}

void Device::mark(uint64_t Begin, uint64_t Footprint, unsigned Byte,
                  uint8_t Value, const StreamInfo &S) {
  // An entry at either end may serve a neighbour too.
  const uint64_t First = (Begin + abi::GranuleSize - 1) & -abi::GranuleSize;
  const uint64_t End = (Begin + Footprint) & -abi::GranuleSize;
  if (First >= End)
    return;
  flush();
  std::unique_lock Lock(CudaMutex);
  const std::vector<EntryRun> Runs = Shadow.entriesOf(First, End);
  // The program's stream may be full, and make us wait.
  Lock.unlock();
  for (const EntryRun &Run : Runs)
    Context->markEntries(Run.Address + Byte, Run.Count, Value, S.Handle);
  Running.noteOwnWork(S);
}

void Device::markFreed(uint64_t Begin, uint64_t Footprint,
                       const StreamInfo &S) {
  mark(Begin, Footprint, abi::ShadowEntry::FreedByte,
       abi::ShadowEntry::FreedMark, S);
}

void Device::startWatch(uint64_t Begin, uint64_t Footprint, const StreamInfo &S,
                        uint32_t Number, uint32_t LaunchDigest) {
  const abi::Watch Armed = {LaunchDigest, 1};
  Context->write(Scratch + offsetof(abi::Scratch, Watches) +
                     Number * sizeof Armed,
                 &Armed, sizeof Armed);
  Context->finishWrites();
  mark(Begin, Footprint, abi::ShadowEntry::WatchByte, Number, S);
}

void Device::endWatch(uint64_t Begin, uint64_t Footprint, const StreamInfo &S) {
  mark(Begin, Footprint, abi::ShadowEntry::WatchByte, 0, S);
}

void Device::raiseStack() {
  if (Running.awaitAll())
    return Stack.raise();
  static std::atomic_flag Warned;
  if (!Warned.test_and_set())
    warn("the device's stack cannot grow while a kernel may be waiting for "
         "later work, so deep recursion may overflow it; call "
         "cudaFuncGetAttributes on a recursive kernel before that one starts");
}

// Call it after anything that may have changed the stack's size.
void Device::publishRecursionLimit() {
  const uint64_t Limit = Stack.recursionLimit();
  if (std::exchange(PublishedRecursionLimit, Limit) == Limit)
    return;
  Context->write(Scratch + offsetof(abi::Scratch, RecursionLimit), &Limit,
                 sizeof Limit);
  Context->finishWrites();
}

std::optional<size_t> Device::chosenLimit(cudaLimit Which) {
  const std::lock_guard Lock(CudaMutex);
  if (Which == cudaLimitStackSize)
    return Stack.chosen();
  if (Which == cudaLimitMallocHeapSize)
    return Heap.chosenLimit();
  return std::nullopt;
}

// The next launch must not be left to wait for the device.
void Device::noteChosenLimit(cudaLimit Which) {
  const std::lock_guard Lock(CudaMutex);
  if (Which == cudaLimitMallocHeapSize)
    Heap.noteChoice();
  if (Which == cudaLimitStackSize && Stack.noteChoice())
    raiseStack();
  publishRecursionLimit();
}

void Device::lendStack(const std::function<void()> &Allocate) {
  const std::lock_guard Lock(CudaMutex);
  if (Running.hasAny() || !Stack.restore())
    return;
  Allocate();
  Stack.raise();
  publishRecursionLimit();
}

void Device::setUpThreadChecks() {
  const uint64_t Address = Context->allocate(abi::ThreadScratchBytes);
  if (!Address)
    fatal("CUDA refused the memory that cuda-race and cuda-sync need");
  State.Threads = {reinterpret_cast<abi::ThreadCounts *>(Address),
                   Context->samplesBlocks() ? options().SampleBlocks.Value : 1,
                   options().ReportSameValue};
}

void Device::setUpTool() {
  const uint64_t Address = Context->allocate(tools::stateSize());
  if (!Address)
    fatal("CUDA refused the " + std::to_string(tools::stateSize()) +
          " bytes of the tool's state");
  State.ToolState = reinterpret_cast<void *>(Address);
  UnreadToolState = Address;
}

abi::ThreadCounts Device::countBlocks() {
  const std::lock_guard Lock(CudaMutex);
  abi::ThreadCounts Counts = {};
  if (State.Threads.Scratch)
    Context->read(reinterpret_cast<uint64_t>(State.Threads.Scratch), &Counts,
                  sizeof Counts);
  return Counts;
}

void Device::readStores(KernelInfo &Info) {
  abi::KernelStores Stores = {abi::Grain::Byte};
  std::vector<abi::Grain> Grains(Info.ParameterSizes.size());
  const auto [Address, Size] = Info.StoresVariable;
  if (Size != sizeof Stores + Grains.size() ||
      !Context->read(Address, &Stores, sizeof Stores) ||
      (!Grains.empty() &&
       !Context->read(Address + sizeof Stores, Grains.data(), Grains.size())))
    return;
  Info.Stores = Stores;
  Info.ParameterGrains = std::move(Grains);
}

void Device::findDirectCopy(KernelInfo &Info, void *Kernel, uint64_t Unloads) {
  std::string Bytes(Info.PlanVariable.Size, 0);
  // A debugger's user expects the kernel under its own name.
  if (Bytes.empty() || !options().DirectLaunch || mayStopThreads() ||
      !Context->read(Info.PlanVariable.Address, Bytes.data(), Bytes.size()))
    return;
  std::optional<direct::Plan> Claims = direct::Plan::parse(Bytes);
  std::unique_ptr<KernelStandIn> Copy =
      Context->findStandIn(Kernel, Info.Symbol + abi::DirectSuffix);
  if (!Claims || !Copy)
    return;
  UnloadedCopies.emplace_back(Copy.get(), Unloads);
  Info.Direct = std::make_shared<direct::DirectKernel>(std::move(*Claims),
                                                       std::move(Copy));
}

// Until its copy is loaded, the kernel itself is launched.
void Device::loadDirectCopies(uint64_t Unloads) {
  if (UnloadedCopies.empty() || Running.hasAny())
    return;
  for (const auto &[Copy, UnloadsThen] : std::exchange(UnloadedCopies, {}))
    if (UnloadsThen == Unloads)
      Copy->load();
}

const KernelInfo &Device::prepare(const void *HostFunction, void *Kernel) {
  const uint64_t Unloads = countLibraries().Unloads;
  const std::tuple Key = {HostFunction, Kernel, Unloads};
  const std::lock_guard Lock(CudaMutex);
  const auto [Position, IsNew] = Kernels.try_emplace(Key);
  KernelInfo &Info = Position->second;
  if (IsNew) {
    Info = Context->describe(Kernel);
    Info.SymbolDigest = abi::digestSymbol(Info.Symbol);
  }
  if (Info.ChecksThreads && !State.Threads.Scratch)
    setUpThreadChecks();
  if (Info.UsesDumps && !Dumps) {
    State.Dumps = Dumps.emplace(*Context).state();
    PublishedDumps = &*Dumps;
  }
  if (IsNew && !State.ToolState && tools::stateSize())
    setUpTool();
  if (IsNew && Info.StateAddress) {
    Context->write(Info.StateAddress, &State, sizeof State);
    Context->finishWrites();
    readStores(Info);
    if (uint32_t Checks = 0;
        Info.ChecksVariable.Address &&
        Context->read(Info.ChecksVariable.Address, &Checks, sizeof Checks))
      Info.RemainingChecks = Checks;
    findDirectCopy(Info, Kernel, Unloads);
    // Now, since a kernel that has failed can keep the device from being read.
    Info.Types.resize(Info.TypesVariable.Size);
    if (!Info.Types.empty() &&
        !Context->read(Info.TypesVariable.Address, Info.Types.data(),
                       Info.Types.size()))
      Info.Types.clear();
  }
  loadDirectCopies(Unloads);
  if (Info.UsesHeap)
    Heap.prepare();
  if (Info.StateAddress && Stack.isTooLowFor(Info))
    raiseStack();
  publishRecursionLimit();
  return Info;
}

abi::MailboxState Device::readMailbox() const {
  using abi::MailboxState;
  const auto Read = [this] {
    MailboxState Current = MailboxState::Idle;
    __atomic_load(&Mailbox->State, &Current, __ATOMIC_ACQUIRE);
    // Whoever asks during a stop must wait for it to end the process.
    if (Current == MailboxState::Stop)
      return MailboxState::Failed;
    return Current == MailboxState::Suppressed ? MailboxState::Idle : Current;
  };
  if (const MailboxState Current = Read(); Current != MailboxState::Probing)
    return Current;
  if (!Context->hasFaulted())
    return MailboxState::Idle;
  // A probe may finish while we ask, so look again once the context is dead.
  return Read() == MailboxState::Probing ? MailboxState::Failed : Read();
}

void Device::answer(abi::MailboxState Answer) {
  __atomic_store(&Mailbox->State, &Answer, __ATOMIC_RELEASE);
}

void Device::forgetFaults() {
  const std::vector<char> Zeros(offsetof(abi::Scratch, Watches));
  Context->write(Scratch, Zeros.data(), Zeros.size());
  Context->finishWrites();
}

void Device::writeRegions(const std::vector<abi::RegionSpan> &Spans,
                          const RangeSet &Changed) {
  const std::lock_guard Lock(CudaMutex);
  const size_t Bytes = Spans.size() * sizeof(abi::RegionSpan);
  if (Bytes > RegionBytes) {
    RegionBytes = std::max<size_t>(2 * Bytes, abi::PageSize);
    Regions = Context->allocate(RegionBytes);
    if (!Regions)
      fatal("CUDA refused the memory for the regions of the program's pools");
  }
  const abi::RegionTable Table = {
      reinterpret_cast<const abi::RegionSpan *>(Regions), Spans.size()};
  for (const auto &[First, Last] : Changed)
    Context->write(Regions + First * sizeof(abi::RegionSpan), &Spans[First],
                   (Last - First) * sizeof(abi::RegionSpan));
  Context->write(Scratch + offsetof(abi::Scratch, Regions), &Table,
                 sizeof Table);
  Context->finishWrites();
}

std::vector<uint64_t> Device::countRecoveredThreads() const {
  std::vector<uint64_t> Threads(abi::MaxRecoveredSites);
  Context->read(Scratch + offsetof(abi::Scratch, RecoveredThreads),
                Threads.data(), Threads.size() * sizeof(uint64_t));
  return Threads;
}

std::vector<Report> Device::findHeapLeaks() {
  const std::lock_guard Lock(CudaMutex);
  return Heap.findLeaks();
}

bool Device::sawUntrackedMemory() const {
  return __atomic_load_n(&Mailbox->SawUntrackedMemory, __ATOMIC_RELAXED) != 0;
}

size_t Device::deviceBytes() {
  const std::lock_guard Lock(CudaMutex);
  return Shadow.deviceBytes() + Heap.deviceBytes() + sizeof(abi::Scratch) +
         RegionBytes + (Marks ? Marks->deviceBytes() : 0) +
         (State.Threads.Scratch ? abi::ThreadScratchBytes : 0);
}
