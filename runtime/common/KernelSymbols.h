// What a backend finds out about a kernel: its name and parameters, and the
// variables by which its module describes it to the host.

#ifndef CUDASAN_COMMON_KERNELSYMBOLS_H
#define CUDASAN_COMMON_KERNELSYMBOLS_H

#include "runtime/abi/Device.h"
#include "runtime/abi/Direct.h"
#include "runtime/abi/Types.h"

#include <string>
#include <vector>

namespace cudasan {

// All zeros if the module has no such variable.
struct ModuleVariable {
  uint64_t Address = 0, Size = 0;
};

struct KernelSymbols {
  std::string Symbol;
  std::vector<size_t> ParameterSizes;
  // The address of the module's abi::ModuleState; 0 if the kernel is not
  // sanitized.
  uint64_t StateAddress = 0;
  bool HasUnboundedStack = false;
  bool MayRecurse = false;
  bool UsesHeap = false;
  bool ChecksThreads = false;
  bool UsesDumps = false;
  bool UsesTensorMaps = false;
  bool UsesTextures = false;
  // The kernel may wait for a flag that later work sets. Any kernel without
  // checks is assumed to.
  bool MayPoll = false;
  // The bytes of stack that the kernel is known to need.
  size_t FrameSize = 0;
  // The kernel's abi::KernelStores, the type table of its parameters, and the
  // plan of its direct copy.
  ModuleVariable StoresVariable = {}, TypesVariable = {}, PlanVariable = {};
  // See abi::RemainingChecksPrefix and abi::StreamTraitsPrefix.
  ModuleVariable ChecksVariable = {}, StreamTraitsVariable = {};
  // A device link has put the kernel in a module with checks, but it has none.
  bool IsFromOtherCompiler = false;
  // Where each parameter lies in a packed buffer of arguments. May be empty.
  std::vector<size_t> ParameterOffsets = {};

  bool hasChecks() const { return StateAddress && !IsFromOtherCompiler; }
};

// Fills in what the module's variables say of the kernel Info.Symbol. Find
// takes a name, and returns a ModuleVariable.
template <class Finder>
void findKernelVariables(KernelSymbols &Info, Finder Find) {
  Info.StateAddress = Find(abi::ModuleStateName).Address;
  Info.MayPoll = true;
  if (!Info.StateAddress)
    return;
  Info.IsFromOtherCompiler = !Find(abi::CheckedPrefix + Info.Symbol).Address;
  Info.HasUnboundedStack = Find(abi::UnboundedStackName).Address != 0;
  Info.MayRecurse = Find(abi::RecursesName).Address != 0;
  Info.UsesHeap = Find(abi::UsesHeapName).Address != 0;
  Info.ChecksThreads = Find(abi::ChecksThreadsName).Address != 0;
  Info.UsesDumps = Find(abi::UsesDumpsName).Address != 0;
  Info.UsesTensorMaps = Find(abi::UsesTensorMapsName).Address != 0;
  Info.UsesTextures = Find(abi::UsesTexturesName).Address != 0;
  Info.MayPoll =
      !Info.hasChecks() || Find(abi::PollsPrefix + Info.Symbol).Address != 0;
  Info.StoresVariable = Find(abi::KernelStoresPrefix + Info.Symbol);
  Info.TypesVariable = Find(abi::KernelTypesPrefix + Info.Symbol);
  Info.ChecksVariable = Find(abi::RemainingChecksPrefix + Info.Symbol);
  Info.StreamTraitsVariable = Find(abi::StreamTraitsPrefix + Info.Symbol);
  Info.PlanVariable = Find(abi::DirectPlanPrefix + Info.Symbol);
}

} // namespace cudasan

#endif // CUDASAN_COMMON_KERNELSYMBOLS_H
