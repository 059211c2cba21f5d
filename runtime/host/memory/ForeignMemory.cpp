#include "runtime/host/memory/ForeignMemory.h"

#include <algorithm>
#include <dlfcn.h>
#include <filesystem>
#include <link.h>
#include <utility>

using namespace cudasan;
using abi::GranuleSize;

// Nobody tells us when these are freed, so each launch asks CUDA about all.
constexpr size_t MaxAdopted = 32;
constexpr uint64_t ExportSeal = 0x6E61736164756321;

bool ForeignMemory::isStale(const Allocation &A) {
  if (A.Identity == 0)
    return false;
  const std::optional<uint64_t> Identity = Known.backend().identify(A.Begin);
  return Identity && *Identity != A.Identity &&
         !(A.IsReleased && *Identity == 0);
}

bool ForeignMemory::dropIfStale(uint64_t Address, CallRecord Freed) {
  const std::optional<Allocation> A = Known.find(Address);
  if (!A)
    return false;
  // Part of released memory may have a new owner while its start has none.
  const bool IsReused = A->IsReleased &&
                        Known.backend().identify(Address).value_or(0) != 0 &&
                        Known.backend().identify(Address) != A->Identity;
  if (!IsReused && !isStale(*A))
    return false;
  const Registry::Locked All = Known.lock();
  if (const Allocation *Now = All->find(Address);
      Now && Now->Identity == A->Identity)
    All->remove(A->Begin, Freed);
  return true;
}

void ForeignMemory::dropAllStale() {
  const std::map<uint64_t, Allocation> Copy = Known.lock()->all();
  for (const auto &[Begin, A] : Copy)
    dropIfStale(Begin);
}

std::optional<Allocation> ForeignMemory::findCurrent(uint64_t Address) {
  // Nearly always, one look is enough.
  if (std::optional<Allocation> A = Known.find(Address);
      !A || (!A->IsReleased && !isStale(*A)))
    return A;
  dropIfStale(Address);
  return Known.find(Address);
}

static Allocation unseenAllocation(const MemoryRange &R, CallRecord Call) {
  Allocation A;
  A.Begin = R.Begin;
  A.Size = R.Size;
  A.Footprint = (R.Size + GranuleSize - 1) / GranuleSize * GranuleSize;
  A.Kind = MemoryKind::Foreign;
  A.Allocated = Call;
  return A;
}

std::optional<Allocation> ForeignMemory::adopt(uint64_t Address) {
  const std::optional<MemoryRange> R = Known.backend().findRange(Address);
  if (!R || !R->IsPlainAllocation || R->Begin % GranuleSize != 0)
    return std::nullopt;
  Known.add(unseenAllocation(*R, {"code that cudasan does not see", nullptr}));
  const std::lock_guard Lock(Mutex);
  Adopted.push_back(R->Begin);
  HasAdopted = true;
  return Known.find(Address);
}

void ForeignMemory::reviewAdopted() {
  if (!HasAdopted)
    return;
  const std::lock_guard Lock(Mutex);
  for (size_t Left = Adopted.size(); Left; --Left) {
    const std::optional<Allocation> A = findCurrent(Adopted.front());
    Adopted.pop_front();
    if (!A || A->Kind != MemoryKind::Foreign || A->isFreed() ||
        A->Divided != Division::None)
      continue;
    if (Left > MaxAdopted)
      Known.lock()->remove(A->Begin);
    else
      Adopted.push_back(A->Begin);
  }
  HasAdopted = !Adopted.empty();
}

void ForeignMemory::reviewOwn() {
  constexpr size_t MostAtOnce = 256;
  if (!Recovers)
    return;
  const std::lock_guard Lock(Mutex);
  if (const uint64_t Loads = countLibraries().Loads;
      std::exchange(ReviewedLoads, Loads) != Loads)
    HasUnseenUser = findUnseenCudaUser().has_value();
  if (!HasUnseenUser && seesAllObjects())
    return;
  std::vector<uint64_t> Begins;
  {
    const Registry::Locked All = Known.lock();
    auto Next = All->all().lower_bound(NextToReview);
    for (; Next != All->all().end() && Begins.size() < MostAtOnce; ++Next)
      if (!Next->second.isQuarantined())
        Begins.push_back(Next->first);
    NextToReview = Next == All->all().end() ? 0 : Next->first;
  }
  for (const uint64_t Begin : Begins)
    dropIfStale(Begin);
}

std::vector<Allocation>
ForeignMemory::resolve(const std::vector<uint64_t> &Words) {
  reviewAdopted();
  reviewOwn();
  const auto FindOrAdopt = [this](uint64_t Address) {
    std::optional<Allocation> A = findCurrent(Address);
    if (!A)
      A = adopt(Address);
    return A;
  };
  std::vector<Allocation> Found;
  Found.reserve(Words.size());
  const auto Add = [&Found](const Allocation &A) {
    if (std::none_of(Found.begin(), Found.end(),
                     [&](const auto &Other) { return Other.Begin == A.Begin; }))
      Found.push_back(A);
  };
  // Nearly always, all are known and none is stale.
  bool AreKnown = true;
  {
    const Registry::Locked All = Known.lock();
    for (const uint64_t Word : Words)
      if (const Allocation *A = All->find(Word); A && !A->IsReleased)
        Add(*A);
      else
        AreKnown = false;
  }
  if (!AreKnown || std::any_of(Found.begin(), Found.end(),
                               [this](const auto &A) { return isStale(A); })) {
    Found.clear();
    for (const uint64_t Word : Words)
      if (const std::optional<Allocation> A = FindOrAdopt(Word))
        Add(*A);
  }

  // An allocation's start may also be the end of one that has no redzone.
  if (HasAdopted)
    for (const Allocation &A : Found)
      FindOrAdopt(A.Begin - 1);
  return Found;
}

void ForeignMemory::exportToProcess(uint64_t Address) {
  const std::optional<Allocation> A = findCurrent(Address);
  const std::shared_ptr<Device> Owner =
      A ? Known.findDevice(A->Owner) : nullptr;
  if (!A || !Owner || A->Kind != MemoryKind::Device || A->Footprint == A->Size)
    return;
  const uint64_t Note[] = {A->Size, A->Size ^ ExportSeal};
  Owner->context().write(A->Begin + A->Footprint - sizeof Note, Note,
                         sizeof Note);
  Owner->context().finishWrites();
}

void ForeignMemory::importFromProcess(uint64_t Address, CallRecord Call) {
  const std::shared_ptr<Device> Current = Known.currentDevice();
  const std::optional<MemoryRange> R = Known.backend().findRange(Address);
  if (!Current || !R || R->Begin % GranuleSize != 0)
    return;
  Allocation A = unseenAllocation(*R, Call);
  A.Kind = MemoryKind::Imported;
  if (uint64_t Note[2];
      R->Size >= sizeof Note &&
      Current->context().read(A.end() - sizeof Note, Note, sizeof Note) &&
      (Note[0] ^ Note[1]) == ExportSeal && Note[0] < R->Size)
    A.Size = Note[0];
  Known.add(A);
}

static std::vector<std::string> loadedLibraries() {
  std::vector<std::string> Paths;
  dl_iterate_phdr(
      [](dl_phdr_info *Library, size_t, void *List) {
        if (*Library->dlpi_name)
          static_cast<decltype(Paths) *>(List)->emplace_back(
              Library->dlpi_name);
        return 0;
      },
      &Paths);
  return Paths;
}

static bool startsWithAny(const std::string &Name,
                          std::initializer_list<const char *> Prefixes) {
  return std::any_of(Prefixes.begin(), Prefixes.end(),
                     [&](const char *P) { return Name.rfind(P, 0) == 0; });
}

// The search covers the libraries that it needs.
static bool linksCuda(const std::string &Path) {
  void *Library = dlopen(Path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (!Library)
    return false;
  const bool Links = dlsym(Library, "cudaMalloc") || dlsym(Library, "cuInit");
  dlclose(Library);
  return Links;
}

static std::optional<std::string> findLibrary(
    bool (*IsSuspect)(const std::string &Name, const std::string &Path)) {
  if (dlsym(RTLD_DEFAULT, "cuInit"))
    return "a user of the driver API";
  for (const std::string &Path : loadedLibraries())
    if (std::string Name = std::filesystem::path(Path).filename();
        IsSuspect(Name, Path))
      return Name;
  return std::nullopt;
}

std::optional<std::string> cudasan::findUnseenCudaUser() {
  return findLibrary([](const std::string &Name, const std::string &Path) {
    if (startsWithAny(Name, {"libcuda", "libnvidia-", "libcurl", "libcups"}))
      return false;
    // NVIDIA's libraries each hide a CUDA runtime of their own.
    return startsWithAny(Name, {"libcu", "libnv", "libnccl", "libnpp"}) ||
           linksCuda(Path);
  });
}

std::optional<std::string> cudasan::findPossibleWriter() {
  return findLibrary([](const std::string &Name, const std::string &) {
    return !startsWithAny(Name, {"ld-",
                                 "linux-vdso",
                                 "libc.",
                                 "libm.",
                                 "libmvec.",
                                 "libdl.",
                                 "librt.",
                                 "libpthread.",
                                 "libresolv.",
                                 "libutil.",
                                 "libatomic.",
                                 "libgcc_s.",
                                 "libstdc++.",
                                 "libc++",
                                 "libunwind.",
                                 "libnuma.",
                                 "libgomp.",
                                 "libomp.",
                                 "libboost_context.",
                                 "libasan.",
                                 "liblsan.",
                                 "libtsan.",
                                 "libubsan.",
                                 "libclang_rt.",
                                 "libcuda.",
                                 "libcudadebugger.",
                                 "libcudart.",
                                 "libcudasan",
                                 "libnvidia-"});
  });
}

LibraryCounts cudasan::countLibraries() {
  LibraryCounts Counts = {};
  dl_iterate_phdr(
      [](dl_phdr_info *First, size_t, void *Result) {
        *static_cast<LibraryCounts *>(Result) = {First->dlpi_adds,
                                                 First->dlpi_subs};
        return 1;
      },
      &Counts);
  return Counts;
}

static std::atomic<bool> IsWrapped;

void cudasan::noteWrapping() { IsWrapped = true; }
bool cudasan::seesAllObjects() { return IsWrapped; }
