// The hooks of calls that choose, set up and reset a device, or read its error.

#include "runtime/host/intercept/cudart/Hook.h"

using namespace cudasan;

// The next four are hooked only so that endCall sees their results.

cudaError_t hook::cudaGetLastError(abi::Call<cudaError_t()> C) {
  return C.Real();
}

cudaError_t hook::cudaPeekAtLastError(abi::Call<cudaError_t()> C) {
  return C.Real();
}

HOOK(cudaGetDeviceCount, int *Count) { return C.Real(Count); }

HOOK(cudaSetDevice, int Ordinal) { return C.Real(Ordinal); }

HOOK(cudaDeviceEnablePeerAccess, int Peer, unsigned Flags) {
  const cudaError_t Result = C.Real(Peer, Flags);
  if (Result == cudaSuccess || Result == cudaErrorPeerAccessAlreadyEnabled)
    sanitizer().Registry.setPeerAccess(Peer, /*IsEnabled=*/true);
  return Result;
}

HOOK(cudaDeviceDisablePeerAccess, int Peer) {
  return then(C.Real(Peer), [Peer] {
    sanitizer().Registry.setPeerAccess(Peer, /*IsEnabled=*/false);
  });
}

HOOK(cudaDeviceSetLimit, cudaLimit Which, size_t Value) {
  return then(C.Real(Which, Value), [Which] {
    if (const auto Current = sanitizer().Registry.currentDevice())
      Current->limits().noteChosenLimit(Which);
  });
}

HOOK(cudaDeviceGetLimit, size_t *Value, cudaLimit Which) {
  return then(C.Real(Value, Which), [&] {
    if (const auto Current = sanitizer().Registry.currentDevice())
      *Value = Current->limits().chosenLimit(Which).value_or(*Value);
  });
}

cudaError_t hook::cudaDeviceReset(abi::Call<cudaError_t()> C) {
  return sanitizer().Exit.resetDevice(C.Real);
}
