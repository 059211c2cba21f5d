// Builds the module's array of descriptors (see runtime/abi/Descriptors.h).

#ifndef CUDASAN_PASSES_CALLS_DESCRIPTORTABLE_H
#define CUDASAN_PASSES_CALLS_DESCRIPTORTABLE_H

#include "passes/access/StaticObject.h"
#include "passes/support/Config.h"
#include "passes/support/Ignorelist.h"
#include "runtime/abi/Contents.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Support/MemoryBuffer.h"

namespace cudasan {

struct Site {
  const llvm::DILocation *Where;
  // The distance from the first access of the site's run.
  int32_t Offset;
  // Zero if known only at run time.
  uint32_t Size;
  llvm::Align Alignment;
  abi::AccessType Type;
  bool IsAlignmentExact = false;
  bool IsAtomic = false;
};

// See abi::ValueSite.
struct ValueSite {
  const llvm::DILocation *Where;
  abi::ValueKind Kind = abi::ValueKind::Load;
  std::optional<StaticObject> Variable = std::nullopt;
  int32_t Offset = 0;
  uint16_t Size = 1;
  uint8_t Unit = 1;
  uint8_t FirstFlag = 0;
  abi::StoreWidth OnChipStoreWidth = abi::StoreWidth::Ignored;
};

// See abi::ValueSite::FunctionSlot. A kernel shares it with its copies.
uint16_t functionSlotOf(const llvm::Function &F);

// Each function returns a generic pointer that is valid after finish().
class DescriptorTable {
public:
  DescriptorTable(llvm::Module &M, const Config &Cfg,
                  const IgnoredChecks &Ignored);

  llvm::Constant *location(const llvm::DILocation *Where,
                           const llvm::Function &F);
  llvm::Constant *sites(llvm::ArrayRef<Site> Run, const llvm::Function &F);
  llvm::Constant *valueSites(llvm::ArrayRef<ValueSite> Run,
                             const llvm::Function &F);
  llvm::Constant *object(const StaticObject &Object, bool HasAddress);

  void finish();

private:
  using Position = uint32_t;
  struct SourceFile {
    std::string Path;
    bool IsUserCode;
    std::unique_ptr<llvm::MemoryBuffer> Buffer;
    llvm::SmallVector<llvm::StringRef, 0> Lines;
  };

  template <class T> Position append(const T &Descriptor);
  template <class T> abi::Ref<T> refer(Position Target, size_t FieldOffset);
  Position addText(llvm::StringRef Text);
  Position addLocation(const llvm::DILocation *Where, const llvm::Function &F);
  Position addObject(const StaticObject &Object, bool HasAddress);
  const SourceFile &sourceFile(const llvm::DIFile *File);
  llvm::Constant *pointerTo(Position P) const;

  llvm::Module &M;
  const Config &Cfg;
  const IgnoredChecks &Ignored;
  llvm::GlobalVariable *Array;
  std::vector<char> Bytes;
  llvm::StringMap<Position> Texts;
  llvm::DenseMap<const void *, Position> Locations;
  llvm::DenseMap<std::pair<Position, unsigned>, Position> Objects;
  llvm::DenseMap<const llvm::DIFile *, std::unique_ptr<SourceFile>> Files;
};

} // namespace cudasan

#endif // CUDASAN_PASSES_CALLS_DESCRIPTORTABLE_H
