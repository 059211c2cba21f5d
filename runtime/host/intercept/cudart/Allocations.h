// The hooks of calls that allocate, share and free memory.

#ifndef CUDASAN_HOST_INTERCEPT_CUDART_ALLOCATIONS_H
#define CUDASAN_HOST_INTERCEPT_CUDART_ALLOCATIONS_H

#include "runtime/host/intercept/cudart/Hook.h"

namespace cudasan::hook {

// No quarantine, redzone, marks or stack may make an allocation fail that would
// have succeeded. Amount starts with the redzone, and ends as what was taken.
// It is in units of at least UnitSize bytes.
inline cudaError_t
allocateOrDrain(const abi::CudaRuntime &Runtime, uint64_t &Amount,
                uint64_t Wanted, uint64_t UnitSize,
                const std::function<cudaError_t(size_t)> &Allocate) {
  const bool HadError = Runtime.PeekAtLastError() != cudaSuccess;
  const auto Retry = [&] {
    if (!HadError)
      Runtime.GetLastError();
    return Allocate(Amount);
  };
  cudaError_t Result = Allocate(Amount);
  if (Result == cudaErrorMemoryAllocation && sanitizer().drainQuarantine())
    Result = Retry();
  if (Result != cudaErrorMemoryAllocation)
    return Result;
  Amount = Wanted;
  Result = Retry();
  if (Result == cudaErrorMemoryAllocation &&
      sanitizer().contents().releaseAll(multiplyAdd(Wanted, UnitSize, 0)))
    Result = Retry();
  if (const std::shared_ptr<Device> Current =
          Result == cudaErrorMemoryAllocation
              ? sanitizer().registry().currentDevice()
              : nullptr)
    Current->lendStack([&] { Result = Retry(); });
  return then(Result, [] {
    static std::atomic_flag Warned;
    if (!Warned.test_and_set())
      warn("memory is short, so some allocations have no redzone; an overflow "
           "from the middle of one into the next goes unseen");
  });
}

inline Allocation describe(void *Begin, uint64_t Size, uint64_t Footprint,
                           MemoryKind Kind, const char *Name) {
  // Our exit handler looks for leaks, and for a fault in a library's kernel.
  startWatching();
  Allocation A;
  A.Begin = addressOf(Begin);
  A.Size = Size;
  A.Footprint = Footprint;
  A.Kind = Kind;
  A.Allocated = {Name, captureStack()};
  return A;
}

inline void track(void *Begin, uint64_t Size, uint64_t Footprint,
                  MemoryKind Kind, const char *Name) {
  sanitizer().add(describe(Begin, Size, Footprint, Kind, Name));
}

// Allocate(Bytes) makes the call.
inline cudaError_t
allocateInStream(const abi::CudaRuntime &Runtime, const char *Name,
                 void **Pointer, size_t Size, cudaStream_t Stream,
                 const std::function<cudaError_t(size_t)> &Allocate) {
  std::optional<uint64_t> Footprint = footprintFor(Size, options().Redzone);
  if (Size == 0 || !Footprint)
    return Allocate(Size);
  const cudaError_t Result =
      allocateOrDrain(Runtime, *Footprint, Size, 1, Allocate);
  if (Result == cudaSuccess)
    sanitizer().addInStream(
        describe(*Pointer, Size, *Footprint, MemoryKind::Pool, Name),
        resolve(Stream));
  return Result;
}

template <class Call, class... Flags>
cudaError_t allocateLinear(const Call &C, const char *Name, MemoryKind Kind,
                           void **Pointer, size_t Size, Flags... Rest) {
  std::optional<uint64_t> Footprint = footprintFor(Size, options().Redzone);
  if (Size == 0 || !Footprint)
    return C.Real(Pointer, Size, Rest...);
  const cudaError_t Result =
      allocateOrDrain(*C.Runtime, *Footprint, Size, 1, [&](size_t Bytes) {
        return C.Real(Pointer, Bytes, Rest...);
      });
  if (Result == cudaSuccess)
    track(*Pointer, Size, *Footprint, Kind, Name);
  return Result;
}

// The redzone is made of whole rows. AllocateRows sets Memory's pointer and
// pitch.
inline cudaError_t
allocateRows(const abi::CudaRuntime &Runtime, const char *Name, size_t Width,
             size_t Rows, cudaPitchedPtr &Memory,
             const std::function<cudaError_t(size_t)> &AllocateRows) {
  const size_t LeastPitch = std::max<size_t>(Width, abi::GranuleSize);
  uint64_t AllRows = Rows + 1 + (options().Redzone - 1) / LeastPitch;
  const cudaError_t Result =
      allocateOrDrain(Runtime, AllRows, Rows, LeastPitch, AllocateRows);
  if (Result == cudaSuccess)
    track(Memory.ptr, Memory.pitch * Rows, Memory.pitch * AllRows,
          MemoryKind::Device, Name);
  return Result;
}

// Other sizes are empty or absurd, and CUDA's answer to them should stand.
inline bool isOrdinary(size_t Length) {
  return Length != 0 && Length <= UINT32_MAX;
}

template <class Call>
cudaError_t deallocate(const Call &C, const char *Name, MemoryKind Kind,
                       void *Pointer) {
  if (!Pointer)
    return C.Real(Pointer);
  return then(sanitizer().deallocate(addressOf(Pointer), Kind, Name,
                                     [&] { return C.Real(Pointer); }),
              [] { sanitizer().contents().collect(); });
}

HOOK(cudaMalloc, void **P, size_t Size) {
  return allocateLinear(C, __func__, MemoryKind::Device, P, Size);
}
HOOK(cudaMallocManaged, void **P, size_t Size, unsigned Flags) {
  return allocateLinear(C, __func__, MemoryKind::Managed, P, Size, Flags);
}
HOOK(cudaMallocHost, void **P, size_t Size) {
  return allocateLinear(C, __func__, MemoryKind::Pinned, P, Size);
}
HOOK(cudaHostAlloc, void **P, size_t Size, unsigned Flags) {
  return allocateLinear(C, __func__, MemoryKind::Pinned, P, Size, Flags);
}

HOOK(cudaMallocPitch, void **P, size_t *Pitch, size_t Width, size_t Height) {
  if (!P || !Pitch || !isOrdinary(Width) || !isOrdinary(Height))
    return C.Real(P, Pitch, Width, Height);
  cudaPitchedPtr Memory = {};
  return allocateRows(
      *C.Runtime, __func__, Width, Height, Memory, [&](size_t Rows) {
        const cudaError_t Result = C.Real(P, Pitch, Width, Rows);
        Memory = {*P, *Pitch, Width, Height};
        return Result;
      });
}

HOOK(cudaMalloc3D, cudaPitchedPtr *P, cudaExtent E) {
  if (!P || !isOrdinary(E.width) || !isOrdinary(E.height) ||
      !isOrdinary(E.depth))
    return C.Real(P, E);
  return allocateRows(
      *C.Runtime, __func__, E.width, E.height * E.depth, *P, [&](size_t Rows) {
        const cudaError_t Result = C.Real(P, {E.width, Rows, 1});
        P->ysize = E.height;
        return Result;
      });
}

HOOK(cudaHostRegister, void *P, size_t Size, unsigned Flags) {
  const cudaError_t Result = C.Real(P, Size, Flags);
  if (Result == cudaSuccess && Size != 0)
    track(P, Size, Size, MemoryKind::Registered, __func__);
  return Result;
}

HOOK(cudaFree, void *P) {
  return deallocate(C, __func__, MemoryKind::Device, P);
}
HOOK(cudaFreeHost, void *P) {
  return deallocate(C, __func__, MemoryKind::Pinned, P);
}
HOOK(cudaHostUnregister, void *P) {
  return deallocate(C, __func__, MemoryKind::Registered, P);
}

HOOK(cudaMallocAsync, void **P, size_t Size, cudaStream_t S) {
  return allocateInStream(*C.Runtime, __func__, P, Size, S,
                          [&](size_t Bytes) { return C.Real(P, Bytes, S); });
}
HOOK(cudaMallocFromPoolAsync, void **P, size_t Size, cudaMemPool_t Pool,
     cudaStream_t S) {
  return allocateInStream(*C.Runtime, __func__, P, Size, S, [&](size_t Bytes) {
    return C.Real(P, Bytes, Pool, S);
  });
}
HOOK(cudaFreeAsync, void *P, cudaStream_t S) {
  const auto Real = [&] { return C.Real(P, S); };
  return P ? sanitizer().deallocateInStream(addressOf(P), resolve(S), Real)
           : Real();
}

// The program is about to look at the pool, or expects it to shrink.
#define EMPTIES_QUARANTINE(Name)                                               \
  template <class... Arguments> HOOK(Name, Arguments... Given) {               \
    sanitizer().pools().drain(/*Waits=*/false);                                \
    return C.Real(Given...);                                                   \
  }
EMPTIES_QUARANTINE(cudaMemPoolGetAttribute)
EMPTIES_QUARANTINE(cudaMemPoolTrimTo)
EMPTIES_QUARANTINE(cudaMemPoolDestroy)
#undef EMPTIES_QUARANTINE

HOOK(cudaIpcGetMemHandle, cudaIpcMemHandle_t *Handle, void *P) {
  if (!sanitizer().checkExtent(addressOf(P), 1, __func__))
    return cudaErrorInvalidValue;
  sanitizer().foreignMemory().exportToProcess(addressOf(P));
  sanitizer().contents().share(addressOf(P));
  return C.Real(Handle, P);
}
HOOK(cudaIpcOpenMemHandle, void **P, cudaIpcMemHandle_t Handle,
     unsigned Flags) {
  return then(C.Real(P, Handle, Flags), [&] {
    sanitizer().foreignMemory().importFromProcess(
        addressOf(*P), {"cudaIpcOpenMemHandle", captureStack()});
  });
}
// A handle that was opened twice stays mapped.
HOOK(cudaIpcCloseMemHandle, void *P) {
  return then(C.Real(P), [&] {
    sanitizer().foreignMemory().dropIfStale(
        addressOf(P), {"cudaIpcCloseMemHandle", captureStack()});
  });
}

HOOK(cudaDeviceEnablePeerAccess, int Peer, unsigned Flags) {
  const cudaError_t Result = C.Real(Peer, Flags);
  if (Result == cudaSuccess || Result == cudaErrorPeerAccessAlreadyEnabled)
    sanitizer().registry().setPeerAccess(Peer, /*IsEnabled=*/true);
  return Result;
}
HOOK(cudaDeviceDisablePeerAccess, int Peer) {
  return then(C.Real(Peer), [Peer] {
    sanitizer().registry().setPeerAccess(Peer, /*IsEnabled=*/false);
  });
}

HOOK(cudaDeviceSetLimit, cudaLimit Which, size_t Value) {
  return then(C.Real(Which, Value), [Which] {
    if (const auto Current = sanitizer().registry().currentDevice())
      Current->noteChosenLimit(Which);
  });
}
HOOK(cudaDeviceGetLimit, size_t *Value, cudaLimit Which) {
  return then(C.Real(Value, Which), [&] {
    if (const auto Current = sanitizer().registry().currentDevice())
      *Value = Current->chosenLimit(Which).value_or(*Value);
  });
}

inline cudaError_t cudaDeviceReset(const abi::Call<cudaError_t()> &C) {
  return sanitizer().resetDevice(C.Real);
}

} // namespace cudasan::hook

#endif // CUDASAN_HOST_INTERCEPT_CUDART_ALLOCATIONS_H
