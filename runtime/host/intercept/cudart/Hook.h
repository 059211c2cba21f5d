// The hooks of the CUDA runtime API. Each has the name of its call in
// runtime/abi/Intercepted.def, and puts the call in the terms of core/. Many
// also serve the driver API's calls of the same shape.

#ifndef CUDASAN_HOST_INTERCEPT_CUDART_HOOK_H
#define CUDASAN_HOST_INTERCEPT_CUDART_HOOK_H

#include "runtime/abi/Host.h"
#include "runtime/host/process/Process.h"
#include "runtime/host/support/Addresses.h"

#include <type_traits>

// Begins the definition of a hook. C.Real is the function that the program
// called.
#define HOOK(Name, ...)                                                        \
  cudaError_t cudasan::hook::Name(abi::Call<decltype(::Name)> C, __VA_ARGS__)

namespace cudasan::hook {

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.
#define CUDASAN_INTERCEPT(Symbol, Name, Parameters, Arguments)                 \
  std::remove_pointer_t<abi::HookFor<decltype(::Name)>::Type> Name;
#include "runtime/abi/Intercepted.def"
// NOLINTEND(readability-identifier-naming)

// Whether the call must go straight to CUDA, as when the calling thread is
// already in a hook.
bool mustPassThrough();
// These two go around every hook. HasOwnDefaultStream says that the call's name
// ends in _ptsz or _ptds. endCall returns Result.
void beginCall(const char *Name, bool HasOwnDefaultStream);
cudaError_t endCall(cudaError_t Result, const char *Name,
                    const abi::CudaRuntime *Runtime);
// The function that the program called.
const char *callName();
// Makes the runtime API's call, and lets the driver's hooks see what comes of
// it.
cudaError_t leaveToDriver(RealCall Real);

// Replaces a null stream by the default stream that the current call means.
cudaStream_t resolve(cudaStream_t Stream);

// Passes on Result, after doing Action if the call succeeded.
template <class Function>
cudaError_t then(cudaError_t Result, Function Action) {
  if (Result == cudaSuccess)
    Action();
  return Result;
}

} // namespace cudasan::hook

#endif // CUDASAN_HOST_INTERCEPT_CUDART_HOOK_H
