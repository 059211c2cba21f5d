// NVTX's memory API, by which a program's pool describes itself. A region's
// handle is its address.

#include "runtime/host/intercept/nvtx/Nvtx.h"
#include "runtime/host/process/Process.h"
#include "runtime/host/support/Output.h"

#include <nvtx3/nvToolsExtMemCudaRt.h>

using namespace cudasan;

static UserPools &userPools() { return sanitizer().Pools; }

template <class T> static uint64_t toNumber(const T *Handle) {
  return reinterpret_cast<uint64_t>(Handle);
}

// The stride lets later versions of NVTX add fields.
template <class T, class Visitor>
static void forEachElement(const void *First, size_t Count, size_t Stride,
                           Visitor Visit) {
  for (size_t I = 0; First && I < Count; ++I)
    Visit(*reinterpret_cast<const T *>(static_cast<const char *>(First) +
                                       I * std::max(Stride, sizeof(T))));
}

template <class Batch, class Visitor>
static void forEachRange(const Batch &B, size_t Count, Visitor Visit) {
  if (B.regionType == NVTX_MEM_TYPE_VIRTUAL_ADDRESS)
    forEachElement<nvtxMemVirtualRangeDesc_t>(
        B.regionDescElements, Count, B.regionDescElementSize,
        [&](const auto &Range) { Visit(Span{Range.ptr, Range.size}); });
}

static uint64_t registerHeap(nvtxDomainHandle_t, const nvtxMemHeapDesc_t *D) {
  // The handle of a CUDA array's heap stands for nothing.
  if (!D || D->type != NVTX_MEM_TYPE_VIRTUAL_ADDRESS || !D->typeSpecificDesc)
    return UINT64_MAX;
  const auto &Range =
      *static_cast<const nvtxMemVirtualRangeDesc_t *>(D->typeSpecificDesc);
  return userPools().addHeap(
      {toNumber(Range.ptr), toNumber(Range.ptr) + Range.size,
       D->usage == NVTX_MEM_HEAP_USAGE_TYPE_LAYOUT ? RegionRole::Layout
                                                   : RegionRole::Heap,
       nvtx::textOf(D->messageType, D->message)});
}

static void unregisterHeap(nvtxDomainHandle_t, nvtxMemHeapHandle_t Heap) {
  userPools().removeHeap(toNumber(Heap));
}

static void resetHeap(nvtxDomainHandle_t, nvtxMemHeapHandle_t Heap) {
  userPools().resetHeap(toNumber(Heap), "nvtxMemHeapReset");
}

static void registerRegions(nvtxDomainHandle_t,
                            const nvtxMemRegionsRegisterBatch_t *B) {
  nvtxMemRegionHandle_t *Handles = B->regionHandleElementsOut;
  // Regions of CUDA arrays keep these handles, which stand for nothing.
  if (Handles)
    std::fill_n(Handles, B->regionCount,
                reinterpret_cast<nvtxMemRegionHandle_t>(UINT64_MAX));
  forEachRange(*B, B->regionCount, [&](Span Range) {
    userPools().allocate(Range, toNumber(B->heap), "",
                         "nvtxMemRegionsRegister");
    if (Handles)
      *Handles++ = reinterpret_cast<nvtxMemRegionHandle_t>(Range.address());
  });
}

static void resizeRegions(nvtxDomainHandle_t,
                          const nvtxMemRegionsResizeBatch_t *B) {
  forEachRange(*B, B->regionDescCount,
               [](Span Range) { userPools().resize(Range); });
}

static void unregisterRegions(nvtxDomainHandle_t,
                              const nvtxMemRegionsUnregisterBatch_t *B) {
  forEachElement<nvtxMemRegionRef_t>(
      B->refElements, B->refCount, B->refElementSize, [](const auto &Region) {
        userPools().release(toNumber(Region.pointer),
                            "nvtxMemRegionsUnregister");
      });
}

static void nameRegions(nvtxDomainHandle_t,
                        const nvtxMemRegionsNameBatch_t *B) {
  forEachElement<nvtxMemRegionNameDesc_t>(
      B->regionElements, B->regionCount, B->regionElementSize,
      [](const auto &D) {
        userPools().rename(toNumber(D.region.pointer),
                           nvtx::textOf(D.nameType, D.name));
      });
}

static std::optional<uint32_t> toAllowed(uint32_t Flags) {
  return Flags & NVTX_MEM_PERMISSIONS_REGION_FLAGS_RESET ? std::nullopt
                                                         : std::optional(Flags);
}

static void assignPermissions(nvtxDomainHandle_t,
                              const nvtxMemPermissionsAssignBatch_t *B) {
  forEachElement<nvtxMemPermissionsAssignRegionDesc_t>(
      B->regionElements, B->regionCount, B->regionElementSize,
      [B](const auto &D) {
        userPools().permit(toNumber(B->permissions), toNumber(D.region.pointer),
                           toAllowed(D.flags));
      });
}

static uint64_t createPermissions(nvtxDomainHandle_t, int32_t Excluded) {
  return userPools().createPermissions(Excluded);
}

static void destroyPermissions(nvtxDomainHandle_t,
                               nvtxMemPermissionsHandle_t Handle) {
  userPools().destroyPermissions(toNumber(Handle));
}

static void resetPermissions(nvtxDomainHandle_t,
                             nvtxMemPermissionsHandle_t Handle) {
  userPools().resetPermissions(toNumber(Handle));
}

// The other scope is for the host's own accesses.
static void bindPermissions(nvtxDomainHandle_t,
                            nvtxMemPermissionsHandle_t Handle, uint32_t Scope,
                            uint32_t Excluded) {
  if (Scope == NVTX_MEM_PERMISSIONS_BIND_SCOPE_CUDA_STREAM)
    userPools().bind(toNumber(Handle), Excluded);
}

static void unbindPermissions(nvtxDomainHandle_t Domain, uint32_t Scope) {
  bindPermissions(Domain, nullptr, Scope, 0);
}

static uint64_t processWidePermissions(nvtxDomainHandle_t) {
  return Permissions::ProcessWide;
}

static uint64_t deviceWidePermissions(nvtxDomainHandle_t, int Ordinal) {
  return Permissions::deviceWide(Ordinal);
}

static void setPeerAccess(nvtxDomainHandle_t, nvtxMemPermissionsHandle_t Handle,
                          int Peer, uint32_t Flags) {
  static_assert(Permissions::AllPeers == NVTX_MEM_CUDA_PEER_ALL_DEVICES);
  userPools().permitPeer(toNumber(Handle), Peer, toAllowed(Flags));
}

// The call counts as a fill in the stream, which might have written any byte of
// the poison.
static void markInitialized(nvtxDomainHandle_t, cudaStream_t Stream,
                            uint8_t IsPerThread,
                            const nvtxMemMarkInitializedBatch_t *B) {
  if (!Stream)
    Stream = IsPerThread ? cudaStreamPerThread : cudaStreamLegacy;
  forEachRange(*B, B->regionDescCount, [Stream](Span Range) {
    if (sanitizer().Copies.checkRange(Range.address(),
                                      {abi::AccessType::Write, Range.Size},
                                      "nvtxMemCudaMarkInitialized", Stream))
      sanitizer().Uninit.follow({Range, {}, Transfer::Kind::Fill, abi::Poison},
                                Stream,
                                /*Waits=*/false);
  });
}

#pragma GCC visibility push(default)

// NOLINTNEXTLINE(readability-identifier-naming): the name is NVTX's.
extern "C" int InitializeInjectionNvtxExtension(nvtxExtModuleInfo_t *Module) {
  if (Module->moduleId != NVTX_EXT_MODULEID_MEM)
    return 1;
  if (Module->compatId != NVTX_EXT_COMPATID_MEM || !Module->segmentsCount) {
    warn("the program has an unknown version of NVTX's memory API, so its "
         "pools' regions go unchecked");
    return 1;
  }
  const auto Set = [&Slots = Module->segments[0]](size_t Id, auto *Function) {
    if (Id < Slots.slotCount)
      Slots.functionSlots[Id] = reinterpret_cast<intptr_t>(Function);
  };
  Set(NVTX3EXT_CBID_nvtxMemHeapRegister, registerHeap);
  Set(NVTX3EXT_CBID_nvtxMemHeapUnregister, unregisterHeap);
  Set(NVTX3EXT_CBID_nvtxMemHeapReset, resetHeap);
  Set(NVTX3EXT_CBID_nvtxMemRegionsRegister, registerRegions);
  Set(NVTX3EXT_CBID_nvtxMemRegionsResize, resizeRegions);
  Set(NVTX3EXT_CBID_nvtxMemRegionsUnregister, unregisterRegions);
  Set(NVTX3EXT_CBID_nvtxMemRegionsName, nameRegions);
  Set(NVTX3EXT_CBID_nvtxMemPermissionsAssign, assignPermissions);
  Set(NVTX3EXT_CBID_nvtxMemPermissionsCreate, createPermissions);
  Set(NVTX3EXT_CBID_nvtxMemPermissionsDestroy, destroyPermissions);
  Set(NVTX3EXT_CBID_nvtxMemPermissionsReset, resetPermissions);
  Set(NVTX3EXT_CBID_nvtxMemPermissionsBind, bindPermissions);
  Set(NVTX3EXT_CBID_nvtxMemPermissionsUnbind, unbindPermissions);
  Set(NVTX3EXT_CBID_nvtxMemCudaGetProcessWidePermissions,
      processWidePermissions);
  Set(NVTX3EXT_CBID_nvtxMemCudaGetDeviceWidePermissions, deviceWidePermissions);
  Set(NVTX3EXT_CBID_nvtxMemCudaSetPeerAccess, setPeerAccess);
  Set(NVTX3EXT_CBID_nvtxMemCudaMarkInitialized, markInitialized);
  return 1;
}

#pragma GCC visibility pop
