// Makes the runtime the process's NVTX tool.

#ifndef CUDASAN_HOST_INTERCEPT_NVTX_NVTX_H
#define CUDASAN_HOST_INTERCEPT_NVTX_NVTX_H

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <string>

namespace cudasan::nvtx {

// Does nothing if a profiler is the tool already. NVTX looks for its tool at
// the program's first call.
void offerToListen();

std::string textOf(uint32_t Type, const nvtxMessageValue_t &Message);

} // namespace cudasan::nvtx

#endif // CUDASAN_HOST_INTERCEPT_NVTX_NVTX_H
