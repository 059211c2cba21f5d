// A pool that describes itself through NVTX, and knows nothing of cudasan.

#ifndef CUDASAN_TEST_E2E_POOLS_INPUTS_NVTX_H
#define CUDASAN_TEST_E2E_POOLS_INPUTS_NVTX_H

#include "Scenario.h"

#include <nvtx3/nvToolsExtMemCudaRt.h>

template <class T> T describe() {
  T Description = {};
  Description.extCompatID = NVTX_EXT_COMPATID_MEM;
  Description.structSize = sizeof(T);
  return Description;
}

class Arena {
public:
  explicit Arena(const char *Name, int Count = 1024)
      : Arena(Name, zeros(Count), Count,
              NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR) {}

  // NVTX's process-wide heap, of which Base is a part.
  explicit Arena(int *Base) : Base(Base), Next(Base) {}

  Arena(const char *Name, int *Base, int Count, uint32_t Usage)
      : Base(Base), Next(Base) {
    const nvtxMemVirtualRangeDesc_t Range = {Count * sizeof(int), Base};
    auto D = describe<nvtxMemHeapDesc_t>();
    D.usage = Usage;
    D.type = NVTX_MEM_TYPE_VIRTUAL_ADDRESS;
    D.typeSpecificDescSize = sizeof Range;
    D.typeSpecificDesc = &Range;
    D.messageType = NVTX_MESSAGE_TYPE_ASCII;
    D.message.ascii = Name;
    Heap = nvtxMemHeapRegister(domain(), &D);
  }

  static nvtxDomainHandle_t domain() { return nvtxDomainCreateA("arena"); }

  int *take(int Count, const char *Name) {
    const nvtxMemVirtualRangeDesc_t Range = {Count * sizeof(int), Next};
    auto B = describe<nvtxMemRegionsRegisterBatch_t>();
    B.regionType = NVTX_MEM_TYPE_VIRTUAL_ADDRESS;
    B.heap = Heap;
    B.regionCount = 1;
    B.regionDescElementSize = sizeof Range;
    B.regionDescElements = &Range;
    nvtxMemRegionsRegister(domain(), &B);
    rename(Next, Name);
    Next += Count;
    return Next - Count;
  }

  static void rename(const int *Region, const char *Name) {
    nvtxMemRegionNameDesc_t D = {};
    D.regionRefType = NVTX_MEM_REGION_REF_TYPE_POINTER;
    D.region.pointer = Region;
    D.nameType = NVTX_MESSAGE_TYPE_REGISTERED;
    D.name.registered = nvtxDomainRegisterStringA(domain(), Name);
    auto B = describe<nvtxMemRegionsNameBatch_t>();
    B.regionCount = 1;
    B.regionElementSize = sizeof D;
    B.regionElements = &D;
    nvtxMemRegionsName(domain(), &B);
  }

  static void resize(const int *Region, int Count) {
    const nvtxMemVirtualRangeDesc_t Range = {Count * sizeof(int), Region};
    auto B = describe<nvtxMemRegionsResizeBatch_t>();
    B.regionType = NVTX_MEM_TYPE_VIRTUAL_ADDRESS;
    B.regionDescCount = 1;
    B.regionDescElementSize = sizeof Range;
    B.regionDescElements = &Range;
    nvtxMemRegionsResize(domain(), &B);
  }

  static void release(const int *Region) {
    const nvtxMemRegionRef_t Reference = {Region};
    auto B = describe<nvtxMemRegionsUnregisterBatch_t>();
    B.refType = NVTX_MEM_REGION_REF_TYPE_POINTER;
    B.refCount = 1;
    B.refElementSize = sizeof Reference;
    B.refElements = &Reference;
    nvtxMemRegionsUnregister(domain(), &B);
  }

  static void permit(const int *Region, uint32_t Flags,
                     nvtxMemPermissionsHandle_t Set = nullptr) {
    const nvtxMemPermissionsAssignRegionDesc_t D = {
        Flags, NVTX_MEM_REGION_REF_TYPE_POINTER, {Region}};
    auto B = describe<nvtxMemPermissionsAssignBatch_t>();
    B.permissions = Set ? Set : nvtxMemCudaGetProcessWidePermissions(domain());
    B.regionCount = 1;
    B.regionElementSize = sizeof D;
    B.regionElements = &D;
    nvtxMemPermissionsAssign(domain(), &B);
  }

  void reset() {
    nvtxMemHeapReset(domain(), Heap);
    Next = Base;
  }

  void close() { nvtxMemHeapUnregister(domain(), Heap); }

  static void markInitialized(const int *Begin, int Count,
                              cudaStream_t Stream) {
    const nvtxMemVirtualRangeDesc_t Range = {Count * sizeof(int), Begin};
    auto B = describe<nvtxMemMarkInitializedBatch_t>();
    B.regionType = NVTX_MEM_TYPE_VIRTUAL_ADDRESS;
    B.regionDescCount = 1;
    B.regionDescElementSize = sizeof Range;
    B.regionDescElements = &Range;
    nvtxMemCudaMarkInitialized(domain(), Stream, 0, &B);
  }

  int *const Base;
  int *Next;
  nvtxMemHeapHandle_t Heap = NVTX_MEM_HEAP_HANDLE_PROCESS_WIDE;
};

#endif
