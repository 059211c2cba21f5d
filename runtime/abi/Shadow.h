// The shadow table, which maps an address to the bounds of its allocation.
//
// It is a radix tree in device memory that only the host writes:
//
//   address bits 47..32   a pointer to a region's page entries
//   address bits 31..21   a page entry: bounds, or a pointer to granule entries
//   address bits 20..9    a granule entry: bounds
//
// An allocation's entry covers its trailing redzone too. No pointer is null:
// unused regions share one array of empty entries.

#ifndef CUDASAN_ABI_SHADOW_H
#define CUDASAN_ABI_SHADOW_H

#include <stdint.h>

namespace cudasan::abi {

constexpr unsigned GranuleShift = 9;
constexpr unsigned PageShift = 21;
constexpr unsigned RegionShift = 32;
constexpr uint64_t GranuleSize = uint64_t(1) << GranuleShift;
constexpr uint64_t PageSize = uint64_t(1) << PageShift;
constexpr uint32_t GranulesPerPage = 1U << (PageShift - GranuleShift);
constexpr uint32_t PagesPerRegion = 1U << (RegionShift - PageShift);
constexpr uint32_t RegionCount = 1U << 16;

// Checks compare signed values against these two words as they are, so every
// state but "live" is encoded as a range that holds no address.
struct alignas(16) ShadowEntry {
  int64_t Begin;
  int64_t End;

  static constexpr ShadowEntry live(int64_t Begin, int64_t End) {
    return {Begin, End};
  }
  static constexpr ShadowEntry freed(int64_t Begin, int64_t End) {
    return {Begin, -End};
  }
  static constexpr ShadowEntry split(int64_t Granules) {
    return {-1, Granules};
  }

  constexpr bool isLive() const { return End > 0; }
  constexpr bool isFreed() const { return End < 0; }
  // Only page entries are ever split; ask this before the other two.
  constexpr bool isSplit() const { return Begin < 0; }

  // A stream can change an entry in its own order by setting one byte: End's
  // last to FreedMark, or the one above Begin's address to the number of a
  // watch. A watch sends each access to the slow path, and zero ends it.
  static constexpr unsigned FreedByte = 15, WatchByte = 6;
  static constexpr uint8_t FreedMark = 0x80;
  static constexpr int64_t LowestWatched = int64_t(1) << 8 * WatchByte;
  constexpr uint8_t watch() const { return uint8_t(Begin >> 8 * WatchByte); }
  constexpr ShadowEntry unwatched() const {
    return {Begin & (LowestWatched - 1), End};
  }

  // Set in Begin if the allocation has regions; see Regions.h.
  static constexpr int64_t DividedMark = LowestWatched << 8;
  constexpr bool isDivided() const { return isLive() && (Begin & DividedMark); }

  constexpr bool holds(int64_t Address, uint64_t Size) const {
    return Begin <= Address && Address <= End &&
           Size <= uint64_t(End - Address);
  }
};
static_assert(sizeof(ShadowEntry) == 16, "read with one 128-bit load");

// The masks are zero until the host binds the module to a table, which sends
// every look-up to one empty entry without a branch.
struct ShadowRoot {
  const ShadowEntry *const *Regions;
  uint32_t RegionMask;
  uint32_t PageMask;
};

// Reader::read(const T *) decides how the table's words are loaded.
template <class Reader>
inline ShadowEntry findEntry(const ShadowRoot &Root, uint64_t Address) {
  const auto High = uint32_t(Address >> RegionShift);
  const auto Low = uint32_t(Address);
  const ShadowEntry *Pages =
      Reader::read(Root.Regions + (High & Root.RegionMask));
  const ShadowEntry Page =
      Reader::read(Pages + ((Low >> PageShift) & Root.PageMask));
  if (!Page.isSplit())
    return Page;
  return Reader::read(reinterpret_cast<const ShadowEntry *>(Page.End) +
                      ((Low >> GranuleShift) % GranulesPerPage));
}

} // namespace cudasan::abi

#endif // CUDASAN_ABI_SHADOW_H
