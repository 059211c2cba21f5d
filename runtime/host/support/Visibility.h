// Whether the runtime has seen every CUDA call of the process. If it has not,
// the features allow for memory, writers and waits that they do not know.

#ifndef CUDASAN_HOST_SUPPORT_VISIBILITY_H
#define CUDASAN_HOST_SUPPORT_VISIBILITY_H

#include <atomic>

namespace cudasan {

// Cleared at start-up, if at all.
inline std::atomic<bool> SeesWholeProcess = true;

} // namespace cudasan

#endif // CUDASAN_HOST_SUPPORT_VISIBILITY_H
