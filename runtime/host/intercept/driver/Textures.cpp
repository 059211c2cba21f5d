// The driver's calls that make and destroy texture and surface objects, and
// their arrays.

#include "runtime/host/backend/ArrayFormat.h"
#include "runtime/host/intercept/driver/Wrappers.h"

using namespace cudasan;
using namespace cudasan::hook;
using abi::TextureKind;

// An array has no address, and so no bytes to check.
static Operand describeResource(const CUDA_RESOURCE_DESC &Resource) {
  Operand Texels = {"the resource"};
  if (Resource.resType == CU_RESOURCE_TYPE_LINEAR) {
    const auto &Linear = Resource.res.linear;
    Texels.Address = Linear.devPtr;
    Texels.ElementSize =
        texelSize(Linear.format, Linear.numChannels).value_or(1);
    Texels.Rows =
        Linear.sizeInBytes / std::max<uint64_t>(Texels.ElementSize, 1);
    Texels.Reasons[0] = {"sizeInBytes", int64_t(Linear.sizeInBytes)};
  } else if (Resource.resType == CU_RESOURCE_TYPE_PITCH2D) {
    const auto &Image = Resource.res.pitch2D;
    Texels.Address = Image.devPtr;
    Texels.ElementSize = texelSize(Image.format, Image.numChannels).value_or(1);
    Texels.Rows = Image.height ? Image.width : 0;
    Texels.Columns = Image.height;
    Texels.ColumnStride =
        Image.pitchInBytes / std::max<uint64_t>(Texels.ElementSize, 1);
    Texels.Reasons = {{{"width", int64_t(Image.width)},
                       {"height", int64_t(Image.height)},
                       {"pitchInBytes", int64_t(Image.pitchInBytes)}}};
  } else if (Resource.resType == CU_RESOURCE_TYPE_ARRAY) {
    Texels.Address = addressOf(Resource.res.array.hArray);
  } else {
    Texels.Address = addressOf(Resource.res.mipmap.hMipmappedArray);
  }
  return Texels;
}

static cudaError_t createObject(TextureKind Kind, const uint64_t *Handle,
                                const CUDA_RESOURCE_DESC *Resource,
                                RealCall Real) {
  if (!Resource)
    return Real();
  const Operand Texels = describeResource(*Resource);
  if (Texels.Rows && !sanitizer().Copies.checkRange(
                         Texels.Address, {Texels.Type, Texels.bytes()},
                         callName(), nullptr, &Texels))
    return cudaErrorInvalidValue;
  return then(Real(), [&] {
    sanitizer().Textures.create(abi::textureKey(*Handle, Kind), Texels.Address,
                                callName());
  });
}

DRIVER_HOOK(createTexture, uint64_t *Handle, const CUDA_RESOURCE_DESC *Resource,
            const void *Sampling, const void *View) {
  return createObject(TextureKind::Texture, Handle, Resource,
                      [&] { return C.Real(Handle, Resource, Sampling, View); });
}
WRAP(cuTexObjectCreate, createTexture)

DRIVER_HOOK(createSurface, uint64_t *Handle,
            const CUDA_RESOURCE_DESC *Resource) {
  return createObject(TextureKind::Surface, Handle, Resource,
                      [&] { return C.Real(Handle, Resource); });
}
WRAP(cuSurfObjectCreate, createSurface)

DRIVER_HOOK(destroyTexture, uint64_t Handle) {
  sanitizer().Textures.destroy(abi::textureKey(Handle, TextureKind::Texture),
                               callName());
  return C.Real(Handle);
}
WRAP(cuTexObjectDestroy, destroyTexture)

DRIVER_HOOK(destroySurface, uint64_t Handle) {
  sanitizer().Textures.destroy(abi::textureKey(Handle, TextureKind::Surface),
                               callName());
  return C.Real(Handle);
}
WRAP(cuSurfObjectDestroy, destroySurface)

DRIVER_HOOK(destroyArray, void *Array) {
  sanitizer().Textures.destroyArray(addressOf(Array), callName());
  return C.Real(Array);
}
WRAP(cuArrayDestroy, destroyArray)
WRAP(cuMipmappedArrayDestroy, destroyArray)
