// Reads a CUtensorMap, and works out which bytes a copy through it touches.
//
// CUDA calls the map opaque. But a kernel can build or change one, so only its
// bytes say what a copy will do. The host compares this decoder with the
// driver's encoder before any kernel relies on it (calls/TensorMapProbes.h).
//
// Addresses wrap, as they do in the hardware. This file uses no device
// operation, so that the host can run it too.
//
// No loop here returns a struct early. LLVM carries such a result through the
// loop as an undefined value, and ptxas 13.0 has then dropped its definition.

#ifndef CUDASAN_COMMON_TENSORMAP_H
#define CUDASAN_COMMON_TENSORMAP_H

#include "runtime/abi/TensorMaps.h"

namespace cudasan {

// Volatile keeps the map and the copy in memory, which saves the device's
// registers.
class TensorMap {
public:
  using Copy = const volatile abi::TensorCopy;
  struct Bytes {
    uint64_t Begin, Size;
  };

  explicit TensorMap(const volatile uint32_t *Words) : Words(Words) {}

  uint64_t address() const { return Words[0] | uint64_t(Words[1]) << 32; }
  abi::TensorMode mode() const {
    return field(2, 0, 1) ? abi::TensorMode::Im2col : abi::TensorMode::Tiled;
  }
  unsigned rank() const { return field(2, 4, 3) + 1; }
  // Zero for the packed types of less than a byte.
  uint32_t elementSize() const {
    constexpr uint64_t SizeByType = 0x28442884421;
    return SizeByType >> 4 * field(2, 7, 4) & 15;
  }
  bool isInterleaved() const { return field(2, 11, 2); }

  // Dimension 0 is the innermost.
  uint64_t size(unsigned D) const { return uint64_t(Words[8 + D]) + 1; }
  uint64_t stride(unsigned D) const {
    return D ? (Words[2 + D] | uint64_t(field(7, 4 * (D - 1), 4)) << 32) << 4
             : elementSize();
  }
  // A copy takes one element in this many.
  uint32_t step(unsigned D) const { return field(13, 3 * D, 3) + 1; }
  // An im2col map has only the first, which counts channels.
  uint32_t box(unsigned D) const {
    return (D ? field(14, 8 * (D - 1), 8) : field(13, 24, 8)) + 1;
  }

  // Only an im2col map has these. The corners say how far the filter's base may
  // go from the first and the last pixel of a spatial dimension.
  uint32_t pixels() const { return field(15, 0, 10) + 1; }
  int32_t lowerCorner(unsigned D) const { return corner(0, D); }
  int32_t upperCorner(unsigned D) const { return corner(16, D); }

  // The rest holds only if this is true.
  bool describes(Copy &C) const {
    return mode() == C.Mode && rank() == C.Rank && elementSize() &&
           !isInterleaved() && tileBytes() <= MostTileBytes;
  }

  // The tile in shared memory has the whole box, clipped or not.
  uint64_t tileBytes() const { return rowCount() * count(0) * elementSize(); }

  // From the first declared element to the last. It saturates.
  uint64_t declaredSize() const {
    uint64_t Size = elementSize();
    bool Overflows = false;
    for (unsigned D = 0; D < rank(); ++D) {
      uint64_t More = 0;
      Overflows |= __builtin_mul_overflow(size(D) - 1, stride(D), &More);
      Overflows |= __builtin_add_overflow(Size, More, &Size);
    }
    return Overflows ? UINT64_MAX : Size;
  }

  // Holds all of a tiled copy's rows, and is empty if there are none.
  Bytes boxSpan(Copy &C) const {
    Bytes Span = {address(), elementSize()};
    bool IsEmpty = false;
    for (unsigned D = 0; D < rank(); ++D) {
      const Bytes Inside = clip(C.Coordinates[D], box(D), D);
      IsEmpty |= !Inside.Size;
      Span.Begin += Inside.Begin * stride(D);
      Span.Size += (Inside.Size - 1) * stride(D);
    }
    return {Span.Begin, IsEmpty ? 0 : Span.Size};
  }

  // Whether some dimension has its second slice more than Distance bytes after
  // its first.
  bool hasStrideOver(uint64_t Distance) const {
    for (unsigned D = 1; D < rank(); ++D)
      if (size(D) > 1 && stride(D) > Distance)
        return true;
    return false;
  }

  // Gives Visit the Bytes of each run along dimension 0, as far as it lies in
  // the declared extent. The hardware leaves the rest out.
  template <class Visitor> void forEachRow(Copy &C, Visitor Visit) const {
    volatile int64_t At[abi::MaxTensorRank] = {};
    for (unsigned D = 0; D < rank(); ++D)
      At[D] = C.Coordinates[D];
    for (auto Left = uint32_t(rowCount()); Left; --Left) {
      if (const Bytes Row = rowAt(C, At); Row.Size)
        Visit(Row);
      advance(C, At);
    }
  }

private:
  // More than any GPU's shared memory. It keeps a walk of garbage short.
  static constexpr uint64_t MostTileBytes = 1 << 20;

  uint32_t field(unsigned Word, unsigned Low, unsigned Bits) const {
    return Words[Word] >> Low & ((1U << Bits) - 1);
  }

  // The spatial dimensions share 16 bits.
  int32_t corner(unsigned Low, unsigned D) const {
    const unsigned Bits = rank() == 3 ? 16 : rank() == 4 ? 8 : 5;
    return int32_t(field(14, Low + Bits * (D - 1), Bits) << (32 - Bits)) >>
           (32 - Bits);
  }

  bool isTiled() const { return mode() == abi::TensorMode::Tiled; }
  bool isSpatial(unsigned D) const { return !isTiled() && D + 1 < rank(); }
  uint32_t count(unsigned D) const {
    return step(D) == 1 ? box(D) : (box(D) + step(D) - 1) / step(D);
  }

  uint64_t rowCount() const {
    if (!isTiled())
      return pixels();
    uint64_t Rows = 1;
    for (unsigned D = 1; D < rank(); ++D)
      Rows *= count(D);
    return Rows;
  }

  // The declared ones of Count coordinates from First.
  Bytes clip(int64_t First, uint32_t Count, unsigned D) const {
    const auto Size = int64_t(size(D));
    const int64_t Begin = First < 0 ? 0 : First;
    const int64_t End = First + Count < Size ? First + Count : Size;
    return {uint64_t(Begin), Begin < End ? uint64_t(End - Begin) : 0};
  }

  Bytes rowAt(Copy &C, const volatile int64_t *At) const {
    const Bytes Inside = clip(At[0], count(0), 0);
    Bytes Row = {address() + Inside.Begin * elementSize(),
                 Inside.Size * elementSize()};
    for (unsigned D = 1; D < rank(); ++D) {
      const uint64_t Index = At[D] + (isSpatial(D) ? C.Offsets[D - 1] : 0);
      if (Index >= size(D))
        Row.Size = 0;
      Row.Begin += Index * stride(D);
    }
    return Row;
  }

  // A tiled copy goes through its box. An im2col copy goes from corner to
  // corner of each image, and then on to the next image.
  void advance(Copy &C, volatile int64_t *At) const {
    for (unsigned D = 1; D < rank(); ++D) {
      At[D] = At[D] + step(D);
      if (D + 1 == rank() ||
          At[D] < (isTiled() ? int64_t(C.Coordinates[D]) + box(D)
                             : int64_t(size(D)) + upperCorner(D)))
        return;
      At[D] = isTiled() ? C.Coordinates[D] : lowerCorner(D);
    }
  }

  const volatile uint32_t *Words;
};

} // namespace cudasan

#endif // CUDASAN_COMMON_TENSORMAP_H
