// The driver's copies and fills.

#include "runtime/cpu/api/Operations.h"
#include "runtime/cpu/api/driver/Export.h"

using namespace cudasan::cpu::api;

template <cudaMemcpyKind Kind>
static cudaError_t copyBytes(void *To, const void *From, size_t Size) {
  return cudaMemcpy(To, From, Size, Kind);
}

template <cudaMemcpyKind Kind>
static cudaError_t copyBytesAsync(void *To, const void *From, size_t Size,
                                  cudaStream_t S) {
  return cudaMemcpyAsync(To, From, Size, Kind, S);
}

EXPORT_PTDS(cuMemcpy, copyBytes<cudaMemcpyDefault>)
EXPORT_PTDS(cuMemcpyHtoD, copyBytes<cudaMemcpyHostToDevice>)
EXPORT_PTDS(cuMemcpyDtoH, copyBytes<cudaMemcpyDeviceToHost>)
EXPORT_PTDS(cuMemcpyDtoD, copyBytes<cudaMemcpyDeviceToDevice>)
EXPORT_PTSZ(cuMemcpyAsync, copyBytesAsync<cudaMemcpyDefault>)
EXPORT_PTSZ(cuMemcpyHtoDAsync, copyBytesAsync<cudaMemcpyHostToDevice>)
EXPORT_PTSZ(cuMemcpyDtoHAsync, copyBytesAsync<cudaMemcpyDeviceToHost>)
EXPORT_PTSZ(cuMemcpyDtoDAsync, copyBytesAsync<cudaMemcpyDeviceToDevice>)

static void *sideOfCopy(CUmemorytype Type, const void *OnHost,
                        CUdeviceptr OnDevice) {
  if (Type == CU_MEMORYTYPE_ARRAY)
    unsupported("CUDA arrays");
  return Type == CU_MEMORYTYPE_HOST ? const_cast<void *>(OnHost)
                                    : reinterpret_cast<void *>(OnDevice);
}

template <class Parameters>
static cudaMemcpy3DParms toBox(const Parameters &P) {
  cudaMemcpy3DParms Box = {};
  Box.dstPtr = {sideOfCopy(P.dstMemoryType, P.dstHost, P.dstDevice), P.dstPitch,
                0, 0};
  Box.srcPtr = {sideOfCopy(P.srcMemoryType, P.srcHost, P.srcDevice), P.srcPitch,
                0, 0};
  Box.dstPos = {P.dstXInBytes, P.dstY, 0};
  Box.srcPos = {P.srcXInBytes, P.srcY, 0};
  Box.extent = {P.WidthInBytes, P.Height, 1};
  Box.kind = cudaMemcpyDefault;
  if constexpr (std::is_same_v<Parameters, CUDA_MEMCPY3D>) {
    Box.dstPtr.ysize = P.dstHeight;
    Box.srcPtr.ysize = P.srcHeight;
    Box.dstPos.z = P.dstZ;
    Box.srcPos.z = P.srcZ;
    Box.extent.depth = P.Depth;
  }
  return Box;
}

template <class Parameters> static cudaError_t copyBox(const Parameters *P) {
  if (!P)
    return cudaErrorInvalidValue;
  const cudaMemcpy3DParms Box = toBox(*P);
  return cudaMemcpy3D(&Box);
}

template <class Parameters>
static cudaError_t copyBoxAsync(const Parameters *P, cudaStream_t S) {
  if (!P)
    return cudaErrorInvalidValue;
  const cudaMemcpy3DParms Box = toBox(*P);
  return cudaMemcpy3DAsync(&Box, S);
}

EXPORT_PTDS(cuMemcpy2D, copyBox<CUDA_MEMCPY2D>)
EXPORT_PTDS(cuMemcpy2DUnaligned, copyBox<CUDA_MEMCPY2D>)
EXPORT_PTDS(cuMemcpy3D, copyBox<CUDA_MEMCPY3D>)
EXPORT_PTSZ(cuMemcpy2DAsync, copyBoxAsync<CUDA_MEMCPY2D>)
EXPORT_PTSZ(cuMemcpy3DAsync, copyBoxAsync<CUDA_MEMCPY3D>)

static cudaError_t fillWith(const cudaMemsetParams &P, Timing When,
                            cudaStream_t S) {
  return call([&] { submitFill(std::make_shared<Fill>(P), When, S); });
}

namespace {
template <class Element> struct Fills {
  static cudaError_t rows(void *To, size_t Pitch, Element Value, size_t Width,
                          size_t Height) {
    return fillWith({To, Pitch, Value, sizeof Value, Width, Height},
                    Timing::Synchronous, nullptr);
  }
  static cudaError_t rowsAsync(void *To, size_t Pitch, Element Value,
                               size_t Width, size_t Height, cudaStream_t S) {
    return fillWith({To, Pitch, Value, sizeof Value, Width, Height},
                    Timing::Asynchronous, S);
  }
  static cudaError_t row(void *To, Element Value, size_t Width) {
    return rows(To, 0, Value, Width, 1);
  }
  static cudaError_t rowAsync(void *To, Element Value, size_t Width,
                              cudaStream_t S) {
    return rowsAsync(To, 0, Value, Width, 1, S);
  }
};
} // namespace

#define EXPORT_FILLS(Bits)                                                     \
  EXPORT_PTDS(cuMemsetD##Bits, Fills<uint##Bits##_t>::row)                     \
  EXPORT_PTDS(cuMemsetD2D##Bits, Fills<uint##Bits##_t>::rows)                  \
  EXPORT_PTSZ(cuMemsetD##Bits##Async, Fills<uint##Bits##_t>::rowAsync)         \
  EXPORT_PTSZ(cuMemsetD2D##Bits##Async, Fills<uint##Bits##_t>::rowsAsync)
EXPORT_FILLS(8)
EXPORT_FILLS(16)
EXPORT_FILLS(32)
#undef EXPORT_FILLS
