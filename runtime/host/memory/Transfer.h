// The memory that a copy or a fill touches.

#ifndef CUDASAN_HOST_MEMORY_TRANSFER_H
#define CUDASAN_HOST_MEMORY_TRANSFER_H

#include "runtime/abi/Contents.h"
#include "runtime/common/Backend.h"

#include <cuda_runtime_api.h>

namespace cudasan {

// One side of a copy or a fill. Size runs from the first byte that the call
// touches to the last.
struct Span {
  const void *Begin = nullptr;
  uint64_t Size = 0;
  uint64_t Width = Size, Rows = 1, Layers = 1;
  uint64_t RowPitch = 0, LayerPitch = 0;

  static Span of(const GraphNode::Side &Side, cudaExtent Size) {
    if (!Side.Address || !Size.width || !Size.height || !Size.depth)
      return {};
    return {reinterpret_cast<const void *>(Side.Address),
            (Size.depth - 1) * Side.LayerPitch +
                (Size.height - 1) * Side.RowPitch + Size.width,
            Size.width,
            Size.height,
            Size.depth,
            Side.RowPitch,
            Side.LayerPitch};
  }

  uint64_t address() const { return reinterpret_cast<uint64_t>(Begin); }
  // Row counts through all layers.
  uint64_t addressOfRow(uint64_t Row) const {
    return address() + Row / Rows * LayerPitch + Row % Rows * RowPitch;
  }
  abi::MarkTask::Side side() const { return {address(), RowPitch, LayerPitch}; }
};

struct Transfer {
  enum class Kind : uint8_t {
    // A side is empty if it is a variable or a CUDA array.
    Copy,
    // Like Copy, but even pageable memory may be read after the call.
    BatchedCopy,
    // The width is in the elements of an array whose format we do not know.
    CopyOfElements,
    Fill,
  };

  Span To, From;
  Kind What = Kind::Copy;
  // A fill's value, repeated to make a word.
  uint32_t Value = 0;
  // Where the empty side lies, if it is in a variable and cuda-stream is on.
  const void *Variable = nullptr;

  static Transfer of(const GraphNode &Copy) {
    return {Span::of(Copy.To, Copy.Size), Span::of(Copy.From, Copy.Size)};
  }
};

} // namespace cudasan

#endif // CUDASAN_HOST_MEMORY_TRANSFER_H
