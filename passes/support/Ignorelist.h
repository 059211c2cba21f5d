// Which checks the user has turned off in which functions, by
// -fsanitize-ignorelist= or CUDASAN_NO_SANITIZE.
//
// Such code must still mark what it writes and follow its barriers. So only its
// bounds checks are left out, and the host drops its other reports.

#ifndef CUDASAN_PASSES_SUPPORT_IGNORELIST_H
#define CUDASAN_PASSES_SUPPORT_IGNORELIST_H

#include "passes/support/Config.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"

namespace cudasan {

// Before the optimizer, once linkage names have been recorded.
void applyIgnorelists(llvm::Module &M, const Config &Cfg);

// Reads what applyIgnorelists has recorded in the module.
class IgnoredChecks {
public:
  IgnoredChecks(const llvm::Module &M, const Config &Cfg);

  // A set of abi::CheckBit, for the function of that one frame.
  uint8_t at(const llvm::DILocation &Where) const;

  // A library's function counts as part of its caller.
  bool ignoresBounds(const llvm::DILocation *Where) const;

private:
  const Config &Cfg;
  // By linkage name, which outlasts inlining and cloning.
  llvm::StringMap<uint8_t> ByFunction;
};

// Call this once the checks are in.
void eraseIgnoredChecks(llvm::Module &M);

} // namespace cudasan

#endif // CUDASAN_PASSES_SUPPORT_IGNORELIST_H
