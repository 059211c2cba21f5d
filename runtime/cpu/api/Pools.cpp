// Stream-ordered allocation, from pools and in graphs. A pool caches nothing:
// it reserves what is in use, and a free gives the pages back.

#include "runtime/cpu/api/Stream.h"

using namespace cudasan::cpu;
using namespace cudasan::cpu::api;

namespace {
struct Pool : Handled<Pool, cudaMemPool_t, cudaErrorInvalidValue> {
  explicit Pool(Device &Owner) : Owner(Owner) {}

  Device &Owner;
  uint64_t MaxSize = 0;
  const std::shared_ptr<Usage> Account = std::make_shared<Usage>();
  uint64_t ReleaseThreshold = 0;
  std::map<cudaMemPoolAttr, int> ReusePolicies = {
      {cudaMemPoolReuseFollowEventDependencies, 1},
      {cudaMemPoolReuseAllowOpportunistic, 1},
      {cudaMemPoolReuseAllowInternalDependencies, 1}};
};
} // namespace

static cudaMemPool_t defaultPoolOf(Device &D) {
  if (!D.DefaultPool)
    D.DefaultPool = (new Pool(D))->handle();
  return D.DefaultPool;
}

static cudaMemPool_t currentPoolOf(Device &D) {
  return Object::find<Pool>(D.CurrentPool) ? D.CurrentPool : defaultPoolOf(D);
}

static Device &deviceAtLocation(const cudaMemLocation &Location) {
  require(Location.type != cudaMemLocationTypeInvalid);
  if (Location.type != cudaMemLocationTypeDevice)
    unsupported("memory pools on the host");
  require(size_t(Location.id) < allDevices().size());
  return deviceAt(Location.id);
}

static Device &deviceFor(const cudaMemPoolProps &Properties) {
  require(Properties.allocType != cudaMemAllocationTypeInvalid);
  if (Properties.allocType != cudaMemAllocationTypePinned)
    unsupported("pools of managed memory");
  require(Properties.handleTypes == cudaMemHandleTypeNone,
          cudaErrorNotSupported);
  return deviceAtLocation(Properties.location);
}

static void grantAccess(Usage &Account, const cudaMemAccessDesc *Access,
                        size_t Count) {
  require(Access || Count == 0);
  for (size_t I = 0; I != Count; ++I) {
    const int Guest = deviceAtLocation(Access[I].location).Ordinal;
    if (Access[I].flags == cudaMemAccessFlagsProtNone)
      Account.Guests.erase(Guest);
    else
      Account.Guests.insert(Guest);
  }
}

GraphAllocate::GraphAllocate(const cudaMemAllocNodeParams &Given)
    : Parameters(Given) {
  Device &D = deviceFor(Given.poolProps);
  require(Given.bytesize != 0);
  grantAccess(*D.GraphUsage, Given.accessDescs, Given.accessDescCount);
  Access.assign(Given.accessDescs, Given.accessDescs + Given.accessDescCount);
  Memory = std::make_shared<Allocation>(D, MemoryKind::Graph, Given.bytesize);
  Memory->Account = D.GraphUsage;
  Memory->IsLive = false;
  Parameters.accessDescs = Access.data();
  Parameters.dptr = Memory->pointer();
}

OperationRef api::makeGraphFree(void *Pointer) {
  Allocation *A = findAllocation(addressOf(Pointer));
  require(A && A->pointer() == Pointer && A->Kind == MemoryKind::Graph);
  return std::make_shared<OrderedFree>(*A);
}

static void *allocateInStream(const Pool &P, size_t Size, Stream &S) {
  if (Size == 0)
    return nullptr;
  if (S.Capturing) {
    cudaMemAllocNodeParams Parameters = {};
    Parameters.poolProps.allocType = cudaMemAllocationTypePinned;
    Parameters.poolProps.location = {cudaMemLocationTypeDevice,
                                     P.Owner.Ordinal};
    Parameters.bytesize = Size;
    const auto Op = std::make_shared<GraphAllocate>(Parameters);
    S.submit(Op);
    return Op->Memory->pointer();
  }
  require(!P.MaxSize || Size <= P.MaxSize - P.Account->Current,
          cudaErrorMemoryAllocation);
  const auto A = std::make_shared<Allocation>(P.Owner, MemoryKind::Pool, Size);
  A->Account = P.Account;
  A->claim();
  return A->pointer();
}

cudaError_t cudaMallocAsync(void **Result, size_t Size, cudaStream_t Handle) {
  return call([&] {
    require(Result);
    Stream &S = streamFor(Handle);
    *Result = allocateInStream(Pool::at(currentPoolOf(S.Owner)), Size, S);
  });
}

cudaError_t cudaMallocFromPoolAsync(void **Result, size_t Size,
                                    cudaMemPool_t From, cudaStream_t Handle) {
  return call([&] {
    require(Result);
    *Result = allocateInStream(Pool::at(From), Size, streamFor(Handle));
  });
}

// The charge ends at once, since later work in the stream could reuse the
// memory on a GPU.
cudaError_t cudaFreeAsync(void *Pointer, cudaStream_t Handle) {
  return call([&] {
    Stream &S = streamFor(Handle);
    if (!Pointer)
      return;
    if (S.Capturing)
      return S.submit(makeGraphFree(Pointer));
    Allocation &A = claimedAllocationAt(Pointer);
    require(A.Account || A.Kind == MemoryKind::Device);
    S.submit(std::make_shared<OrderedFree>(A));
    A.disclaim();
  });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *Result, int Ordinal) {
  return call([&] { deref(Result) = defaultPoolOf(deviceAt(Ordinal)); });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t *Result, int Ordinal) {
  return call([&] { deref(Result) = currentPoolOf(deviceAt(Ordinal)); });
}

cudaError_t cudaDeviceSetMemPool(int Ordinal, cudaMemPool_t Handle) {
  return call([&] {
    require(&Pool::at(Handle).Owner == &deviceAt(Ordinal));
    deviceAt(Ordinal).CurrentPool = Handle;
  });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t *Result,
                              const cudaMemPoolProps *Properties) {
  return call([&] {
    require(Result);
    Device &D = deviceFor(deref(Properties));
    auto *P = new Pool(D);
    P->MaxSize = Properties->maxSize;
    *Result = P->handle();
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t Handle) {
  return call([&] {
    require(Pool::at(Handle).Owner.DefaultPool != Handle);
    delete &Pool::at(Handle);
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t Handle, size_t) {
  return call([&] { Pool::at(Handle); });
}

static uint64_t &poolCounter(Pool &P, cudaMemPoolAttr Attribute) {
  switch (Attribute) {
  case cudaMemPoolAttrReleaseThreshold:
    return P.ReleaseThreshold;
  case cudaMemPoolAttrReservedMemCurrent:
  case cudaMemPoolAttrUsedMemCurrent:
    return P.Account->Current;
  case cudaMemPoolAttrReservedMemHigh:
    return P.Account->ReservedHigh;
  case cudaMemPoolAttrUsedMemHigh:
    return P.Account->UsedHigh;
  default:
    fail(cudaErrorInvalidValue);
  }
}

static uint64_t &graphCounter(Usage &U, cudaGraphMemAttributeType Attribute) {
  switch (Attribute) {
  case cudaGraphMemAttrUsedMemCurrent:
  case cudaGraphMemAttrReservedMemCurrent:
    return U.Current;
  case cudaGraphMemAttrUsedMemHigh:
    return U.UsedHigh;
  case cudaGraphMemAttrReservedMemHigh:
    return U.ReservedHigh;
  }
  fail(cudaErrorInvalidValue);
}

static uint64_t &asCounter(void *Value) {
  return deref(static_cast<uint64_t *>(Value));
}

static void resetHighMark(const Usage &U, uint64_t &Counter, void *Value) {
  require(&Counter != &U.Current && asCounter(Value) == 0);
  Counter = U.Current;
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t Handle,
                                    cudaMemPoolAttr Attribute, void *Value) {
  return call([&] {
    Pool &P = Pool::at(Handle);
    if (P.ReusePolicies.count(Attribute))
      deref(static_cast<int *>(Value)) = P.ReusePolicies[Attribute];
    else
      asCounter(Value) = poolCounter(P, Attribute);
  });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t Handle,
                                    cudaMemPoolAttr Attribute, void *Value) {
  return call([&] {
    Pool &P = Pool::at(Handle);
    if (P.ReusePolicies.count(Attribute))
      P.ReusePolicies[Attribute] = deref(static_cast<int *>(Value));
    else if (Attribute == cudaMemPoolAttrReleaseThreshold)
      P.ReleaseThreshold = asCounter(Value);
    else
      resetHighMark(*P.Account, poolCounter(P, Attribute), Value);
  });
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t Handle,
                                 const cudaMemAccessDesc *Access,
                                 size_t Count) {
  return call([&] { grantAccess(*Pool::at(Handle).Account, Access, Count); });
}

cudaError_t cudaMemPoolGetAccess(cudaMemAccessFlags *Flags,
                                 cudaMemPool_t Handle,
                                 cudaMemLocation *Location) {
  return call([&] {
    const Pool &P = Pool::at(Handle);
    const Device &D = deviceAtLocation(deref(Location));
    deref(Flags) = &D == &P.Owner || P.Account->Guests.count(D.Ordinal)
                       ? cudaMemAccessFlagsProtReadWrite
                       : cudaMemAccessFlagsProtNone;
  });
}

cudaError_t cudaDeviceGetGraphMemAttribute(int Ordinal,
                                           cudaGraphMemAttributeType Attribute,
                                           void *Value) {
  return call([&] {
    asCounter(Value) = graphCounter(*deviceAt(Ordinal).GraphUsage, Attribute);
  });
}

cudaError_t cudaDeviceSetGraphMemAttribute(int Ordinal,
                                           cudaGraphMemAttributeType Attribute,
                                           void *Value) {
  return call([&] {
    Usage &U = *deviceAt(Ordinal).GraphUsage;
    resetHighMark(U, graphCounter(U, Attribute), Value);
  });
}

cudaError_t cudaDeviceGraphMemTrim(int Ordinal) {
  return call([&] { deviceAt(Ordinal); });
}
