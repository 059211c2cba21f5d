// The variables by which a module tells the host about its kernels.

#ifndef CUDASAN_COMMON_KERNELVARIABLES_H
#define CUDASAN_COMMON_KERNELVARIABLES_H

#include "runtime/abi/Device.h"
#include "runtime/abi/Direct.h"
#include "runtime/abi/Types.h"
#include "runtime/common/Backend.h"

namespace cudasan {

// Find takes a name, and returns a ModuleVariable. Info has its symbol.
template <class Finder>
void findKernelVariables(KernelInfo &Info, Finder Find) {
  Info.StateAddress = Find(abi::ModuleStateName).Address;
  Info.HasUnboundedStack = Find(abi::UnboundedStackName).Address != 0;
  Info.MayRecurse = Find(abi::RecursesName).Address != 0;
  Info.UsesHeap = Find(abi::UsesHeapName).Address != 0;
  Info.ChecksThreads = Find(abi::ChecksThreadsName).Address != 0;
  Info.UsesDumps = Find(abi::UsesDumpsName).Address != 0;
  Info.MayPoll =
      !Info.StateAddress || Find(abi::PollsPrefix + Info.Symbol).Address != 0;
  Info.StoresVariable = Find(abi::KernelStoresPrefix + Info.Symbol);
  Info.TypesVariable = Find(abi::KernelTypesPrefix + Info.Symbol);
  Info.ChecksVariable = Find(abi::RemainingChecksPrefix + Info.Symbol);
  Info.PlanVariable = Find(abi::DirectPlanPrefix + Info.Symbol);
}

} // namespace cudasan

#endif // CUDASAN_COMMON_KERNELVARIABLES_H
