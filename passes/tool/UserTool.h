// Builds a custom tool (see <cudasan/tool.h>) into a module. The tool is
// compiled on its own, so it shares no names or macros with the program, and
// has no checks.

#ifndef CUDASAN_PASSES_TOOL_USERTOOL_H
#define CUDASAN_PASSES_TOOL_USERTOOL_H

#include "passes/support/Config.h"

#include "llvm/IR/Module.h"

namespace cudasan::tool {

// Compiles the tool for M's side, host or device. Returns null if there is no
// tool, or after an error.
std::unique_ptr<llvm::Module> compile(llvm::Module &M, const Config &Cfg);

// Adds calls of the device callbacks that Tool defines. Call this after
// exposeHiddenAccesses, and before the checks add accesses of their own.
void addEvents(llvm::Module &M, const llvm::Module &Tool, const Config &Cfg);

void link(llvm::Module &M, std::unique_ptr<llvm::Module> Tool,
          const Config &Cfg);

// How the names start in <cudasan/tool.h>, and in <cudasan/tool/entries.h>.
constexpr char CallbackPrefix[] = "cudasan_on_";
constexpr char EntryPrefix[] = "__cudasan_tool_";

} // namespace cudasan::tool

#endif // CUDASAN_PASSES_TOOL_USERTOOL_H
