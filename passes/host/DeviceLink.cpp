#include "passes/host/DeviceLink.h"

#include "runtime/common/DeviceLink.h"

#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

// Clang lists here the kernels and variables that a device link registers.
static bool isOffloadEntry(const GlobalVariable &GV) {
  return GV.getSection() == "llvm_offload_entries";
}

void cudasan::requireDeviceLink(Module &Host) {
  if (none_of(Host.globals(), isOffloadEntry))
    return;
  GlobalVariable *Symbol = Host.getOrInsertGlobal(
      DeviceLinkSymbol, Type::getInt8Ty(Host.getContext()));
  // A shared library may leave a symbol undefined, unless it is hidden.
  Symbol->setVisibility(GlobalValue::HiddenVisibility);
  appendToUsed(Host, new GlobalVariable(Host, Symbol->getType(), true,
                                        GlobalValue::InternalLinkage, Symbol,
                                        "__cudasan_device_link"));
}
