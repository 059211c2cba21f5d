// Checks the global side of a copy through a tensor map.
//
// Nearly every map declares no more than its object holds. The slow path finds
// that out at a thread's first copy, and the fast path then only has to see
// that the map is still the same. Through any other map, each copy is checked
// by the slow path.

#ifndef CUDASAN_DEVICE_TENSORS_H
#define CUDASAN_DEVICE_TENSORS_H

#include "runtime/common/TensorMap.h"
#include "runtime/device/Report.h"

namespace cudasan::device {

struct TensorRequest : Request {
  abi::TensorCopy Copy;
  uint32_t Words[abi::TensorMapWords];
};

// Any change to a single word changes the result.
template <class Word>
CUDASAN_INLINE inline uint64_t fingerprint(const Word *Words) {
  uint64_t Sum = 0;
#pragma unroll
  for (uint32_t I = 0, Weight = 0x9E3779B1; I < abi::TensorMapWords;
       ++I, Weight *= 0x85EBCA6B)
    Sum += uint64_t(Words[I]) * Weight;
  return Sum;
}

// The map is read only once the slow path has seen that it can be.
CUDASAN_INLINE inline bool isApproved(uint64_t Map,
                                      const abi::ApprovedMap &Approved) {
  return Map && Approved.Address == Map &&
         Approved.Fingerprint ==
             fingerprint(static_cast<const uint32_t *>(__builtin_assume_aligned(
                 reinterpret_cast<const void *>(Map), 16)));
}

CUDASAN_INLINE inline void recordTensorCopy(volatile Request &Plain) {
  auto &Q = static_cast<volatile TensorRequest &>(Plain);
  record(Q);
  MappedRecord &R = mailbox().Record;
#pragma nounroll
  for (unsigned I = 0; I < abi::TensorMapWords; ++I)
    R.MapWords[I] = Q.Words[I];
#pragma nounroll
  for (unsigned D = 0; D < Q.Copy.Rank; ++D)
    R.Coordinates[D] = Q.Copy.Coordinates[D];
  R.IsTensorCopy = true;
}

// Checks has the bounds check's own steps, as DeviceChecks in Runtime.cpp does.
// Each function here finds the context in Q.
template <class Checks> class TensorCheck {
public:
  // Returns the size of the tile.
  CUDASAN_INLINE static uint32_t run(volatile TensorRequest &Q,
                                     uint64_t Address,
                                     abi::ApprovedMap &Approved,
                                     const abi::AccessSite *Sites) {
    if (!(state().TensorModes & uint32_t(Q.Copy.Mode)))
      return abi::LeastTileBytes;
    Q.Site = Sites;
    readMap(Q, Address);
    const TensorMap Map(Q.Words);
    if (!Map.describes(Q.Copy))
      return abi::LeastTileBytes;
    const auto TileBytes = uint32_t(Map.tileBytes());
    if (isPlainlyLegal(Q, {Map.address(), Map.declaredSize()})) {
      Approved = {Address, fingerprint(Q.Words), TileBytes};
    } else if (Sites && (Map.mode() != abi::TensorMode::Tiled ||
                         !isPlainlyLegal(Q, Map.boxSpan(Q.Copy)))) {
      Q.Site = Sites + 1;
      checkRows(Q);
    }
    return TileBytes;
  }

private:
  CUDASAN_INLINE static void describeFrom(volatile TensorRequest &Q,
                                          uint64_t Root,
                                          TensorMap::Bytes What) {
    const abi::ShadowEntry Own = Checks::boundsOf(Root, Q.Context);
    describe(Q, What.Begin, What.Size, Q.Site, Root & abi::OriginAddressMask,
             Own.Begin, Own.End, Q.Context);
  }

  CUDASAN_COLD static void readMap(volatile TensorRequest &Q,
                                   uint64_t Address) {
    if (!isParameter(Address) && !isOnChipOrLocal(Address)) {
      describeFrom(Q, Address, {Address, sizeof Q.Words});
      while (!Checks::isLegal(Q) && !report(Q)) {
      }
    }
    // Another block may have written the map, so the loads skip the cache. They
    // are slow, and so all start before any is awaited.
    using Quad = uint32_t __attribute__((vector_size(16)));
    const auto *From = reinterpret_cast<const volatile Quad *>(Address);
    const Quad Quads[] = {From[0], From[1], From[2], From[3]};
#pragma unroll
    for (unsigned I = 0; I < abi::TensorMapWords; ++I)
      Q.Words[I] = Quads[I / 4][I % 4];
  }

  // Whether the fast path would pass these bytes, for a pointer that started at
  // the tensor's address.
  CUDASAN_INLINE static bool isPlainlyLegal(volatile TensorRequest &Q,
                                            TensorMap::Bytes Span) {
    return !Span.Size ||
           Checks::boundsOf(TensorMap(Q.Words).address(), Q.Context)
               .holds(Span.Begin, Span.Size);
  }

  // A stride may be the distance between two objects. So where one step leaves
  // the tensor's object, a row may be in any other.
  CUDASAN_COLD static uint64_t rootOfRow(volatile TensorRequest &Q,
                                         uint64_t Row) {
    const TensorMap Map(Q.Words);
    const abi::ShadowEntry Own = Checks::findEntry(Map.address());
    const bool IsScattered = Own.isLive() &&
                             Map.hasStrideOver(Own.End - Map.address()) &&
                             Checks::findEntry(Row).holds(Row, 1);
    return IsScattered ? Row : Map.address();
  }

  CUDASAN_COLD static void checkRow(volatile TensorRequest &Q,
                                    TensorMap::Bytes Row) {
    if (isPlainlyLegal(Q, Row))
      return;
    describeFrom(Q, rootOfRow(Q, Row.Begin), Row);
    while (!Checks::isLegal(Q) && !report<recordTensorCopy>(Q)) {
    }
  }

  CUDASAN_COLD static void checkRows(volatile TensorRequest &Q) {
    TensorMap(Q.Words).forEachRow(
        Q.Copy, [&Q](TensorMap::Bytes Row) { checkRow(Q, Row); });
  }
};

} // namespace cudasan::device

#endif // CUDASAN_DEVICE_TENSORS_H
