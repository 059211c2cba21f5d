// The hooks of calls that order work, or wait for it.

#include "runtime/host/intercept/cudart/Hook.h"

using namespace cudasan;
using namespace cudasan::hook;

cudaError_t hook::cudaDeviceSynchronize(abi::Call<cudaError_t()> C) {
  return sanitizer().Sync.synchronizeDevice(C.Real);
}

// A query that succeeds tells the program as much as a wait does.

HOOK(cudaStreamQuery, cudaStream_t S) {
  return then(C.Real(S), [S] {
    sanitizer().Sync.noteOrder(OrderEvent::StreamDone, resolve(S));
    sanitizer().Faults.reportAfterWait();
  });
}

HOOK(cudaStreamSynchronize, cudaStream_t S) { return cudaStreamQuery(C, S); }

HOOK(cudaEventQuery, cudaEvent_t Event) {
  return then(C.Real(Event), [Event] {
    sanitizer().Sync.noteEventDone(Event);
    sanitizer().Faults.reportAfterWait();
  });
}

HOOK(cudaEventSynchronize, cudaEvent_t Event) {
  return cudaEventQuery(C, Event);
}

HOOK(cudaEventElapsedTime, float *Time, cudaEvent_t Start, cudaEvent_t End) {
  return then(C.Real(Time, Start, End), [&] {
    sanitizer().Sync.noteEventDone(Start);
    sanitizer().Sync.noteEventDone(End);
  });
}

// A record is noted after the call, so that the clocks never know of less work
// before the event than CUDA does.
static cudaError_t thenNoteOrder(cudaError_t Result, OrderEvent::Kind What,
                                 cudaStream_t S, cudaEvent_t Event) {
  return then(Result,
              [&] { sanitizer().Sync.noteOrder(What, resolve(S), Event); });
}

HOOK(cudaEventRecord, cudaEvent_t Event, cudaStream_t S) {
  return thenNoteOrder(C.Real(Event, S), OrderEvent::Record, S, Event);
}

HOOK(cudaEventRecordWithFlags, cudaEvent_t Event, cudaStream_t S,
     unsigned Flags) {
  return thenNoteOrder(C.Real(Event, S, Flags), OrderEvent::Record, S, Event);
}

HOOK(cudaStreamWaitEvent, cudaStream_t S, cudaEvent_t Event, unsigned Flags) {
  return thenNoteOrder(C.Real(S, Event, Flags), OrderEvent::Wait, S, Event);
}

HOOK(cudaLaunchHostFunc, cudaStream_t S, cudaHostFn_t F, void *Data) {
  return sanitizer().Sync.enqueueOpaque(resolve(S),
                                        [&] { return C.Real(S, F, Data); });
}

HOOK(cudaStreamAddCallback, cudaStream_t S, cudaStreamCallback_t F, void *Data,
     unsigned Flags) {
  return sanitizer().Sync.enqueueOpaque(
      resolve(S), [&] { return C.Real(S, F, Data, Flags); });
}

HOOK(cudaWaitExternalSemaphoresAsync, const cudaExternalSemaphore_t *Semaphores,
     const cudaExternalSemaphoreWaitParams *Params, unsigned Count,
     cudaStream_t S) {
  return sanitizer().Sync.enqueueOpaque(
      resolve(S), [&] { return C.Real(Semaphores, Params, Count, S); });
}
