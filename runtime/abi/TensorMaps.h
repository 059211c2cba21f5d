// What the pass tells the device runtime about a copy through a tensor map.

#ifndef CUDASAN_ABI_TENSORMAPS_H
#define CUDASAN_ABI_TENSORMAPS_H

#include <stdint.h>

namespace cudasan::abi {

// Each is a bit, so that they can form a set.
enum class TensorMode : uint8_t { Tiled = 1, Im2col = 2 };

constexpr unsigned MaxTensorRank = 5;
// The words at the start of a CUtensorMap that describe the tensor.
constexpr unsigned TensorMapWords = 16;
// No copy has a smaller tile in shared memory.
constexpr uint32_t LeastTileBytes = 16;

// The operands of one instruction.
struct TensorCopy {
  int32_t Coordinates[MaxTensorRank];
  // Of im2col's filter, for each dimension but the first and the last.
  uint16_t Offsets[MaxTensorRank - 2];
  uint8_t Rank;
  TensorMode Mode;
};

// A map through which any copy is legal, since all that it declares lies in one
// live object. It is a local of the function that makes the copies, which
// clears it when it starts.
struct ApprovedMap {
  uint64_t Address;
  // Of the map's words, which a kernel may change.
  uint64_t Fingerprint;
  uint32_t TileBytes;
};

// uint32_t (uint32_t IsActive, uint32_t IsFixed, uint64_t Map, uint32_t Mode,
//           uint32_t Rank, int32_t Coordinate... 5 times, uint64_t Offsets,
//           ApprovedMap *, const AccessSite *, uint64_t Context): checks a
// copy's side in global memory, and returns the size of its tile. IsFixed says
// that all calls with this ApprovedMap have one map, which cannot change.
// Offsets has 16 bits for each. The first site is the read of the map, and the
// second the copy. With no sites, a fixed map is looked at and no copy checked.
constexpr char CheckTensorName[] = "__cudasan_check_tensor";

} // namespace cudasan::abi

#endif // CUDASAN_ABI_TENSORMAPS_H
