#include "runtime/host/uninit/MarkStore.h"

#include "runtime/host/support/Output.h"

#include <algorithm>
#include <utility>

using namespace cudasan;

MarkStore::MarkStore(BackendContext &Context, Pollers &RunningPollers)
    : Context(Context), RunningPollers(RunningPollers), Table(Context),
      Allocator(Context) {
  State.Marks = Table.root();
  State.Scratch = reinterpret_cast<abi::ContentsScratch *>(
      Context.allocate(sizeof(abi::ContentsScratch)));
  if (!State.Scratch)
    fatal("CUDA refused the memory that cuda-uninit needs");
  Context.finishWrites();
}

MarkStore &MarkStore::setUp(Device &D) {
  if (MarkStore *Store = of(D))
    return *Store;
  const std::unique_lock Lock = D.lock();
  if (!of(D)) {
    auto Store = std::make_unique<MarkStore>(D.context(), D.pollers());
    D.moduleState().Contents = Store->state();
    D.features().attach<MarkSink>(std::move(Store));
  }
  return *of(D);
}

void MarkStore::zero(const std::vector<uint64_t> &Sorted, uint64_t Size) {
  for (auto Next = Sorted.begin(); Next != Sorted.end();) {
    const uint64_t Begin = *Next;
    uint64_t End = Begin;
    // Neighbours in different chunks are different allocations to CUDA.
    do {
      End += Size;
      ++Next;
    } while (Next != Sorted.end() && *Next == End &&
             End % MarkAllocator::ChunkSize != 0);
    fill(Begin, 0, (End - Begin) / 4);
  }
}

// A small fill costs as much for many blocks as for one.
MarkBlock MarkStore::takeZeroed(uint64_t Size) {
  constexpr uint64_t LargestBatched = 1024, BatchSize = 32;
  std::unique_lock Lock(Mutex);
  if (const auto Ready = Zeroed.find(Size);
      Ready != Zeroed.end() && !Ready->second.empty()) {
    const uint64_t Address = Ready->second.back();
    Ready->second.pop_back();
    return {Address, Size};
  }
  // The device may have been too full to load the mark kernel earlier.
  const bool CanRunTasks = Context.prepareTasks();
  std::vector<uint64_t> Batch;
  while (CanRunTasks && Batch.size() < (Size <= LargestBatched ? BatchSize : 1))
    if (const uint64_t Address = Allocator.allocate(Size).Address)
      Batch.push_back(Address);
    else
      break;
  if (Batch.empty())
    return {};
  Lock.unlock();
  std::sort(Batch.begin(), Batch.end());
  zero(Batch, Size);
  Lock.lock();
  for (size_t I = 1; I < Batch.size(); ++I)
    Zeroed[Size].push_back(Batch[I]);
  return {Batch.front(), Size};
}

std::shared_ptr<AllocationMarks> MarkStore::create(uint64_t Footprint,
                                                   bool IsOnDevice) {
  collect();
  const uint64_t Granules = (Footprint - 1) / abi::GranuleSize + 1;
  const MarkBlock Block = takeZeroed(MarkAllocator::sizeClass(
      sizeof(abi::MarksHeader) + Granules * (abi::GranuleSize / 8)));
  if (!Block.Address)
    return nullptr;
  const auto Return = [To = Returned](const AllocationMarks *Marks) {
    const std::lock_guard Lock(To->Mutex);
    To->Blocks.push_back(Marks->Block);
    To->HasAny = true;
    delete Marks;
  };
  return {new AllocationMarks{Block, IsOnDevice,
                              IsOnDevice ? abi::StoreWidth::Byte
                                         : abi::StoreWidth::Unseen},
          Return};
}

void MarkStore::collect() {
  std::unique_lock ReturnedLock(Returned->Mutex);
  const std::vector<MarkBlock> Blocks = std::exchange(Returned->Blocks, {});
  Returned->HasAny = false;
  ReturnedLock.unlock();
  if (Blocks.empty())
    return;
  const std::lock_guard Lock(Mutex);
  for (const MarkBlock &Block : Blocks)
    Allocator.release(Block);
}

bool MarkStore::releaseSpares() {
  const size_t Before = markBytes();
  flush();
  const std::lock_guard Lock(Mutex);
  for (const auto &[Size, Addresses] : std::exchange(Zeroed, {}))
    for (const uint64_t Address : Addresses)
      Allocator.release({Address, Size});
  return Allocator.releaseSpares() || Allocator.deviceBytes() < Before;
}

void MarkStore::post(MarkUpdate Update) {
  const std::lock_guard Lock(PostedMutex);
  Posted.push_back(std::move(Update));
  Unsent.post();
}

size_t MarkStore::postedCount() {
  const std::lock_guard Lock(PostedMutex);
  return Posted.size();
}

// An unseen writer may bring unwritten bytes, and clears no marks.
void MarkStore::desaturate(const AllocationMarks &Marks, uint64_t Begin,
                           uint64_t End) {
  const abi::MarksHeader Unknown = {};
  Context.write(Marks.Block.Address, &Unknown, sizeof Unknown);
  if (!RunningPollers.mayFillDevice())
    Context.runMarkTask(taskOnAllocation(abi::MarkTask::Action::Desaturate,
                                         Marks, Begin, End - Begin),
                        nullptr);
  Context.finishWrites();
}

abi::MarkTask MarkStore::taskOnAllocation(abi::MarkTask::Action What,
                                          const AllocationMarks &Marks,
                                          uint64_t Begin, uint64_t Size) const {
  using Action = abi::MarkTask::Action;
  const bool TakesOneThread =
      What == Action::BeginScan || What == Action::EndScan;
  return {State,
          What,
          {Begin, Size, 0},
          {Marks.Block.Address, 0, 0},
          TakesOneThread ? 1 : Size,
          1,
          1};
}

void MarkStore::flush() {
  {
    const std::lock_guard Lock(Mutex);
    std::unique_lock PostedLock(PostedMutex);
    const std::vector<MarkUpdate> Updates = std::exchange(Posted, {});
    const uint64_t Taken = Unsent.take();
    PostedLock.unlock();
    std::vector<ShadowUpdate> Changes;
    Changes.reserve(Updates.size());
    for (const MarkUpdate &U : Updates)
      Changes.push_back(U.Change);
    Table.apply(Changes);
    for (const MarkUpdate &U : Updates)
      if (U.Kept->StoreWidth == abi::StoreWidth::Unseen &&
          U.Kept->WasScanned.exchange(false))
        desaturate(*U.Kept, U.Change.Begin, U.Change.End);
    Unsent.finish(Taken);
  }
  collect();
}

bool MarkStore::raiseLeastStoreWidth(abi::StoreWidth G) {
  if (G <= LeastStoreWidth)
    return false;
  const std::lock_guard Lock(Mutex);
  if (G <= LeastStoreWidth)
    return false;
  const auto Value = uint32_t(G);
  Context.write(reinterpret_cast<uint64_t>(&State.Scratch->LeastStoreWidth),
                &Value, sizeof Value);
  Context.finishWrites();
  LeastStoreWidth = G;
  return true;
}

void MarkStore::fillByCopies(uint64_t Address, uint32_t Word, size_t Size) {
  constexpr size_t MostAtOnce = size_t(1) << 20;
  const std::vector<uint32_t> Words(std::min(Size, MostAtOnce) / 4 + 1, Word);
  for (size_t Done = 0; Done < Size; Done += MostAtOnce)
    Context.write(Address + Done, Words.data(),
                  std::min(Size - Done, MostAtOnce));
}

void MarkStore::markAtOnce(const AllocationMarks &Marks, uint64_t Begin,
                           uint64_t End) {
  fillByCopies(Marks.bits() + Begin / 8, UINT32_MAX, (End + 7) / 8 - Begin / 8);
  Context.finishWrites();
}

void MarkStore::fill(uint64_t Address, uint32_t Word, size_t Count) {
  if (RunningPollers.mayFillDevice())
    fillByCopies(Address, Word, Count * 4);
  else
    Context.fill(Address, Word, Count);
}

size_t MarkStore::markBytes() {
  const std::lock_guard Lock(Mutex);
  return Allocator.deviceBytes();
}

size_t MarkStore::spareBytes() {
  const std::lock_guard Lock(Mutex);
  return Allocator.spareBytes();
}

size_t MarkStore::deviceBytes() {
  const std::lock_guard Lock(Mutex);
  return Allocator.deviceBytes() + Table.deviceBytes() +
         sizeof(abi::ContentsScratch);
}
