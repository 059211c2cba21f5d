// The NVTX ranges that the calling thread is in.

#ifndef CUDASAN_HOST_SUPPORT_NVTXRANGES_H
#define CUDASAN_HOST_SUPPORT_NVTXRANGES_H

#include <string>

namespace cudasan {

// Each domain has a stack of its own. These return the range's depth in it, or
// -1 if there is none to leave.
int enterRange(const void *Domain, const std::string &Name);
int leaveRange(const void *Domain);

// Their names, outermost first, as in "train/forward".
std::string currentRange();

} // namespace cudasan

#endif // CUDASAN_HOST_SUPPORT_NVTXRANGES_H
