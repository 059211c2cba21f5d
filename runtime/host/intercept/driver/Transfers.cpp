// The driver's copies and fills.

#include "runtime/host/intercept/driver/Transfers.h"

#include "runtime/host/intercept/driver/Wrappers.h"

using namespace cudasan;
using namespace cudasan::hook;

// Null for an array.
static void *pointerOf(CUmemorytype Type, const void *Host,
                       CUdeviceptr OnDevice) {
  if (Type == CU_MEMORYTYPE_ARRAY)
    return nullptr;
  return Type == CU_MEMORYTYPE_HOST ? const_cast<void *>(Host)
                                    : reinterpret_cast<void *>(OnDevice);
}

template <class Parameters>
static Transfer transferOfBoxes(const Parameters *P) {
  if (!P)
    return {};
  const cudaExtent E = {P->WidthInBytes, P->Height, P->Depth};
  return {spanOfBox({pointerOf(P->dstMemoryType, P->dstHost, P->dstDevice),
                     P->dstPitch, 0, P->dstHeight},
                    {P->dstXInBytes, P->dstY, P->dstZ}, E),
          spanOfBox({pointerOf(P->srcMemoryType, P->srcHost, P->srcDevice),
                     P->srcPitch, 0, P->srcHeight},
                    {P->srcXInBytes, P->srcY, P->srcZ}, E)};
}

Transfer hook::transferOf(const CUDA_MEMCPY3D *P) { return transferOfBoxes(P); }

static Transfer transferOfRows(const CUDA_MEMCPY2D *P) {
  if (!P)
    return {};
  const cudaExtent E = {P->WidthInBytes, P->Height, 1};
  return {spanOfBox({pointerOf(P->dstMemoryType, P->dstHost, P->dstDevice),
                     P->dstPitch, 0, 0},
                    {P->dstXInBytes, P->dstY, 0}, E),
          spanOfBox({pointerOf(P->srcMemoryType, P->srcHost, P->srcDevice),
                     P->srcPitch, 0, 0},
                    {P->srcXInBytes, P->srcY, 0}, E)};
}

// Defines a hook, and its Async form, which takes a stream last.
#define LIST(...) __VA_ARGS__
#define TRANSFER(Hook, Parameters, Arguments, ...)                             \
  DRIVER_HOOK(Hook, LIST Parameters) {                                         \
    const auto Real = [&] { return C.Real Arguments; };                        \
    return CopyHook{                                                           \
        nullptr, {callName(), resolve(nullptr), /*Waits=*/true}, Real}         \
        .__VA_ARGS__;                                                          \
  }                                                                            \
  [[maybe_unused]] DRIVER_HOOK(Hook##Async, LIST Parameters, cudaStream_t S) { \
    const auto Real = [&] { return C.Real(LIST Arguments, S); };               \
    return CopyHook{nullptr, {callName(), resolve(S), /*Waits=*/false}, Real}  \
        .__VA_ARGS__;                                                          \
  }
#define FILLS(Bits)                                                            \
  TRANSFER(fill##Bits, (void *To, uint##Bits##_t Value, size_t N),             \
           (To, Value, N),                                                     \
           fill({To, multiplyAdd(N, sizeof Value, 0)}, Value, sizeof Value))   \
  TRANSFER(fillRows##Bits,                                                     \
           (void *To, size_t P, uint##Bits##_t Value, size_t W, size_t H),     \
           (To, P, Value, W, H),                                               \
           fill(spanOfRows(To, P, multiplyAdd(W, sizeof Value, 0), H), Value,  \
                sizeof Value))                                                 \
  WRAP(cuMemsetD##Bits, fill##Bits)                                            \
  WRAP(cuMemsetD##Bits##Async, fill##Bits##Async)                              \
  WRAP(cuMemsetD2D##Bits, fillRows##Bits)                                      \
  WRAP(cuMemsetD2D##Bits##Async, fillRows##Bits##Async)

// clang-format off
TRANSFER(copyBytes, (void *To, const void *From, size_t N), (To, From, N), between({To, N}, {From, N}))
TRANSFER(copyToPeer, (void *To, CUcontext D, const void *From, CUcontext E, size_t N), (To, D, From, E, N), betweenPeers({{To, N}, {From, N}}))
TRANSFER(copyRows, (const CUDA_MEMCPY2D *P), (P), perform(transferOfRows(P)))
TRANSFER(copyBox, (const CUDA_MEMCPY3D *P), (P), perform(transferOfBoxes(P)))
TRANSFER(copyBoxToPeer, (const CUDA_MEMCPY3D_PEER *P), (P), betweenPeers(transferOfBoxes(P)))
TRANSFER(copyToArray, (CUarray A, size_t At, const void *From, size_t N), (A, At, From, N), between({}, {From, N}))
TRANSFER(copyFromArray, (void *To, CUarray A, size_t At, size_t N), (To, A, At, N), between({To, N}, {}))
FILLS(8)
FILLS(16)
FILLS(32)
// clang-format on

#undef FILLS
#undef TRANSFER
#undef LIST

WRAP(cuMemcpy, copyBytes)
WRAP(cuMemcpyHtoD, copyBytes)
WRAP(cuMemcpyDtoH, copyBytes)
WRAP(cuMemcpyDtoD, copyBytes)
WRAP(cuMemcpyAsync, copyBytesAsync)
WRAP(cuMemcpyHtoDAsync, copyBytesAsync)
WRAP(cuMemcpyDtoHAsync, copyBytesAsync)
WRAP(cuMemcpyDtoDAsync, copyBytesAsync)
WRAP(cuMemcpyPeer, copyToPeer)
WRAP(cuMemcpyPeerAsync, copyToPeerAsync)
WRAP(cuMemcpy2D, copyRows)
WRAP(cuMemcpy2DUnaligned, copyRows)
WRAP(cuMemcpy2DAsync, copyRowsAsync)
WRAP(cuMemcpy3D, copyBox)
WRAP(cuMemcpy3DAsync, copyBoxAsync)
WRAP(cuMemcpy3DPeer, copyBoxToPeer)
WRAP(cuMemcpy3DPeerAsync, copyBoxToPeerAsync)
WRAP(cuMemcpyHtoA, copyToArray)
WRAP(cuMemcpyDtoA, copyToArray)
WRAP(cuMemcpyHtoAAsync, copyToArrayAsync)
WRAP(cuMemcpyAtoH, copyFromArray)
WRAP(cuMemcpyAtoD, copyFromArray)
WRAP(cuMemcpyAtoHAsync, copyFromArrayAsync)
WRAP(cuMemcpyBatchAsync, hook::cudaMemcpyBatchAsync)
WRAP(cuMemcpy3DBatchAsync, hook::cudaMemcpy3DBatchAsync)

// The next two came with CUDA 13.2, and each is a batch of one.

DRIVER_HOOK(copyWithAttributes, void *To, const void *From, size_t N,
            void *Attributes, cudaStream_t S) {
  return sanitizer().Copies.performAll(
      {{{To, N}, {From, N}, Transfer::Kind::BatchedCopy}},
      {callName(), resolve(S), /*Waits=*/false},
      [&] { return C.Real(To, From, N, Attributes, S); });
}
WRAP_SYMBOL(cuMemcpyWithAttributesAsync, copyWithAttributes)

DRIVER_HOOK(copyBoxWithAttributes, cudaMemcpy3DBatchOp *Copy, uint64_t Flags,
            cudaStream_t S) {
  return sanitizer().Copies.performAll(
      transfersOf(Copy, 1), {callName(), resolve(S), /*Waits=*/false},
      [&] { return C.Real(Copy, Flags, S); });
}
WRAP_SYMBOL(cuMemcpy3DWithAttributesAsync, copyBoxWithAttributes)

DRIVER_HOOK(decompress, void *Batch, size_t Count, unsigned Flags,
            size_t *Failed, cudaStream_t S) {
  sanitizer().Uninit.noteUnseenWriter(callName());
  return sanitizer().Sync.enqueueOpaque(
      resolve(S), [&] { return C.Real(Batch, Count, Flags, Failed, S); });
}
WRAP(cuMemBatchDecompressAsync, decompress)
