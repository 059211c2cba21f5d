// The calls that compilers emit to register device code.

#include "runtime/cpu/api/Modules.h"

#include "runtime/abi/Version.h"

#include <algorithm>
#include <cstring>
#include <cxxabi.h>
#include <dlfcn.h>
#include <link.h>
#include <list>

using namespace cudasan::cpu;
using namespace cudasan::cpu::api;
using cudasan::abi::CpuModule;
using cudasan::abi::CpuVariable;

namespace {
struct LoadedModule {
  // Null for a fat binary that holds GPU code.
  const CpuModule *Code = nullptr;
  bool CanBeUnloaded = false;
  std::vector<std::shared_ptr<Kernel>> Kernels;
  std::vector<const void *> HostVariables;
};

struct VariableValues {
  std::vector<char> initialValue() const {
    return Initial.empty() ? std::vector<char>(size()) : Initial;
  }
  std::vector<char> &savedFor(int Ordinal) {
    if (!Saved.count(Ordinal))
      Saved[Ordinal] = initialValue();
    return Saved[Ordinal];
  }
  const CpuVariable &info() const { return *Listings.front(); }
  char *data() const { return static_cast<char *>(info().Address); }
  size_t size() const { return info().Size; }

  // Several modules list a variable that the linker has merged.
  std::list<const CpuVariable *> Listings;
  // Empty if it is all zeros.
  std::vector<char> Initial;
  // For the devices whose turn it is not.
  std::map<int, std::vector<char>> Saved;
  bool IsManaged = false;
};

struct HostVariable {
  const LoadedModule *Module;
  std::string Symbol;
};

struct Registry {
  Registry() {
    constexpr uint64_t Begin =
        cudasan::abi::DynamicSharedOffset + SharedPerMultiprocessor;
    SharedWindow.give(Begin, cudasan::abi::SharedWindowSize - Begin);
  }

  std::list<LoadedModule> Modules;
  // Each object that instantiates a template registers the same host address.
  std::multimap<const void *, std::shared_ptr<Kernel>> Kernels;
  std::multimap<const void *, HostVariable> HostVariables;
  std::map<uint64_t, VariableValues> Variables;
  FreeRanges SharedWindow;
  int DeviceWithTurn = 0;
  size_t TurnHolders = 0;
};
} // namespace

static Registry &registry() { return immortal<Registry>(); }

[[noreturn]] static void stopAtGpuCode(const std::string &Symbol) {
  const char *Name =
      __cxxabiv1::__cxa_demangle(Symbol.c_str(), nullptr, nullptr, nullptr);
  fatal("'" + (Name ? Name : Symbol) +
        "' was compiled for a GPU, but the program is linked with the CPU "
        "device; compile all of its CUDA code with -fcudasan-device=cpu");
}

KernelSettings &Kernel::settingsOn(const Device &D) {
  const int Room = DefaultSharedLimit - int(Code->StaticSharedSize);
  return Settings.try_emplace(D.Ordinal, KernelSettings{std::max(Room, 0)})
      .first->second;
}

int Kernel::maxThreads() const {
  return Code->MaxThreads ? std::min<int>(Code->MaxThreads, MaxBlockThreads)
                          : MaxBlockThreads;
}

std::shared_ptr<Kernel> api::findKernel(const void *HostFunction) {
  const auto [First, Last] = registry().Kernels.equal_range(HostFunction);
  for (auto Each = First; Each != Last; ++Each)
    if (Each->second->Code)
      return Each->second;
  if (First != Last && !First->second->Module)
    stopAtGpuCode(First->second->Symbol);
  return nullptr;
}

std::shared_ptr<Kernel> api::kernelFor(const void *HostFunction) {
  std::shared_ptr<Kernel> Found = findKernel(HostFunction);
  require(Found != nullptr, cudaErrorInvalidDeviceFunction);
  return Found;
}

const void *api::registerSibling(const Kernel &Known, std::string_view Symbol) {
  for (LoadedModule &M : registry().Modules)
    for (uint64_t I = 0; M.Code == Known.Module && I != M.Code->KernelCount;
         ++I) {
      const cudasan::abi::CpuKernel *Code = &M.Code->Kernels[I];
      if (Symbol != Code->Symbol)
        continue;
      if (!registry().Kernels.count(Code))
        registry().Kernels.emplace(
            Code, M.Kernels.emplace_back(std::make_shared<Kernel>(
                      Kernel{Code, M.Code, Code, Known.Symbol, {}})));
      return Code;
    }
  return nullptr;
}

const CpuVariable *api::findVariable(const CpuModule &M,
                                     std::string_view Symbol) {
  for (uint64_t I = 0; I != M.VariableCount; ++I)
    if (M.Variables[I].Symbol && Symbol == M.Variables[I].Symbol)
      return &M.Variables[I];
  return nullptr;
}

static VariableValues *findValuesAt(uint64_t Address) {
  auto Found = registry().Variables.upper_bound(Address);
  if (Found == registry().Variables.begin())
    return nullptr;
  --Found;
  return Address - Found->first < Found->second.size() ? &Found->second
                                                       : nullptr;
}

const CpuVariable *api::findVariableAt(uint64_t Address) {
  const VariableValues *V = findValuesAt(Address);
  return V ? &V->info() : nullptr;
}

const CpuVariable &api::variableFor(const void *Host) {
  // Host code knows a managed variable by its real address.
  if (const VariableValues *V = findValuesAt(addressOf(Host));
      V && V->IsManaged && V->data() == Host)
    return V->info();
  const auto [First, Last] = registry().HostVariables.equal_range(Host);
  for (auto Each = First; Each != Last; ++Each)
    if (const auto &[Module, Symbol] = Each->second; Module->Code)
      if (const CpuVariable *V = findVariable(*Module->Code, Symbol))
        return *V;
  if (First != Last && !First->second.Module->Code)
    stopAtGpuCode(First->second.Symbol);
  fail(cudaErrorInvalidSymbol);
}

void *api::locateOn(const Device &D, uint64_t Address) {
  VariableValues *V = findValuesAt(Address);
  if (!V || V->IsManaged || D.Ordinal == registry().DeviceWithTurn)
    return reinterpret_cast<void *>(Address);
  return &V->savedFor(D.Ordinal)[Address - addressOf(V->data())];
}

DeviceTurn::DeviceTurn(const Device &D) {
  Registry &R = registry();
  waitUntil([&] { return R.DeviceWithTurn == D.Ordinal || !R.TurnHolders; });
  ++R.TurnHolders;
  if (R.DeviceWithTurn == D.Ordinal)
    return;
  for (auto &[Address, V] : R.Variables) {
    if (!V.info().IsWritable || V.IsManaged)
      continue;
    V.Saved[R.DeviceWithTurn].assign(V.data(), V.data() + V.size());
    std::memcpy(V.data(), V.savedFor(D.Ordinal).data(), V.size());
  }
  R.DeviceWithTurn = D.Ordinal;
}

DeviceTurn::~DeviceTurn() { --registry().TurnHolders; }

static bool isAllZeros(const char *Data, size_t Size) {
  return Data[0] == 0 && std::memcmp(Data, Data + 1, Size - 1) == 0;
}

void api::resetModules(const Device &D) {
  for (auto &[Function, K] : registry().Kernels)
    K->Settings.erase(D.Ordinal);
  for (auto &[Address, V] : registry().Variables) {
    V.Saved.erase(D.Ordinal);
    if (!V.info().IsWritable || V.IsManaged ||
        D.Ordinal != registry().DeviceWithTurn)
      continue;
    if (!V.Initial.empty())
      std::memcpy(V.data(), V.Initial.data(), V.size());
    else if (!isAllZeros(V.data(), V.size()))
      std::memset(V.data(), 0, V.size());
  }
}

static uint64_t sharedFootprint(const CpuModule &M) {
  return roundUp(M.SharedSize + 1, 1024);
}

static void loadCode(const CpuModule &M) {
  if (M.Version != CUDASAN_ABI_VERSION)
    fatal("an object was compiled for version " + std::to_string(M.Version) +
          " of the CPU device's interface, but libcudasan_cpu.so has version " +
          std::to_string(CUDASAN_ABI_VERSION) + "; rebuild it");
  if (M.SharedOffset) {
    *M.SharedOffset = registry().SharedWindow.take(sharedFootprint(M));
    if (*M.SharedOffset == 0)
      fatal("the program has more __shared__ variables than the CPU device has "
            "room for");
  }
  for (uint64_t I = 0; I != M.VariableCount; ++I) {
    const CpuVariable &Listed = M.Variables[I];
    if (Listed.Size == 0)
      continue;
    VariableValues &V = registry().Variables[addressOf(Listed.Address)];
    V.Listings.push_back(&Listed);
    if (V.Listings.size() == 1 && Listed.IsWritable &&
        !isAllZeros(V.data(), V.size()))
      V.Initial.assign(V.data(), V.data() + V.size());
  }
}

static void unloadCode(const CpuModule &M) {
  if (M.SharedOffset)
    registry().SharedWindow.give(*M.SharedOffset, sharedFootprint(M));
  for (uint64_t I = 0; I != M.VariableCount; ++I) {
    const uint64_t Address = addressOf(M.Variables[I].Address);
    auto &Listings = registry().Variables[Address].Listings;
    Listings.remove(&M.Variables[I]);
    if (Listings.empty())
      registry().Variables.erase(Address);
  }
}

static bool isInSharedLibrary(const void *Address) {
  Dl_info Info;
  link_map *Map = nullptr;
  return dladdr1(Address, &Info, reinterpret_cast<void **>(&Map),
                 RTLD_DL_LINKMAP) &&
         Map->l_name[0] != '\0';
}

void **__cudaRegisterFatBinary(void *Binary) {
  const bool CanBeUnloaded = isInSharedLibrary(Binary);
  const std::lock_guard Lock(apiMutex());
  LoadedModule &M = registry().Modules.emplace_back();
  M.CanBeUnloaded = CanBeUnloaded;
  if (*static_cast<const uint32_t *>(Binary) == CpuModule::MagicNumber) {
    M.Code = static_cast<const CpuModule *>(Binary);
    loadCode(*M.Code);
  }
  return reinterpret_cast<void **>(&M);
}

void __cudaRegisterFatBinaryEnd(void **) {}

void __cudaRegisterFunction(void **Handle, const void *HostFunction,
                            const char *, const char *Symbol) {
  const std::lock_guard Lock(apiMutex());
  auto &M = *reinterpret_cast<LoadedModule *>(Handle);
  const auto K = std::make_shared<Kernel>(
      Kernel{HostFunction, M.Code, nullptr, Symbol, {}});
  for (uint64_t I = 0; M.Code && I != M.Code->KernelCount; ++I)
    if (K->Symbol == M.Code->Kernels[I].Symbol)
      K->Code = &M.Code->Kernels[I];
  M.Kernels.push_back(K);
  registry().Kernels.emplace(HostFunction, K);
}

void __cudaRegisterVar(void **Handle, const void *Host, const char *,
                       const char *Symbol) {
  const std::lock_guard Lock(apiMutex());
  auto &M = *reinterpret_cast<LoadedModule *>(Handle);
  M.HostVariables.push_back(Host);
  registry().HostVariables.emplace(Host, HostVariable{&M, Symbol});
}

void __cudaRegisterManagedVar(void **Handle, void **Pointer, const char *,
                              const char *Symbol) {
  const std::lock_guard Lock(apiMutex());
  const auto &M = *reinterpret_cast<LoadedModule *>(Handle);
  if (!M.Code)
    stopAtGpuCode(Symbol);
  if (const CpuVariable *V = findVariable(*M.Code, Symbol); V && V->Size) {
    *Pointer = V->Address;
    findValuesAt(addressOf(V->Address))->IsManaged = true;
  }
}

// Registration has already set the pointers to the managed variables.
char __cudaInitModule(void **) { return 1; }

template <class Multimap, class Predicate>
static void eraseEntry(Multimap &Map, const void *Key, Predicate Matches) {
  const auto [First, Last] = Map.equal_range(Key);
  Map.erase(std::find_if(
      First, Last, [&](const auto &Entry) { return Matches(Entry.second); }));
}

void __cudaUnregisterFatBinary(void **Handle) {
  auto &M = *reinterpret_cast<LoadedModule *>(Handle);
  if (!M.CanBeUnloaded || isForkedChild())
    return;
  const std::lock_guard Lock(apiMutex());
  Registry &R = registry();
  // Its kernels must end before dlclose unmaps them. But this is also called at
  // exit, which a kernel that never ends must not prevent.
  const auto IsInUse = [](const auto &K) { return K.use_count() > 2; };
  if (std::any_of(M.Kernels.begin(), M.Kernels.end(), IsInUse))
    for (const auto &D : allDevices())
      waitForDevice(*D, std::chrono::seconds(10));
  for (const auto &K : M.Kernels) {
    K->Module = nullptr;
    K->Code = nullptr;
    eraseEntry(R.Kernels, K->HostFunction,
               [&K](const auto &Other) { return Other == K; });
  }
  for (const void *Host : M.HostVariables)
    eraseEntry(R.HostVariables, Host,
               [&M](const HostVariable &V) { return V.Module == &M; });
  if (M.Code)
    unloadCode(*M.Code);
  R.Modules.remove_if([&M](const LoadedModule &Other) { return &Other == &M; });
}

cudaError_t cudaGetSymbolAddress(void **Address, const void *Symbol) {
  return call([&] {
    currentDevice();
    deref(Address) = variableFor(Symbol).Address;
  });
}

cudaError_t cudaGetSymbolSize(size_t *Size, const void *Symbol) {
  return call([&] {
    currentDevice();
    deref(Size) = variableFor(Symbol).Size;
  });
}
