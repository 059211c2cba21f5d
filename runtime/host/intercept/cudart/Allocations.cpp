// The hooks of calls that allocate, share and free memory.

#include "runtime/host/intercept/cudart/Allocations.h"

#include "runtime/host/support/Output.h"

using namespace cudasan;
using namespace cudasan::hook;

// See MemoryTracker::allocateOrDrain. An attempt that is retried must not leave
// its error for the program to read.
static cudaError_t allocateOrDrain(const abi::CudaRuntime *Runtime,
                                   uint64_t &Amount, uint64_t Wanted,
                                   uint64_t UnitSize,
                                   FunctionRef<cudaError_t(size_t)> Allocate) {
  const bool ClearsError = Runtime && Runtime->PeekAtLastError() == cudaSuccess;
  const auto Attempt = [&](size_t Units, bool IsRetry) {
    if (IsRetry && ClearsError)
      Runtime->GetLastError();
    return Allocate(Units);
  };
  return sanitizer().Memory.allocateOrDrain(Amount, Wanted, UnitSize, Attempt);
}

Allocation hook::describeAllocation(void *Begin, uint64_t Size,
                                    uint64_t Footprint, MemoryKind Kind,
                                    const char *Name) {
  // The exit handler must be installed even if no launch is seen: it looks for
  // leaks, and for a fault in a library's kernel.
  startWatching();
  Allocation A;
  A.Begin = addressOf(Begin);
  A.Size = Size;
  A.Footprint = Footprint;
  A.Kind = Kind;
  A.Allocated = {Name, captureStack()};
  return A;
}

static void track(void *Begin, uint64_t Size, uint64_t Footprint,
                  MemoryKind Kind, const char *Name) {
  sanitizer().Memory.add(
      describeAllocation(Begin, Size, Footprint, Kind, Name));
}

// Allocate(Bytes) makes the call.
static cudaError_t allocateInStream(const abi::CudaRuntime *Runtime,
                                    const char *Name, void **Pointer,
                                    size_t Size, cudaStream_t Stream,
                                    FunctionRef<cudaError_t(size_t)> Allocate) {
  std::optional<uint64_t> Footprint = footprintFor(Size, options().Redzone);
  if (Size == 0 || !Footprint)
    return Allocate(Size);
  const cudaError_t Result =
      allocateOrDrain(Runtime, *Footprint, Size, 1, Allocate);
  if (Result == cudaSuccess)
    sanitizer().Memory.addInStream(
        describeAllocation(*Pointer, Size, *Footprint, MemoryKind::Pool, Name),
        resolve(Stream));
  return Result;
}

template <class Call, class... Flags>
static cudaError_t allocateLinear(const Call &C, const char *Name,
                                  MemoryKind Kind, void **Pointer, size_t Size,
                                  Flags... Rest) {
  std::optional<uint64_t> Footprint = footprintFor(Size, options().Redzone);
  if (Size == 0 || !Footprint)
    return C.Real(Pointer, Size, Rest...);
  // A framework takes whole pages, and a redzone would add one to each segment.
  if (!C.Runtime && Size % abi::PageSize == 0 &&
      sanitizer().Pools.hasFramework())
    Footprint = Size;
  const cudaError_t Result =
      allocateOrDrain(C.Runtime, *Footprint, Size, 1, [&](size_t Bytes) {
        return C.Real(Pointer, Bytes, Rest...);
      });
  if (Result == cudaSuccess)
    track(*Pointer, Size, *Footprint, Kind, Name);
  return Result;
}

// The redzone is made of whole rows. AllocateRows sets Memory's pointer and
// pitch.
static cudaError_t allocateRows(const abi::CudaRuntime *Runtime,
                                const char *Name, size_t Width, size_t Rows,
                                cudaPitchedPtr &Memory,
                                FunctionRef<cudaError_t(size_t)> AllocateRows) {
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
static bool isOrdinary(size_t Length) {
  return Length != 0 && Length <= UINT32_MAX;
}

template <class Call>
static cudaError_t deallocate(const Call &C, const char *Name, MemoryKind Kind,
                              void *Pointer) {
  if (!Pointer)
    return C.Real(Pointer);
  return sanitizer().Memory.deallocate(addressOf(Pointer), Kind, Name,
                                       [&] { return C.Real(Pointer); });
}

HOOK(cudaMalloc, void **P, size_t Size) {
  return allocateLinear(C, callName(), MemoryKind::Device, P, Size);
}
HOOK(cudaMallocManaged, void **P, size_t Size, unsigned Flags) {
  return allocateLinear(C, callName(), MemoryKind::Managed, P, Size, Flags);
}
HOOK(cudaMallocHost, void **P, size_t Size) {
  return allocateLinear(C, callName(), MemoryKind::Pinned, P, Size);
}
HOOK(cudaHostAlloc, void **P, size_t Size, unsigned Flags) {
  return allocateLinear(C, callName(), MemoryKind::Pinned, P, Size, Flags);
}

cudaError_t hook::allocatePitch(const abi::CudaRuntime *Runtime, void **P,
                                const size_t *Pitch, size_t Width,
                                size_t Height,
                                FunctionRef<cudaError_t(size_t)> Allocate) {
  if (!P || !Pitch || !isOrdinary(Width) || !isOrdinary(Height))
    return Allocate(Height);
  cudaPitchedPtr Memory = {};
  return allocateRows(Runtime, callName(), Width, Height, Memory,
                      [&](size_t Rows) {
                        const cudaError_t Result = Allocate(Rows);
                        Memory = {*P, *Pitch, Width, Height};
                        return Result;
                      });
}

HOOK(cudaMallocPitch, void **P, size_t *Pitch, size_t Width, size_t Height) {
  return allocatePitch(C.Runtime, P, Pitch, Width, Height, [&](size_t Rows) {
    return C.Real(P, Pitch, Width, Rows);
  });
}

HOOK(cudaMalloc3D, cudaPitchedPtr *P, cudaExtent E) {
  if (!P || !isOrdinary(E.width) || !isOrdinary(E.height) ||
      !isOrdinary(E.depth))
    return C.Real(P, E);
  return allocateRows(
      C.Runtime, callName(), E.width, E.height * E.depth, *P, [&](size_t Rows) {
        const cudaError_t Result = C.Real(P, {E.width, Rows, 1});
        P->ysize = E.height;
        return Result;
      });
}

HOOK(cudaHostRegister, void *P, size_t Size, unsigned Flags) {
  const cudaError_t Result = C.Real(P, Size, Flags);
  if (Result == cudaSuccess && Size != 0)
    track(P, Size, Size, MemoryKind::Registered, callName());
  return Result;
}

HOOK(cudaFree, void *P) {
  return deallocate(C, callName(), MemoryKind::Device, P);
}
HOOK(cudaFreeHost, void *P) {
  return deallocate(C, callName(), MemoryKind::Pinned, P);
}
HOOK(cudaHostUnregister, void *P) {
  return deallocate(C, callName(), MemoryKind::Registered, P);
}

HOOK(cudaMallocAsync, void **P, size_t Size, cudaStream_t S) {
  return allocateInStream(C.Runtime, callName(), P, Size, S,
                          [&](size_t Bytes) { return C.Real(P, Bytes, S); });
}
HOOK(cudaMallocFromPoolAsync, void **P, size_t Size, cudaMemPool_t Pool,
     cudaStream_t S) {
  return allocateInStream(C.Runtime, callName(), P, Size, S, [&](size_t Bytes) {
    return C.Real(P, Bytes, Pool, S);
  });
}
HOOK(cudaFreeAsync, void *P, cudaStream_t S) {
  const auto Real = [&] { return C.Real(P, S); };
  return P ? sanitizer().Memory.deallocateInStream(addressOf(P), resolve(S),
                                                   callName(), Real)
           : Real();
}

// The program is about to look at a pool, or expects it to shrink.
static void emptyPoolQuarantine() {
  sanitizer().StreamOrdered.drain(/*Waits=*/false);
}

HOOK(cudaMemPoolGetAttribute, cudaMemPool_t Pool, cudaMemPoolAttr Which,
     void *Value) {
  emptyPoolQuarantine();
  return C.Real(Pool, Which, Value);
}

HOOK(cudaMemPoolTrimTo, cudaMemPool_t Pool, size_t Kept) {
  emptyPoolQuarantine();
  return C.Real(Pool, Kept);
}

HOOK(cudaMemPoolDestroy, cudaMemPool_t Pool) {
  emptyPoolQuarantine();
  return C.Real(Pool);
}

HOOK(cudaMemGetInfo, size_t *Free, size_t *Total) {
  const uint64_t HeldBack = sanitizer().Memory.heldBackBytes();
  return then(C.Real(Free, Total), [&] {
    if (Free)
      *Free += HeldBack;
  });
}

const void *hook::unlessQuarantined(const void *Pointer) {
  const std::optional<Allocation> A =
      sanitizer().Registry.find(addressOf(Pointer));
  static const char Unknown = 0;
  return A && A->isQuarantined() ? &Unknown : Pointer;
}

HOOK(cudaPointerGetAttributes, cudaPointerAttributes *Attributes,
     const void *P) {
  const void *Asked = unlessQuarantined(P);
  return then(C.Real(Attributes, Asked), [&] {
    for (void **Answer : {&Attributes->hostPointer, &Attributes->devicePointer})
      if (*Answer == Asked)
        *Answer = const_cast<void *>(P);
  });
}

HOOK(cudaIpcGetMemHandle, cudaIpcMemHandle_t *Handle, void *P) {
  if (!sanitizer().Copies.checkExtent(addressOf(P), 1, callName()))
    return cudaErrorInvalidValue;
  sanitizer().Foreign.exportToProcess(addressOf(P));
  sanitizer().Uninit.share(addressOf(P));
  return C.Real(Handle, P);
}
HOOK(cudaIpcOpenMemHandle, void **P, cudaIpcMemHandle_t Handle,
     unsigned Flags) {
  return then(C.Real(P, Handle, Flags), [&] {
    sanitizer().Foreign.importFromProcess(addressOf(*P),
                                          {callName(), captureStack()});
  });
}
HOOK(cudaIpcCloseMemHandle, void *P) {
  return then(C.Real(P), [&] {
    sanitizer().Foreign.closeImport(addressOf(P), {callName(), captureStack()});
  });
}
