// How UninitTracker allows for a kernel that leaves no marks. Such a kernel can
// write what its arguments point into, and whatever has had its address put in
// memory: by a copy from the host, or by a kernel that stores pointers.
// More is known of a tensor copy, and of the kernels of a library's function.

#include "runtime/host/memory/ShiftedPointers.h"
#include "runtime/host/uninit/UninitTracker.h"

#include <algorithm>

using namespace cudasan;

// The operands of the library's function that this thread is in, if they say
// what it writes. They stay valid until afterLibraryCall.
static thread_local std::optional<LibraryCall> DescribedCall;

static bool isInOperand(const LibraryCall &Call, uint64_t Pointer) {
  return std::any_of(Call.begin(), Call.end(), [Pointer](const Operand &Each) {
    return Pointer - Each.Address < Each.bytes();
  });
}

// The pointer may be the end of one allocation, and the start of the next.
template <class Visitor>
static void forEachTarget(AllocationMap &All, uint64_t Pointer, Visitor Visit) {
  if (!shiftedPointers().mayBeInAllocation(Pointer))
    return;
  const Allocation *A = All.find(Pointer);
  if (A)
    Visit(*A);
  if (const Allocation *Before =
          A && A->Begin != Pointer ? nullptr : All.find(Pointer - 1);
      Before && Before->end() == Pointer)
    Visit(*Before);
}

void UninitTracker::expose(AllocationMap &All, uint64_t Address) {
  forEachTarget(All, Address, [&](const Allocation &A) {
    // The host can put any address there, with no call.
    if (A.isReachedByHost())
      noteUnseenWriter(
          "a kernel without the check that reaches the host's memory");
    All.raiseStoreWidth(A, abi::StoreWidth::Unseen);
  });
}

void UninitTracker::escape(AllocationMap &All, uint64_t Address) {
  if (HasUnmarkedKernel)
    return expose(All, Address);
  forEachTarget(All, Address,
                [this](const Allocation &A) { Escaped.insert(A.Begin); });
  // Most of them have been freed.
  if (Escaped.size() > 2 * All.all().size() + 64)
    for (auto Each = Escaped.begin(); Each != Escaped.end();)
      Each = All.all().count(*Each) ? std::next(Each) : Escaped.erase(Each);
}

void UninitTracker::noteEscape(uint64_t Address) {
  if (IsEnabled)
    escape(*Registry.lock(), Address);
}

void UninitTracker::exposeReachable(const LaunchEvent &L) {
  if (LeastStoreWidth == abi::StoreWidth::Unseen)
    return;
  if (!L.Info || L.Info->Symbol.empty() ||
      (!L.Request.Arguments && !L.Info->ParameterSizes.empty()))
    return noteUnseenWriter("a kernel whose arguments are unknown");
  const AllocationRegistry::Locked All = Registry.lock();
  // Its other arguments are workspaces, and results that the row leaves out.
  if (DescribedCall)
    return L.forEachPointer([&](uint64_t Pointer) {
      if (shiftedPointers().mayBeInAllocation(Pointer) &&
          !isInOperand(*DescribedCall, Pointer))
        expose(*All, Pointer);
    });
  HasUnmarkedKernel = true;
  for (const uint64_t Begin : std::exchange(Escaped, {}))
    expose(*All, Begin);
  L.forEachPointer([&](uint64_t Pointer) { expose(*All, Pointer); });
}

void UninitTracker::exposeTensors(const LaunchEvent &L) {
  const abi::MapsForStores Maps = L.Info->Stores->Maps;
  if (Maps == abi::MapsForStores::None)
    return;
  if (Maps == abi::MapsForStores::Anywhere || !L.Request.Arguments)
    return exposeReachable(L);
  const AllocationRegistry::Locked All = Registry.lock();
  for (size_t I = 0; I < L.Info->ParameterSizes.size(); ++I)
    if (L.Info->ParameterSizes[I] >= sizeof(TensorMapBits))
      forEachPossiblePointer(L.Request.Arguments[I], L.Info->ParameterSizes[I],
                             [&](uint64_t Pointer) {
                               All->raiseStoreWidth(Pointer,
                                                    abi::StoreWidth::Unseen);
                             });
}

void UninitTracker::beforeLibraryCall(const LibraryCall &Call) {
  if (!IsEnabled || LeastStoreWidth == abi::StoreWidth::Unseen)
    return;
  for (const Operand &Each : Call)
    if (Each.Type == abi::AccessType::Write) {
      Registry.lock()->raiseStoreWidth(Each.Address, abi::StoreWidth::Unseen);
      DescribedCall = Call;
    }
}

void UninitTracker::afterLibraryCall() { DescribedCall.reset(); }

void UninitTracker::findCopiedPointers(const Transfer &T) {
  // Reading all of a large copy would double its time. A table of pointers has
  // one near its start.
  constexpr uint64_t FirstBytes = 64 << 10;
  if (!IsEnabled || LeastStoreWidth == abi::StoreWidth::Unseen ||
      !T.From.Begin || T.From.Size < sizeof(void *))
    return;
  const std::optional<Allocation> Source = Registry.find(T.From.address());
  const Residence From = Source && Source->Graph
                             ? Residence::Device
                             : Registry.backend().locate(T.From.address());
  if (From == Residence::Device)
    return;
  if (From == Residence::Managed)
    return noteEscape(T.From.address());
  std::vector<uint64_t> Found;
  uint64_t Scanned = 0;
  const Span &Rows = T.From;
  for (uint64_t Row = 0; Row < Rows.Rows * Rows.Layers; ++Row)
    for (uint64_t At = 0;
         At < Rows.Width && (Scanned < FirstBytes || !Found.empty());
         At += FirstBytes) {
      const uint64_t Size = std::min(Rows.Width - At, FirstBytes);
      forEachPossiblePointer(
          reinterpret_cast<const void *>(Rows.addressOfRow(Row) + At), Size,
          [&Found](uint64_t Word) {
            if (shiftedPointers().mayBeInAllocation(Word))
              Found.push_back(Word);
          });
      Scanned += Size;
    }
  if (Found.empty())
    return;
  const AllocationRegistry::Locked All = Registry.lock();
  for (const uint64_t Word : Found)
    escape(*All, Word);
}
