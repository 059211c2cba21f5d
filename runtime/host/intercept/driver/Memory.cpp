// The driver's calls that allocate, describe, share and free memory.

#include "runtime/host/intercept/cudart/Allocations.h"
#include "runtime/host/intercept/driver/Wrappers.h"

using namespace cudasan;
using namespace cudasan::hook;

DRIVER_HOOK(allocate, void **P, size_t Size) {
  hookNewLibraries();
  return hook::cudaMalloc(C, P, Size);
}
WRAP(cuMemAlloc, allocate)

DRIVER_HOOK(allocatePitched, void **P, size_t *Pitch, size_t Width,
            size_t Height, unsigned ElementSize) {
  return allocatePitch(nullptr, P, Pitch, Width, Height, [&](size_t Rows) {
    return C.Real(P, Pitch, Width, Rows, ElementSize);
  });
}
WRAP(cuMemAllocPitch, allocatePitched)

WRAP(cuMemAllocManaged, hook::cudaMallocManaged)
WRAP(cuMemAllocHost, hook::cudaMallocHost)
WRAP(cuMemHostAlloc, hook::cudaHostAlloc)
WRAP(cuMemHostRegister, hook::cudaHostRegister)
WRAP(cuMemFree, hook::cudaFree)
WRAP(cuMemFreeHost, hook::cudaFreeHost)
WRAP(cuMemHostUnregister, hook::cudaHostUnregister)
WRAP(cuMemAllocAsync, hook::cudaMallocAsync)
WRAP(cuMemAllocFromPoolAsync, hook::cudaMallocFromPoolAsync)
WRAP(cuMemFreeAsync, hook::cudaFreeAsync)
WRAP(cuMemPoolGetAttribute, hook::cudaMemPoolGetAttribute)
WRAP(cuMemPoolTrimTo, hook::cudaMemPoolTrimTo)
WRAP(cuMemPoolDestroy, hook::cudaMemPoolDestroy)
WRAP(cuMemGetInfo, hook::cudaMemGetInfo)
WRAP(cuIpcGetMemHandle, hook::cudaIpcGetMemHandle)
WRAP(cuIpcOpenMemHandle, hook::cudaIpcOpenMemHandle)
WRAP(cuIpcCloseMemHandle, hook::cudaIpcCloseMemHandle)

WRAP(cuStreamAttachMemAsync, hook::cudaStreamAttachMemAsync)
WRAP(cuMemPrefetchAsync, hook::cudaMemPrefetchAsync)
WRAP(cuMemPrefetchBatchAsync, hook::cudaMemPrefetchBatchAsync)
WRAP(cuMemDiscardBatchAsync, hook::cudaMemDiscardBatchAsync)
WRAP(cuMemDiscardAndPrefetchBatchAsync,
     hook::cudaMemDiscardAndPrefetchBatchAsync)
WRAP(cuMemAdvise, hook::cudaMemAdvise)
WRAP(cuMemRangeGetAttribute, hook::cudaMemRangeGetAttribute)
WRAP(cuMemRangeGetAttributes, hook::cudaMemRangeGetAttributes)

// CUDA has given the size of the allocation that holds Pointer.
static void hideRedzone(const void *Pointer, size_t *Size) {
  if (const std::optional<Allocation> A =
          sanitizer().Registry.find(addressOf(Pointer));
      A && Size && *Size == A->Footprint && A->Kind != MemoryKind::Imported)
    *Size = A->Size;
}

DRIVER_HOOK(findAddressRange, void **Begin, size_t *Size, const void *P) {
  return then(C.Real(Begin, Size, unlessQuarantined(P)),
              [=] { hideRedzone(P, Size); });
}
WRAP(cuMemGetAddressRange, findAddressRange)

DRIVER_HOOK(askOfPointer, void *Answer, CUpointer_attribute Which,
            const void *P) {
  return then(C.Real(Answer, Which, unlessQuarantined(P)), [=] {
    if (Which == CU_POINTER_ATTRIBUTE_RANGE_SIZE)
      hideRedzone(P, static_cast<size_t *>(Answer));
  });
}
WRAP(cuPointerGetAttribute, askOfPointer)

DRIVER_HOOK(askMuchOfPointer, unsigned Count, CUpointer_attribute *Which,
            void **Answers, const void *P) {
  const void *Asked = unlessQuarantined(P);
  return then(C.Real(Count, Which, Answers, Asked), [=] {
    for (unsigned I = 0; I < Count; ++I)
      if (Which[I] == CU_POINTER_ATTRIBUTE_RANGE_SIZE)
        hideRedzone(P, static_cast<size_t *>(Answers[I]));
      else if (auto *Answer = static_cast<const void **>(Answers[I]);
               (Which[I] == CU_POINTER_ATTRIBUTE_HOST_POINTER ||
                Which[I] == CU_POINTER_ATTRIBUTE_DEVICE_POINTER) &&
               *Answer == Asked)
        *Answer = P;
  });
}
WRAP(cuPointerGetAttributes, askMuchOfPointer)

// Each of the next three lets another process or device write the memory. The
// attribute is what GPUDirect's users set.

DRIVER_HOOK(setOfPointer, const void *Value, CUpointer_attribute Which,
            void *P) {
  sanitizer().Uninit.share(addressOf(P));
  return C.Real(Value, Which, P);
}
WRAP(cuPointerSetAttribute, setOfPointer)

DRIVER_HOOK(exportRange, void *Handle, void *P, size_t Size, int Type,
            uint64_t Flags) {
  sanitizer().Uninit.share(addressOf(P));
  return C.Real(Handle, P, Size, Type, Flags);
}
WRAP(cuMemGetHandleForAddressRange, exportRange)

DRIVER_HOOK(exportFromPool, void *Handle, void *P) {
  sanitizer().Uninit.share(addressOf(P));
  return C.Real(Handle, P);
}
WRAP(cuMemPoolExportPointer, exportFromPool)
