#include "runtime/host/support/LoadedLibraries.h"

#include <atomic>
#include <cerrno>
#include <filesystem>
#include <link.h>
#include <mutex>
#include <set>

using namespace cudasan;

static std::mutex CheckedMutex;

static std::set<uintptr_t> &checkedBases() {
  static auto *const Bases = new std::set<uintptr_t>;
  return *Bases;
}

// dladdr would also search the binary's symbols, one by one.
Binary cudasan::findBinary(uintptr_t Address) {
  std::pair<uintptr_t, Binary> Search = {Address, {}};
  dl_iterate_phdr(
      [](dl_phdr_info *Each, size_t, void *State) {
        auto &[Wanted, Found] = *static_cast<decltype(Search) *>(State);
        for (size_t I = 0; I < Each->dlpi_phnum; ++I) {
          const ElfW(Phdr) &Segment = Each->dlpi_phdr[I];
          if (Segment.p_type != PT_LOAD ||
              Wanted - Each->dlpi_addr - Segment.p_vaddr >= Segment.p_memsz)
            continue;
          const bool IsExecutable = !*Each->dlpi_name;
          const std::filesystem::path Path =
              IsExecutable ? program_invocation_name : Each->dlpi_name;
          Found = {Each->dlpi_addr, Path.filename(), IsExecutable};
          return 1;
        }
        return 0;
      },
      &Search);
  Binary &Found = Search.second;
  const std::lock_guard Lock(CheckedMutex);
  Found.IsProgram |= !Found.Name.empty() && checkedBases().count(Found.Base);
  return Found;
}

void cudasan::noteCheckedObject(uintptr_t Address) {
  const uintptr_t Base = findBinary(Address).Base;
  const std::lock_guard Lock(CheckedMutex);
  checkedBases().insert(Base);
}

bool cudasan::hasCheckedObject() {
  const std::lock_guard Lock(CheckedMutex);
  return !checkedBases().empty();
}

template <unsigned long long dl_phdr_info::*Counter>
static uint64_t readLoaderCounter() {
  uint64_t Count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info *First, size_t, void *Result) {
        *static_cast<uint64_t *>(Result) = First->*Counter;
        return 1;
      },
      &Count);
  return Count;
}

uint64_t cudasan::countLoads() {
  return readLoaderCounter<&dl_phdr_info::dlpi_adds>();
}

static std::atomic<uint64_t> ModuleUnloads;

uint64_t cudasan::countUnloads() {
  return readLoaderCounter<&dl_phdr_info::dlpi_subs>() + ModuleUnloads;
}

void cudasan::noteModuleUnload() { ++ModuleUnloads; }
