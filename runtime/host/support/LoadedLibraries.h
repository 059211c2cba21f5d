// The binaries that the process has loaded. Any thread may call these.

#ifndef CUDASAN_HOST_SUPPORT_LOADEDLIBRARIES_H
#define CUDASAN_HOST_SUPPORT_LOADEDLIBRARIES_H

#include <cstdint>
#include <string>

namespace cudasan {

struct Binary {
  // Where it is loaded. Zero for an executable that is not relocatable.
  uintptr_t Base = 0;
  // The file's name, without its directory. Empty if there is no such binary.
  std::string Name;
  // The executable, or a library with a checked object. Any other binary is
  // taken for a prebuilt library.
  bool IsProgram = false;
};

Binary findBinary(uintptr_t Address);
// Address is in the code of a checked object.
void noteCheckedObject(uintptr_t Address);
bool hasCheckedObject();

// Both are cheap enough for every launch.
uint64_t countLoads();
// Counts CUDA's modules too. After an unload, another kernel may get the handle
// of an old one.
uint64_t countUnloads();
void noteModuleUnload();

} // namespace cudasan

#endif // CUDASAN_HOST_SUPPORT_LOADEDLIBRARIES_H
