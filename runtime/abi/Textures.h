// How a kernel learns that a texture or surface object is dead: that it has
// been destroyed, or that its memory has been freed.

#ifndef CUDASAN_ABI_TEXTURES_H
#define CUDASAN_ABI_TEXTURES_H

#include <stdint.h>

namespace cudasan::abi {

// A texture and a surface may have the same handle, so a key has the handle
// above one of these. No key is zero.
enum class TextureKind : uint8_t { Texture = 1, Surface = 2 };
constexpr unsigned TextureKindBits = 2;

constexpr uint64_t textureKey(uint64_t Handle, TextureKind Kind) {
  return Handle << TextureKindBits | uint64_t(Kind);
}

// Only the host writes it. A key that loses its slot to another is forgotten.
struct DeadTextures {
  static constexpr uint32_t SlotBits = 12;

  static constexpr uint32_t slotOf(uint64_t Key) {
    return uint32_t(Key) * 0x9E3779B1U >> (32 - SlotBits);
  }

  uint64_t Keys[1U << SlotBits];
};

// uint32_t (uint64_t Key): the fast path. Any key may be asked about.
constexpr char MayBeDeadTextureName[] = "__cudasan_may_be_dead_texture";
// void (uint64_t Key, const AccessSite *, uint64_t Context): reports the access
// if the object is dead.
constexpr char CheckTextureName[] = "__cudasan_check_texture";
// uint32_t (the same): then returns 0, and the caller skips the access.
constexpr char CheckTextureAndRecoverName[] =
    "__cudasan_check_texture_and_recover";

} // namespace cudasan::abi

#endif // CUDASAN_ABI_TEXTURES_H
