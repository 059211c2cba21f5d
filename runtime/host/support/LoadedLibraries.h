// What other code in the process may do to CUDA without the runtime seeing it.
// Any thread may call these.

#ifndef CUDASAN_HOST_SUPPORT_LOADEDLIBRARIES_H
#define CUDASAN_HOST_SUPPORT_LOADEDLIBRARIES_H

#include <cstdint>
#include <optional>
#include <string>

namespace cudasan {

// Names a loaded library that may order streams unseen, if there is one.
std::optional<std::string> findUnseenCudaUser();
// Names a loaded library that is not known to leave device memory alone.
std::optional<std::string> findPossibleWriter();

// How often the process has loaded a library, and unloaded one.
struct LibraryCounts {
  uint64_t Loads, Unloads;
};
// Cheap enough for every launch.
LibraryCounts countLibraries();

// Records that the linker sends every object's CUDA calls to the runtime. That
// is known once the first call has reached CUDA.
void noteWrapping();
bool seesAllObjects();

} // namespace cudasan

#endif // CUDASAN_HOST_SUPPORT_LOADEDLIBRARIES_H
