// Builds a custom tool (see <cudasan/tool.h>) into a module. The tool is
// compiled on its own, so it shares no names or macros with the program, and
// has no checks.

#ifndef CUDASAN_PASSES_TOOL_USERTOOL_H
#define CUDASAN_PASSES_TOOL_USERTOOL_H

#include "passes/support/Config.h"
#include "llvm/IR/Module.h"

namespace cudasan::tool {

// For M's side. Null if there is no tool, or after an error.
std::unique_ptr<llvm::Module> compile(llvm::Module &M, const Config &Cfg);

// Calls the device callbacks that Tool defines. It needs the hidden accesses to
// be exposed, and the checks' own to be absent.
void addEvents(llvm::Module &M, const llvm::Module &Tool, const Config &Cfg);

void link(llvm::Module &M, std::unique_ptr<llvm::Module> Tool,
          const Config &Cfg);

// The names of <cudasan/tool.h>, and of <cudasan/tool/entries.h>.
constexpr char CallbackPrefix[] = "cudasan_on_";
constexpr char EntryPrefix[] = "__cudasan_tool_";

} // namespace cudasan::tool

#endif // CUDASAN_PASSES_TOOL_USERTOOL_H
