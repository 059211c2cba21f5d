// The hooks of calls that order work, or wait for it.

#ifndef CUDASAN_HOST_INTERCEPT_CUDART_STREAMS_H
#define CUDASAN_HOST_INTERCEPT_CUDART_STREAMS_H

#include "runtime/host/intercept/cudart/Hook.h"

namespace cudasan::hook {

inline cudaError_t cudaDeviceSynchronize(const abi::Call<cudaError_t()> &C) {
  return sanitizer().synchronizeDevice(C.Real);
}

HOOK(cudaStreamQuery, cudaStream_t S) {
  return then(C.Real(S), [&] {
    finishStream(S);
    sanitizer().reportAfterWait();
  });
}
constexpr auto cudaStreamSynchronize = cudaStreamQuery;

inline void finishEvent(cudaEvent_t Event) {
  const auto Finish = [Event](StreamClocks &Clocks) { Clocks.finish(Event); };
  sanitizer().pendingLaunches().update(Finish);
  if (sanitizer().streamOrder().isActive())
    sanitizer().streamOrder().update(Finish);
}

HOOK(cudaEventQuery, cudaEvent_t Event) {
  return then(C.Real(Event), [&] {
    finishEvent(Event);
    sanitizer().reportAfterWait();
  });
}
constexpr auto cudaEventSynchronize = cudaEventQuery;

HOOK(cudaEventElapsedTime, float *Time, cudaEvent_t Start, cudaEvent_t End) {
  return then(C.Real(Time, Start, End), [&] {
    finishEvent(Start);
    finishEvent(End);
  });
}

// The clocks hear of it afterwards, so they never know less than the event.
template <class Call, class... Flags>
cudaError_t cudaEventRecord(const Call &C, cudaEvent_t Event, cudaStream_t In,
                            Flags... Rest) {
  return then(C.Real(Event, In, Rest...), [&] {
    sanitizer().followStream(resolve(In),
                             [&](StreamClocks &Clocks, const StreamInfo &S) {
                               Clocks.record(Event, S);
                             });
  });
}

HOOK(cudaEventRecordWithFlags, cudaEvent_t Event, cudaStream_t In,
     unsigned Flags) {
  return cudaEventRecord(C, Event, In, Flags);
}

HOOK(cudaStreamWaitEvent, cudaStream_t In, cudaEvent_t Event, unsigned Flags) {
  return then(C.Real(In, Event, Flags), [&] {
    sanitizer().followStream(resolve(In),
                             [&](StreamClocks &Clocks, const StreamInfo &S) {
                               Clocks.wait(S, Event);
                             });
  });
}

// Such work may wait for anything, and tell anyone how far its stream has got.
inline cudaError_t enqueueOpaque(cudaStream_t S, const RealCall &Real) {
  sanitizer().finishAllStreams();
  return then(Real(), [S] { sanitizer().noteBlockingWork(resolve(S)); });
}

HOOK(cudaLaunchHostFunc, cudaStream_t S, cudaHostFn_t F, void *Data) {
  return enqueueOpaque(S, [&] { return C.Real(S, F, Data); });
}
HOOK(cudaStreamAddCallback, cudaStream_t S, cudaStreamCallback_t F, void *Data,
     unsigned Flags) {
  return enqueueOpaque(S, [&] { return C.Real(S, F, Data, Flags); });
}
HOOK(cudaWaitExternalSemaphoresAsync, const cudaExternalSemaphore_t *Semaphores,
     const cudaExternalSemaphoreWaitParams *Params, unsigned Count,
     cudaStream_t S) {
  return enqueueOpaque(S, [&] { return C.Real(Semaphores, Params, Count, S); });
}

} // namespace cudasan::hook

#endif // CUDASAN_HOST_INTERCEPT_CUDART_STREAMS_H
