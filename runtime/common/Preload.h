// What libcudasan_preload.so and libcudasan.so agree on.

#ifndef CUDASAN_RUNTIME_COMMON_PRELOAD_H
#define CUDASAN_RUNTIME_COMMON_PRELOAD_H

namespace cudasan {

// A void () that starts the runtime in a process with no checked object yet.
constexpr char PreloadEntryName[] = "__cudasan_preload";

} // namespace cudasan

#endif // CUDASAN_RUNTIME_COMMON_PRELOAD_H
