// The hooks of copies and fills, which the redzones would otherwise let run
// past the end.

#ifndef CUDASAN_HOST_INTERCEPT_CUDART_COPIES_H
#define CUDASAN_HOST_INTERCEPT_CUDART_COPIES_H

#include "runtime/host/debug/UserTool.h"
#include "runtime/host/diagnosis/Diagnosis.h"
#include "runtime/host/intercept/cudart/Hook.h"

namespace cudasan::hook {

// CUDA refuses a row that is longer than its pitch, and touches nothing.
inline Span rows(const void *Begin, size_t Pitch, size_t Width, size_t Height) {
  if (Width == 0 || Height == 0 || (Height > 1 && Width > Pitch))
    return {};
  return {Begin, multiplyAdd(Pitch, Height - 1, Width), Width, Height, 1,
          Pitch};
}

inline Span box(const cudaPitchedPtr &P, cudaPos At, cudaExtent E) {
  if (!P.ptr || E.depth == 0 || E.height == 0)
    return {};
  const uint64_t Skipped = (At.z * P.ysize + At.y) * P.pitch + At.x;
  Span Box =
      rows(reinterpret_cast<const void *>(addressOf(P.ptr) + Skipped), P.pitch,
           E.width, multiplyAdd(P.ysize, E.depth - 1, E.height));
  Box.Rows = E.height;
  Box.Layers = E.depth;
  Box.LayerPitch = P.ysize * P.pitch;
  return Box;
}

struct CopyCall {
  const char *Name;
  const abi::CudaRuntime &Runtime;
  // Null for a graph's node.
  cudaStream_t Stream;
  bool Waits;
  RealCall Real;

  bool allows(Span To, Span From) const {
    return sanitizer().checkRange(addressOf(From.Begin),
                                  {abi::AccessType::Read, From.Size}, Name,
                                  Stream) &&
           sanitizer().checkRange(addressOf(To.Begin),
                                  {abi::AccessType::Write, To.Size}, Name,
                                  Stream);
  }

  cudaError_t between(Span To, Span From) const { return perform({To, From}); }

  cudaError_t fill(Span To, uint32_t Value, unsigned ElementSize = 1) const {
    if (ElementSize == 1)
      Value = uint8_t(Value) * 0x01010101U;
    else if (ElementSize == 2)
      Value = uint16_t(Value) * 0x00010001U;
    return perform({To, {}, Transfer::Kind::Fill, Value});
  }

  void follow(const Transfer &T) const {
    sanitizer().contents().follow(T, Stream, Waits);
    tools::copied(T, Name);
  }

  // Whether the call returns only once its stream has got this far, by CUDA's
  // "API synchronization behavior".
  bool blocksHost(const Transfer &T) const {
    // A side with no address is a variable or an array.
    const auto Locate = [](const Span &Side) {
      return Side.Begin
                 ? sanitizer().registry().backend().locate(Side.address())
                 : Residence::Device;
    };
    const Residence To = Locate(T.To), From = Locate(T.From);
    if (Waits)
      return To != Residence::Device || From != Residence::Device;
    return To == Residence::Pageable ||
           (To == Residence::Pinned &&
            (From == Residence::Pageable || From == Residence::Pinned));
  }

  cudaError_t perform(const Transfer &T) const {
    if (!allows(T.To, T.From))
      return cudaErrorInvalidValue;
    const cudaError_t Result = then(Real(), [&] { follow(T); });
    if (!Stream || Result != cudaSuccess)
      return Result;
    if (sanitizer().followsStreams() && blocksHost(T))
      finishStream(Stream);
    else
      enqueueIn(Stream);
    // The program is likely to be reading a kernel's results.
    if (Waits && !sanitizer().registry().find(T.To.address()))
      sanitizer().reportAfterWait();
    return Result;
  }

  // The form without a stream is ordered with all work, earlier and later, of
  // the current device and both of the copy's.
  cudaError_t betweenPeers(const Transfer &T) const {
    if (!Waits)
      return perform(T);
    sanitizer().finishAllStreams();
    return then(perform(T), [] { sanitizer().finishAllStreams(); });
  }

  cudaError_t performAll(const std::vector<Transfer> &Batch) const {
    for (const Transfer &T : Batch)
      if (!allows(T.To, T.From))
        return cudaErrorInvalidValue;
    return then(Real(), [&] {
      for (const Transfer &T : Batch)
        follow(T);
      enqueueIn(Stream);
    });
  }

  cudaError_t toSymbol(const void *Variable, size_t Offset, Span From) const {
    return explain(between({}, From), Variable, Offset,
                   {abi::AccessType::Write, From.Size});
  }

  cudaError_t fromSymbol(Span To, const void *Variable, size_t Offset) const {
    return explain(between(To, {}), Variable, Offset,
                   {abi::AccessType::Read, To.Size});
  }

  // CUDA itself refuses to leave a variable, so its size is needed only then.
  cudaError_t explain(cudaError_t Result, const void *Variable, size_t Offset,
                      BadAccess Access) const {
    size_t Size = 0;
    if (Result != cudaErrorInvalidValue ||
        Runtime.GetSymbolSize(&Size, Variable) != cudaSuccess ||
        (Offset <= Size && Access.Size <= Size - Offset))
      return Result;
    Report R = diagnoseCall(ErrorKind::ApiOutOfBounds, {Name, captureStack()},
                            Offset, nullptr);
    R.HasAddress = false;
    R.Access = Access;
    R.Nearest = {0, Size, abi::ObjectKind::Device, "", {}, {}};
    sanitizer().reporter().report(R);
    return Result;
  }
};

// With an array on either side, a copy's width is in the array's elements.
struct Elements {
  Elements(cudaArray_const_t To, cudaArray_const_t From) {
    if (!To && !From)
      return;
    const std::optional<size_t> Known =
        sanitizer().registry().backend().elementSize(From ? From : To);
    Size = Known.value_or(1);
    IsKnown = Known.has_value();
  }

  cudaExtent inBytes(cudaExtent E) const {
    return {multiplyAdd(E.width, Size, 0), E.height, E.depth};
  }
  Transfer::Kind kindOf(Transfer::Kind Copy) const {
    return IsKnown ? Copy : Transfer::Kind::CopyOfElements;
  }

  // The least that it can be, if it is not known.
  size_t Size = 1;
  bool IsKnown = true;
};

template <class Parameters> Transfer boxes(const Parameters *P) {
  if (!P)
    return {};
  const Elements Unit(P->dstArray, P->srcArray);
  const cudaExtent E = Unit.inBytes(P->extent);
  return {box(P->dstPtr, P->dstPos, E), box(P->srcPtr, P->srcPos, E),
          Unit.kindOf(Transfer::Kind::Copy)};
}

// Defines a call and its Async form, which takes a stream last.
#define LIST(...) __VA_ARGS__
#define COPY(Name, Parameters, Arguments, ...)                                 \
  HOOK(Name, LIST Parameters) {                                                \
    return CopyCall{__func__, *C.Runtime, resolve(nullptr), true,              \
                    [&] { return C.Real Arguments; }}                          \
        .__VA_ARGS__;                                                          \
  }                                                                            \
  HOOK(Name##Async, LIST Parameters, cudaStream_t S) {                         \
    return CopyCall{__func__, *C.Runtime, resolve(S), false,                   \
                    [&] { return C.Real(LIST Arguments, S); }}                 \
        .__VA_ARGS__;                                                          \
  }

using Kind = cudaMemcpyKind;
// clang-format off
COPY(cudaMemcpy, (void *To, const void *From, size_t N, Kind K), (To, From, N, K), between({To, N}, {From, N}))
COPY(cudaMemcpyPeer, (void *To, int D, const void *From, int E, size_t N), (To, D, From, E, N), betweenPeers({{To, N}, {From, N}}))
COPY(cudaMemcpy2D, (void *To, size_t P, const void *From, size_t Q, size_t W, size_t H, Kind K), (To, P, From, Q, W, H, K), between(rows(To, P, W, H), rows(From, Q, W, H)))
COPY(cudaMemcpy3D, (const cudaMemcpy3DParms *P), (P), perform(boxes(P)))
COPY(cudaMemcpy3DPeer, (const cudaMemcpy3DPeerParms *P), (P), betweenPeers(boxes(P)))
COPY(cudaMemcpyToSymbol, (const void *V, const void *From, size_t N, size_t At, Kind K), (V, From, N, At, K), toSymbol(V, At, {From, N}))
COPY(cudaMemcpyFromSymbol, (void *To, const void *V, size_t N, size_t At, Kind K), (To, V, N, At, K), fromSymbol({To, N}, V, At))
COPY(cudaMemcpyToArray, (cudaArray_t A, size_t X, size_t Y, const void *From, size_t N, Kind K), (A, X, Y, From, N, K), between({}, {From, N}))
COPY(cudaMemcpyFromArray, (void *To, cudaArray_const_t A, size_t X, size_t Y, size_t N, Kind K), (To, A, X, Y, N, K), between({To, N}, {}))
COPY(cudaMemcpy2DToArray, (cudaArray_t A, size_t X, size_t Y, const void *From, size_t P, size_t W, size_t H, Kind K), (A, X, Y, From, P, W, H, K), between({}, rows(From, P, W, H)))
COPY(cudaMemcpy2DFromArray, (void *To, size_t P, cudaArray_const_t A, size_t X, size_t Y, size_t W, size_t H, Kind K), (To, P, A, X, Y, W, H, K), between(rows(To, P, W, H), {}))
COPY(cudaMemset, (void *To, int Byte, size_t N), (To, Byte, N), fill({To, N}, Byte))
COPY(cudaMemset2D, (void *To, size_t P, int Byte, size_t W, size_t H), (To, P, Byte, W, H), fill(rows(To, P, W, H), Byte))
COPY(cudaMemset3D, (cudaPitchedPtr To, int Byte, cudaExtent E), (To, Byte, E), fill(box(To, {}, E), Byte))
// clang-format on

#undef COPY
#undef LIST

HOOK(cudaMemcpyBatchAsync, void *const *To, const void *const *From,
     const size_t *Sizes, size_t Count, cudaMemcpyAttributes *Attributes,
     size_t *Indices, size_t AttributeCount, cudaStream_t S) {
  std::vector<Transfer> Batch;
  for (size_t I = 0; To && From && Sizes && I < Count; ++I)
    Batch.push_back(
        {{To[I], Sizes[I]}, {From[I], Sizes[I]}, Transfer::Kind::BatchedCopy});
  const auto Real = [&] {
    return C.Real(To, From, Sizes, Count, Attributes, Indices, AttributeCount,
                  S);
  };
  return CopyCall{__func__, *C.Runtime, resolve(S), false, Real}.performAll(
      Batch);
}

inline cudaArray_const_t arrayOf(const cudaMemcpy3DOperand &Side) {
  return Side.type == cudaMemcpyOperandTypeArray ? Side.op.array.array
                                                 : nullptr;
}

inline Span operand(const cudaMemcpy3DOperand &Side, cudaExtent E,
                    Elements Unit) {
  if (Side.type != cudaMemcpyOperandTypePointer)
    return {};
  const auto &P = Side.op.ptr;
  return box({P.ptr,
              multiplyAdd(P.rowLength ? P.rowLength : E.width, Unit.Size, 0),
              E.width, P.layerHeight ? P.layerHeight : E.height},
             {}, Unit.inBytes(E));
}

HOOK(cudaMemcpy3DBatchAsync, size_t Count, cudaMemcpy3DBatchOp *Copies,
     unsigned long long Flags, cudaStream_t S) {
  std::vector<Transfer> Batch;
  for (size_t I = 0; Copies && I < Count; ++I) {
    const cudaMemcpy3DBatchOp &Copy = Copies[I];
    const Elements Unit(arrayOf(Copy.dst), arrayOf(Copy.src));
    Batch.push_back({operand(Copy.dst, Copy.extent, Unit),
                     operand(Copy.src, Copy.extent, Unit),
                     Unit.kindOf(Transfer::Kind::BatchedCopy)});
  }
  const auto Real = [&] { return C.Real(Count, Copies, Flags, S); };
  return CopyCall{__func__, *C.Runtime, resolve(S), false, Real}.performAll(
      Batch);
}

} // namespace cudasan::hook

#endif // CUDASAN_HOST_INTERCEPT_CUDART_COPIES_H
