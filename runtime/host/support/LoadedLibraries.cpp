#include "runtime/host/support/LoadedLibraries.h"

#include <algorithm>
#include <atomic>
#include <dlfcn.h>
#include <filesystem>
#include <link.h>
#include <vector>

using namespace cudasan;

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

// dlsym also searches the libraries that Path depends on.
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
