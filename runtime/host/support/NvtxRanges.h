// The NVTX ranges that the calling thread is in.

#ifndef CUDASAN_HOST_SUPPORT_NVTXRANGES_H
#define CUDASAN_HOST_SUPPORT_NVTXRANGES_H

#include <string>

namespace cudasan {

// Each domain has a stack of its own. Both return the range's depth in that
// stack. leaveRange returns -1 if the stack is empty.
int enterRange(const void *Domain, const std::string &Name);
int leaveRange(const void *Domain);

// The names of the open ranges, outermost first, as in "train/forward".
std::string currentRange();

} // namespace cudasan

#endif // CUDASAN_HOST_SUPPORT_NVTXRANGES_H
