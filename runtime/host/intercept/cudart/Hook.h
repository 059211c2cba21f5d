// What the hooks share. Each has the name of its call in
// runtime/abi/Intercepted.def.

#ifndef CUDASAN_HOST_INTERCEPT_CUDART_HOOK_H
#define CUDASAN_HOST_INTERCEPT_CUDART_HOOK_H

#include "runtime/host/process/Process.h"
#include "runtime/host/support/Output.h"

#define HOOK(Name, ...)                                                        \
  inline cudaError_t Name(const abi::Call<decltype(::Name)> &C, __VA_ARGS__)

namespace cudasan::hook {

// Set during a call whose name ends in _ptsz or _ptds.
inline thread_local bool HasOwnDefaultStream;

inline cudaStream_t resolve(cudaStream_t Stream) {
  if (Stream)
    return Stream;
  return HasOwnDefaultStream ? cudaStreamPerThread : cudaStreamLegacy;
}

inline uint64_t addressOf(const void *Pointer) {
  return reinterpret_cast<uint64_t>(Pointer);
}

inline uint64_t multiplyAdd(uint64_t A, uint64_t B, uint64_t Added) {
  uint64_t Result = 0;
  return __builtin_mul_overflow(A, B, &Result) ||
                 __builtin_add_overflow(Result, Added, &Result)
             ? UINT64_MAX
             : Result;
}

// Passes on Result, after doing Action if the call succeeded.
template <class Function>
cudaError_t then(cudaError_t Result, Function Action) {
  if (Result == cudaSuccess)
    Action();
  return Result;
}

inline void enqueueIn(cudaStream_t Stream) {
  sanitizer().followStream(resolve(Stream), &StreamClocks::enqueue);
}

inline void finishStream(cudaStream_t Stream) {
  sanitizer().followStream(
      resolve(Stream),
      [](StreamClocks &Clocks, const StreamInfo &S) { Clocks.finish(S); });
}

} // namespace cudasan::hook

#endif // CUDASAN_HOST_INTERCEPT_CUDART_HOOK_H
