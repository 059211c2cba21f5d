// The one symbol that the shim expects from whoever links it in.

#ifndef CUDASAN_SHIM_NAMES_H
#define CUDASAN_SHIM_NAMES_H

#include "runtime/abi/Version.h"

namespace cudasan::shim {

// A string: where libcudasan.so was when the object was compiled.
constexpr char RuntimePathName[] = "__cudasan_runtime_path";

} // namespace cudasan::shim

#endif // CUDASAN_SHIM_NAMES_H
