// Copies and fills. Every shape is treated as a box of rows.

#include "runtime/cpu/api/Stream.h"

#include <cstring>
#include <optional>

using namespace cudasan::cpu;
using namespace cudasan::cpu::api;

static bool isEmpty(cudaExtent E) { return !E.width || !E.height || !E.depth; }

static Place placeOf(uint64_t Begin, uint64_t Size, bool IsWritten) {
  require(Begin != 0 && Begin + Size > Begin);
  if (const Allocation *A = findAllocation(Begin)) {
    if (A->Kind == MemoryKind::Mapped) {
      require(isMappedWith(Begin, Size,
                           IsWritten ? cudaMemAccessFlagsProtReadWrite
                                     : cudaMemAccessFlagsProtRead));
      return Place::Device;
    }
    const bool Fits = Size <= A->Begin + A->Size - Begin;
    // A registration may cover only part of the host's array.
    if (A->Kind == MemoryKind::Registered)
      return Fits ? Place::Pinned : Place::Pageable;
    require(Fits && A->Kind != MemoryKind::Heap &&
            A->Kind != MemoryKind::Sanitizer);
    if (A->Kind == MemoryKind::Managed)
      return Place::Managed;
    return A->isHostMemory() ? Place::Pinned : Place::Device;
  }
  require(!isReservedAddress(Begin));
  // The linker may merge a kernel's constant with one of the host's.
  const cudasan::abi::CpuVariable *V = findVariableAt(Begin);
  const bool Fits = V && Size <= addressOf(V->Address) + V->Size - Begin;
  require(Fits || !V || !V->IsWritable);
  require(!Fits || !IsWritten || V->IsWritable);
  return Fits ? Place::Variable : Place::Pageable;
}

// Returns Base + Count * Step.
static size_t advance(size_t Base, size_t Count, size_t Step) {
  size_t Result = 0;
  require(!__builtin_mul_overflow(Count, Step, &Result) &&
          !__builtin_add_overflow(Base, Result, &Result));
  return Result;
}

static Region regionOf(cudaPitchedPtr P, cudaPos At, cudaExtent E,
                       bool IsWritten) {
  const bool HasSlices = E.depth > 1 || At.z != 0;
  if (HasSlices || E.height > 1 || At.y != 0)
    require(advance(At.x, E.width, 1) <= P.pitch, cudaErrorInvalidPitchValue);
  if (HasSlices)
    require(advance(At.y, E.height, 1) <= P.ysize);
  const size_t Slice = HasSlices ? advance(0, P.ysize, P.pitch) : 0;
  const uint64_t Begin = advance(
      advance(advance(addressOf(P.ptr), At.x, 1), At.y, P.pitch), At.z, Slice);
  const size_t Span =
      advance(advance(E.width, E.height - 1, P.pitch), E.depth - 1, Slice);
  require(P.ptr);
  return {reinterpret_cast<char *>(Begin), P.pitch, Slice,
          placeOf(Begin, Span, IsWritten)};
}

static void copyRows(const Region &To, const Region &From, cudaExtent E) {
  for (size_t Z = 0; Z != E.depth; ++Z)
    for (size_t Y = 0; Y != E.height; ++Y)
      std::memmove(To.row(Y, Z), From.row(Y, Z), E.width);
}

Copy::Copy(const cudaMemcpy3DParms &Given) : Parameters(Given) {
  const cudaMemcpyKind Kind = Given.kind;
  require(unsigned(Kind) <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  require(!Given.srcArray && !Given.dstArray);
  if (isEmpty(Given.extent))
    return;
  To = regionOf(Given.dstPtr, Given.dstPos, Given.extent, /*IsWritten=*/true);
  From =
      regionOf(Given.srcPtr, Given.srcPos, Given.extent, /*IsWritten=*/false);
  // With unified addresses CUDA forgives a wrong direction, unless it takes
  // pageable memory for the device's.
  if (Kind == cudaMemcpyHostToDevice || Kind == cudaMemcpyDeviceToDevice)
    require(To.Where != Place::Pageable);
  if (Kind == cudaMemcpyDeviceToHost || Kind == cudaMemcpyDeviceToDevice)
    require(From.Where != Place::Pageable);
}

void Copy::stageSource() {
  const cudaExtent E = Parameters.extent;
  Staged.resize(E.width * E.height * E.depth);
  const Region Packed = {Staged.data(), E.width, E.width * E.height};
  copyRows(Packed, From, E);
  From = Packed;
}

void Copy::run(Device &D) const {
  if (isEmpty(Parameters.extent))
    return;
  std::optional<DeviceTurn> Turn;
  if (To.Where == Place::Variable || From.Where == Place::Variable)
    Turn.emplace(D);
  const Unlocked Scope;
  copyRows(To, From, Parameters.extent);
}

static bool isOnDevice(const Region &R) {
  return R.Where == Place::Device || R.Where == Place::Variable;
}

// Whether the call waits follows CUDA's "API synchronization behavior".
static void submitCopy(const cudaMemcpy3DParms &Parameters, Timing When,
                       cudaStream_t Handle) {
  Stream &S = streamFor(Handle);
  const auto C = std::make_shared<Copy>(Parameters);
  if (isEmpty(Parameters.extent))
    return;
  if (When == Timing::Synchronous) {
    S.forbidCapture();
    return isOnDevice(C->To) && isOnDevice(C->From) ? S.submit(C)
                                                    : S.submitAndWait(*C);
  }
  if (S.Capturing)
    return S.submit(C);
  if (C->To.Where == Place::Pageable ||
      (C->To.Where == Place::Pinned && !isOnDevice(C->From) &&
       C->From.Where != Place::Managed))
    return S.submitAndWait(*C);
  if (C->From.Where != Place::Pageable)
    return S.submit(C);
  // The program may reuse pageable memory as soon as the call returns.
  if (areDone(S.predecessors()) && C->To.Where != Place::Variable)
    return S.submitAndWait(*C);
  C->stageSource();
  S.submit(C);
}

static cudaMemcpy3DParms planarCopy(void *To, size_t ToPitch, const void *From,
                                    size_t FromPitch, size_t Width,
                                    size_t Height, cudaMemcpyKind Kind) {
  require(!Height || (Width <= ToPitch && Width <= FromPitch),
          cudaErrorInvalidPitchValue);
  cudaMemcpy3DParms P = {};
  P.dstPtr = {To, ToPitch, Width, Height};
  P.srcPtr = {const_cast<void *>(From), FromPitch, Width, Height};
  P.extent = {Width, Height, 1};
  P.kind = Kind;
  return P;
}

cudaMemcpy3DParms api::linearCopy(void *To, const void *From, size_t Size,
                                  cudaMemcpyKind Kind) {
  return planarCopy(To, Size, From, Size, Size, 1, Kind);
}

static char *partOfSymbol(const void *Symbol, size_t Size, size_t Offset,
                          cudaMemcpyKind Kind, cudaMemcpyKind HostKind) {
  const cudasan::abi::CpuVariable &V = variableFor(Symbol);
  require(Offset <= V.Size && Size <= V.Size - Offset);
  require(Kind == HostKind || Kind == cudaMemcpyDeviceToDevice ||
              Kind == cudaMemcpyDefault,
          cudaErrorInvalidMemcpyDirection);
  return static_cast<char *>(V.Address) + Offset;
}

cudaMemcpy3DParms api::copyToSymbol(const void *Symbol, const void *From,
                                    size_t Size, size_t Offset,
                                    cudaMemcpyKind Kind) {
  char *To = partOfSymbol(Symbol, Size, Offset, Kind, cudaMemcpyHostToDevice);
  return linearCopy(To, From, Size, Kind);
}

cudaMemcpy3DParms api::copyFromSymbol(void *To, const void *Symbol, size_t Size,
                                      size_t Offset, cudaMemcpyKind Kind) {
  char *From = partOfSymbol(Symbol, Size, Offset, Kind, cudaMemcpyDeviceToHost);
  return linearCopy(To, From, Size, Kind);
}

static cudaMemcpy3DParms peerCopy(cudaMemcpy3DParms P, int To, int From) {
  deviceAt(To);
  deviceAt(From);
  // The address alone does not say which device's variable is meant.
  const int Current = callingThread().DeviceOrdinal;
  if ((To != Current && findVariableAt(addressOf(P.dstPtr.ptr))) ||
      (From != Current && findVariableAt(addressOf(P.srcPtr.ptr))))
    unsupported("peer copies of another device's variables");
  P.kind = cudaMemcpyDeviceToDevice;
  return P;
}

static cudaMemcpy3DParms peerCopy(const cudaMemcpy3DPeerParms &P) {
  return peerCopy({P.srcArray, P.srcPos, P.srcPtr, P.dstArray, P.dstPos,
                   P.dstPtr, P.extent, cudaMemcpyDefault},
                  P.dstDevice, P.srcDevice);
}

// Defines Name and its twin that takes a stream.
#define DEFINE_BOTH(Name, Submit, Description, ...)                            \
  cudaError_t Name(__VA_ARGS__) {                                              \
    return call([&] { Submit(Description, Timing::Synchronous, nullptr); });   \
  }                                                                            \
  cudaError_t Name##Async(__VA_ARGS__, cudaStream_t S) {                       \
    return call([&] { Submit(Description, Timing::Asynchronous, S); });        \
  }

DEFINE_BOTH(cudaMemcpy, submitCopy, linearCopy(To, From, Size, Kind), void *To,
            const void *From, size_t Size, cudaMemcpyKind Kind)
DEFINE_BOTH(cudaMemcpy2D, submitCopy,
            planarCopy(To, ToPitch, From, FromPitch, Width, Height, Kind),
            void *To, size_t ToPitch, const void *From, size_t FromPitch,
            size_t Width, size_t Height, cudaMemcpyKind Kind)
DEFINE_BOTH(cudaMemcpy3D, submitCopy, deref(P), const cudaMemcpy3DParms *P)
DEFINE_BOTH(cudaMemcpyToSymbol, submitCopy,
            copyToSymbol(Symbol, From, Size, Offset, Kind), const void *Symbol,
            const void *From, size_t Size, size_t Offset, cudaMemcpyKind Kind)
DEFINE_BOTH(cudaMemcpyFromSymbol, submitCopy,
            copyFromSymbol(To, Symbol, Size, Offset, Kind), void *To,
            const void *Symbol, size_t Size, size_t Offset, cudaMemcpyKind Kind)

// The synchronous form is ordered with the work of both devices.
static void submitPeerCopy(const cudaMemcpy3DParms &Parameters, Timing When,
                           cudaStream_t Handle) {
  if (When == Timing::Asynchronous)
    return submitCopy(Parameters, When, Handle);
  for (const auto &D : allDevices())
    waitForDevice(*D);
  streamFor(Handle).submitAndWait(*std::make_shared<Copy>(Parameters));
}

DEFINE_BOTH(cudaMemcpyPeer, submitPeerCopy,
            peerCopy(linearCopy(To, From, Size, cudaMemcpyDefault), ToDevice,
                     FromDevice),
            void *To, int ToDevice, const void *From, int FromDevice,
            size_t Size)
DEFINE_BOTH(cudaMemcpy3DPeer, submitPeerCopy, peerCopy(deref(P)),
            const cudaMemcpy3DPeerParms *P)

// Each set of attributes applies from its entry of Starts on.
cudaError_t cudaMemcpyBatchAsync(void *const *To, const void *const *From,
                                 const size_t *Sizes, size_t Count,
                                 cudaMemcpyAttributes *Attributes,
                                 size_t *Starts, size_t AttributeCount,
                                 cudaStream_t Handle) {
  return call([&] {
    require(To && From && Sizes && Attributes && Starts &&
            AttributeCount != 0 && AttributeCount <= Count &&
            !streamFor(Handle).isLegacy());
    streamFor(Handle).forbidCapture();
    for (size_t I = 0, Set = 0; I != Count; ++I) {
      while (Set + 1 != AttributeCount && Starts[Set + 1] <= I)
        ++Set;
      const auto C = std::make_shared<Copy>(
          linearCopy(To[I], From[I], Sizes[I], cudaMemcpyDefault));
      if (Attributes[Set].srcAccessOrder ==
          cudaMemcpySrcAccessOrderDuringApiCall)
        streamFor(Handle).submitAndWait(*C);
      else
        streamFor(Handle).submit(C);
    }
  });
}

Fill::Fill(const cudaMemsetParams &Given, size_t Depth, size_t RowsPerSlice)
    : Parameters(Given), Depth(Depth) {
  const unsigned Element = Given.elementSize;
  require((Element == 1 || Element == 2 || Element == 4) &&
          addressOf(Given.dst) % Element == 0);
  const cudaExtent E = {advance(0, Given.width, Element), Given.height, Depth};
  if (isEmpty(E))
    return;
  require(E.width <= Given.pitch || (E.height == 1 && Depth == 1));
  To = regionOf({Given.dst, Given.pitch, E.width, RowsPerSlice}, {}, E,
                /*IsWritten=*/true);
  require(To.Where != Place::Pageable);
}

static void fillRow(char *Row, const cudaMemsetParams &P) {
  if (P.elementSize == 1) {
    std::memset(Row, int(P.value), P.width);
    return;
  }
  for (size_t X = 0; X != P.width; ++X)
    std::memcpy(Row + X * P.elementSize, &P.value, P.elementSize);
}

void Fill::run(Device &D) const {
  if (!To.Begin)
    return;
  std::optional<DeviceTurn> Turn;
  if (To.Where == Place::Variable)
    Turn.emplace(D);
  const Unlocked Scope;
  for (size_t Z = 0; Z != Depth; ++Z)
    for (size_t Y = 0; Y != Parameters.height; ++Y)
      fillRow(To.row(Y, Z), Parameters);
}

static std::shared_ptr<Fill> byteFill(cudaPitchedPtr To, int Value,
                                      cudaExtent E) {
  currentDevice();
  return std::make_shared<Fill>(
      cudaMemsetParams{To.ptr, To.pitch, uint8_t(Value), 1, E.width, E.height},
      E.depth, To.ysize);
}

void api::submitFill(const std::shared_ptr<Fill> &F, Timing When,
                     cudaStream_t Handle) {
  Stream &S = streamFor(Handle);
  if (!F->To.Begin)
    return;
  if (When == Timing::Synchronous && !isOnDevice(F->To))
    return S.submitAndWait(*F);
  if (When == Timing::Synchronous)
    S.forbidCapture();
  S.submit(F);
}

DEFINE_BOTH(cudaMemset, submitFill,
            byteFill({To, Size, Size, 1}, Value, {Size, 1, 1}), void *To,
            int Value, size_t Size)
DEFINE_BOTH(cudaMemset2D, submitFill,
            byteFill({To, Pitch, Width, Height}, Value, {Width, Height, 1}),
            void *To, size_t Pitch, int Value, size_t Width, size_t Height)
DEFINE_BOTH(cudaMemset3D, submitFill, byteFill(To, Value, Extent),
            cudaPitchedPtr To, int Value, cudaExtent Extent)

#undef DEFINE_BOTH
