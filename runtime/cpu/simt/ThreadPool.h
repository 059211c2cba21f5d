// The OS threads that run blocks. Any thread may call these.

#ifndef CUDASAN_CPU_SIMT_THREADPOOL_H
#define CUDASAN_CPU_SIMT_THREADPOOL_H

#include <functional>

namespace cudasan::cpu::simt {

unsigned usableCores();

// The job never queues behind another, which might be waiting for it: if no
// thread is idle, the pool grows.
void runOnAnotherThread(std::function<void()> Job);

} // namespace cudasan::cpu::simt

#endif // CUDASAN_CPU_SIMT_THREADPOOL_H
