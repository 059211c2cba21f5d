// Keeps a source line on each access, although the optimizer takes the line
// from one that it hoists or merges.

#ifndef CUDASAN_PASSES_SUPPORT_SOURCELINES_H
#define CUDASAN_PASSES_SUPPORT_SOURCELINES_H

#include "passes/support/Config.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ValueMap.h"

namespace cudasan {

class LineKeeper {
public:
  // Remembers the accesses' lines, and gives back those lost since last time.
  void refresh(llvm::Function &F);
  void refresh(llvm::BasicBlock &Block);

private:
  struct ByIdentity : llvm::ValueMapConfig<const llvm::Value *> {
    enum : uint8_t { FollowRAUW = false };
  };
  llvm::ValueMap<const llvm::Value *, llvm::DebugLoc, ByIdentity> Lines;
};

// Line tables hold only bare names, and inlining is about to lose the rest.
void recordLinkageName(llvm::Function &F);

// ptxas ends a file's name at the first double quote, escaped or not, so those
// become single quotes. Only debuggers read the names from here on.
void makeFileNamesAssemblable(llvm::Module &M);

// All other device code is compiled with lines.
inline bool isFromLibdevice(const llvm::Function &F) {
  return !F.getSubprogram();
}

bool isUserCode(const llvm::DIFile &File, const Config &Cfg);

// The functions that M defines outside the toolkit's and the system's headers.
llvm::SmallVector<llvm::Function *> userFunctions(llvm::Module &M,
                                                  const Config &Cfg);

bool hasLine(const llvm::Instruction &I);

// I's own location, or else that of the nearest code that computes with it.
// Null only in a function with no line information.
const llvm::DILocation *bestLocation(const llvm::Instruction &I);

} // namespace cudasan

#endif // CUDASAN_PASSES_SUPPORT_SOURCELINES_H
