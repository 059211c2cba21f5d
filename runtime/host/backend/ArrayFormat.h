// The size of a texel.

#ifndef CUDASAN_HOST_BACKEND_ARRAYFORMAT_H
#define CUDASAN_HOST_BACKEND_ARRAYFORMAT_H

#include <cuda.h>
#include <optional>

namespace cudasan {

// Empty if the format is not made of plain channels.
inline std::optional<size_t> texelSize(CUarray_format Format,
                                       unsigned Channels) {
  switch (Format) {
  case CU_AD_FORMAT_UNSIGNED_INT8:
  case CU_AD_FORMAT_SIGNED_INT8:
    return Channels;
  case CU_AD_FORMAT_UNSIGNED_INT16:
  case CU_AD_FORMAT_SIGNED_INT16:
  case CU_AD_FORMAT_HALF:
    return Channels * 2;
  case CU_AD_FORMAT_UNSIGNED_INT32:
  case CU_AD_FORMAT_SIGNED_INT32:
  case CU_AD_FORMAT_FLOAT:
    return Channels * 4;
  default:
    return std::nullopt;
  }
}

} // namespace cudasan

#endif // CUDASAN_HOST_BACKEND_ARRAYFORMAT_H
