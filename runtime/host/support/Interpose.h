// Sends the process's calls of a loaded library's functions to wrappers,
// however the callers find those functions.

#ifndef CUDASAN_HOST_SUPPORT_INTERPOSE_H
#define CUDASAN_HOST_SUPPORT_INTERPOSE_H

#include <string>
#include <vector>

namespace cudasan {

struct Redirection {
  std::string Symbol;
  void *Wrapper;
  // Receives the library's own function, before any call can reach Wrapper. It
  // stays null if the library has no such symbol.
  void **Real;
};

// Where the functions' addresses may have got to already.
enum class Spread : bool {
  // The loader has put them in the binaries that link the library.
  ByLoader,
  // Running code has also looked them up, and kept them in its variables.
  // Copies
  // on the heap or the stack cannot be found.
  ByCallers,
};

// Library is a handle from dlopen. This rewrites its symbol table, and the
// addresses that have spread. Returns false if the system forbids that.
bool interpose(void *Library, const std::vector<Redirection> &Redirections,
               Spread Reach);

// Writes a pointer in a loaded binary, even in a part that is read-only.
bool overwritePointer(void **Place, void *Value);

} // namespace cudasan

#endif // CUDASAN_HOST_SUPPORT_INTERPOSE_H
