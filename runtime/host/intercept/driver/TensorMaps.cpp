// The driver's calls that put an address in a tensor map. Kernels read the maps
// themselves, so only cuda-uninit needs these.

#include "runtime/host/intercept/driver/Wrappers.h"
#include "runtime/host/support/Output.h"

using namespace cudasan;
using namespace cudasan::hook;

// See TensorMap::describes.
static void noteTensorMap(void *Address, int Type, int Interleave) {
  sanitizer().Uninit.noteEscape(addressOf(Address));
  static std::atomic_flag Warned;
  if ((Type > CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ || Interleave) &&
      !Warned.test_and_set())
    warn("copies through a tensor map that is interleaved, or has elements of "
         "less than a byte, go unchecked");
}

DRIVER_HOOK(encodeTiledMap, void *Map, int Type, unsigned Rank, void *P,
            const void *Sizes, const void *Strides, const void *Box,
            const void *Steps, int Interleave, int Swizzle, int Promotion,
            int Fill) {
  return then(C.Real(Map, Type, Rank, P, Sizes, Strides, Box, Steps, Interleave,
                     Swizzle, Promotion, Fill),
              [=] { noteTensorMap(P, Type, Interleave); });
}
WRAP(cuTensorMapEncodeTiled, encodeTiledMap)

DRIVER_HOOK(encodeIm2colMap, void *Map, int Type, unsigned Rank, void *P,
            const void *Sizes, const void *Strides, const void *Lower,
            const void *Upper, unsigned Channels, unsigned Pixels,
            const void *Steps, int Interleave, int Swizzle, int Promotion,
            int Fill) {
  return then(C.Real(Map, Type, Rank, P, Sizes, Strides, Lower, Upper, Channels,
                     Pixels, Steps, Interleave, Swizzle, Promotion, Fill),
              [=] { noteTensorMap(P, Type, Interleave); });
}
WRAP(cuTensorMapEncodeIm2col, encodeIm2colMap)

DRIVER_HOOK(replaceMapAddress, void *Map, void *P) {
  sanitizer().Uninit.noteEscape(addressOf(P));
  return C.Real(Map, P);
}
WRAP(cuTensorMapReplaceAddress, replaceMapAddress)
