// An access that the hardware makes on a thread's behalf. Its instruction has
// no address for it, only a tensor map or a handle.

#ifndef CUDASAN_PASSES_ACCESS_DELEGATEDACCESS_H
#define CUDASAN_PASSES_ACCESS_DELEGATEDACCESS_H

#include "runtime/abi/Descriptors.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/IR/Value.h"

namespace cudasan {

struct DelegatedAccess {
  enum AccessKind : uint8_t { TiledCopy, Im2colCopy, Texture, Surface };

  AccessKind Kind;
  abi::AccessType Type;
  // An i64: the map's generic address, or the object's handle.
  llvm::Value *Through;
  // The access happens only where this is true.
  llvm::Value *IsActive;
  // Whether the instruction has an Access in the role of this copy's tile. The
  // tiles of one call come in the order of their copies.
  bool HasTile = false;
  // Only a copy has these two, as integers.
  llvm::SmallVector<llvm::Value *, 5> Coordinates = {};
  llvm::SmallVector<llvm::Value *, 3> Offsets = {};

  bool isTensorCopy() const { return Kind == TiledCopy || Kind == Im2colCopy; }
};

} // namespace cudasan

#endif // CUDASAN_PASSES_ACCESS_DELEGATEDACCESS_H
