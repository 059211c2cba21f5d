// What `cudasan run` and its processes share besides their records.

#ifndef CUDASAN_COMMON_RUNDIRECTORY_H
#define CUDASAN_COMMON_RUNDIRECTORY_H

namespace cudasan {

// A file that is in the directory, and locked, while `cudasan run` runs. Each
// process adds a byte to it, so that its own file cannot vanish unnoticed. A
// process that cannot start its own file removes the lock file, which takes no
// disk space and no file descriptor.
constexpr char RunLockName[] = "cudasan-run.lock";

} // namespace cudasan

#endif // CUDASAN_COMMON_RUNDIRECTORY_H
