// Calls succeed or fail as CUDA's do: launch limits, allocation, copies and
// symbols.
// RUN: %compile -O1 %s -o %t
// RUN: %t 2>&1 | %passed

#include "Inputs/Calls.h"

__device__ int Table[4] = {1, 2, 3, 4};

__global__ void readTable(int *Out) { *Out = Table[2]; }
__global__ void __launch_bounds__(64) bounded() {}
__global__ void useShared(int *Out, int Last) {
  extern __shared__ unsigned char Bytes[];
  Bytes[Last] = 7;
  __syncthreads();
  *Out = Bytes[Last];
}

SCENARIO(lastError) {
  EXPECT(cudaSetDevice(99) == cudaErrorInvalidDevice);
  CUDA(cudaDeviceSynchronize());
  EXPECT(cudaPeekAtLastError() == cudaErrorInvalidDevice);
  EXPECT(cudaGetLastError() == cudaErrorInvalidDevice);
  CUDA(cudaGetLastError());
  EXPECT(!strcmp(cudaGetErrorName(cudaErrorNotReady), "cudaErrorNotReady"));
  EXPECT(
      !strcmp(cudaGetErrorString(cudaErrorMemoryAllocation), "out of memory"));
}

SCENARIO(launchLimits) {
  int *Number = zeros(1);
  const dim3 Illegal[][2] = {
      {0, 1}, {1, 1025}, {1, {32, 33}}, {1, {1, 1, 65}}, {{1, 65536}, 1}};
  for (const auto &Shape : Illegal) {
    append<<<Shape[0], Shape[1]>>>(Number, 1);
    const cudaError_t Error = cudaPeekAtLastError();
    EXPECT(Error == cudaErrorInvalidValue ||
           (CUDART_VERSION < 13000 && Error == cudaErrorInvalidConfiguration));
    EXPECT(cudaGetLastError() == Error);
  }
  EXPECT(fetch(Number) == 0);
  bounded<<<1, 65>>>();
  EXPECT(cudaGetLastError() != cudaSuccess);

  constexpr int Large = 60 << 10;
  useShared<<<1, 1, Large>>>(Number, Large - 1);
  FAILS(cudaPeekAtLastError(), cudaErrorInvalidValue);
  CUDA(cudaFuncSetAttribute(
      useShared, cudaFuncAttributeMaxDynamicSharedMemorySize, Large));
  useShared<<<1, 1, Large>>>(Number, Large - 1);
  EXPECT(fetch(Number) == 7);
}

SCENARIO(cooperativeLimit) {
  int Blocks, Multiprocessors;
  CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&Blocks, bounded, 32, 0));
  CUDA(cudaDeviceGetAttribute(&Multiprocessors, cudaDevAttrMultiProcessorCount,
                              0));
  const int Most = Blocks * Multiprocessors;
  CUDA(cudaLaunchCooperativeKernel(bounded, Most, 32, nullptr));
  FAILS(cudaLaunchCooperativeKernel(bounded, Most + 1, 32, nullptr),
        cudaErrorCooperativeLaunchTooLarge);
}

static cudaMemoryType typeOf(const void *Pointer) {
  cudaPointerAttributes Attributes;
  CUDA(cudaPointerGetAttributes(&Attributes, Pointer));
  return Attributes.type;
}

SCENARIO(allocation) {
  char *Device, *Managed, *Pinned;
  FAILS(cudaMalloc(&Device, size_t(1) << 46), cudaErrorMemoryAllocation);
  CUDA(cudaMalloc(&Device, 3));
  CUDA(cudaMallocManaged(&Managed, 3));
  CUDA(cudaMallocHost(&Pinned, 3));
  EXPECT(reinterpret_cast<size_t>(Device) % 512 == 0);
  EXPECT(typeOf(Device + 2) == cudaMemoryTypeDevice);
  EXPECT(typeOf(Managed) == cudaMemoryTypeManaged);
  EXPECT(typeOf(Pinned) == cudaMemoryTypeHost);

  void *Host = aligned_alloc(4096, 4096);
  EXPECT(typeOf(Host) == cudaMemoryTypeUnregistered);
  CUDA(cudaHostRegister(Host, 4096, 0));
  EXPECT(typeOf(Host) == cudaMemoryTypeHost);
  FAILS(cudaHostRegister(Host, 4096, 0), cudaErrorHostMemoryAlreadyRegistered);
  CUDA(cudaHostUnregister(Host));
  FAILS(cudaHostUnregister(Host), cudaErrorHostMemoryNotRegistered);
}

// More is asked for than the device has, but never at one time.
SCENARIO(streamOrderedReuse) {
  size_t Free, Total;
  CUDA(cudaMemGetInfo(&Free, &Total));
  for (int I = 0; I < 20; ++I) {
    void *Memory;
    CUDA(cudaMallocAsync(&Memory, Free / 16, nullptr));
    CUDA(cudaFreeAsync(Memory, nullptr));
  }
  CUDA(cudaDeviceSynchronize());
}

SCENARIO(copies) {
  char Text[] = "abcdefghijkl", Back[] = "....";
  cudaPitchedPtr Box;
  CUDA(cudaMalloc3D(&Box, {3, 2, 2}));
  cudaMemcpy3DParms In = {};
  In.srcPtr = {Text, 3, 3, 2};
  In.dstPtr = Box;
  In.extent = {3, 2, 2};
  In.kind = cudaMemcpyHostToDevice;
  CUDA(cudaMemcpy3D(&In));
  char *Slice = static_cast<char *>(Box.ptr) + 2 * Box.pitch;
  CUDA(cudaMemset2D(Slice + 2, Box.pitch, '-', 1, 2));
  CUDA(cudaMemcpy2D(Back, 2, Slice + 1, Box.pitch, 2, 2, cudaMemcpyDefault));
  EXPECT(!strcmp(Back, "h-k-"));

  FAILS(cudaMemcpy2D(Back, 1, Slice, Box.pitch, 2, 2, cudaMemcpyDefault),
        cudaErrorInvalidPitchValue);
  FAILS(cudaMemcpy(Slice, Text, 1, cudaMemcpyKind(7)),
        cudaErrorInvalidMemcpyDirection);
  FAILS(cudaMemcpy(Slice, nullptr, 1, cudaMemcpyHostToDevice),
        cudaErrorInvalidValue);
}

SCENARIO(symbols) {
  int Value = 9;
  CUDA(cudaMemcpyToSymbol(Table, &Value, sizeof Value, 2 * sizeof(int)));
  FAILS(cudaMemcpyToSymbol(Value, &Value, sizeof Value),
        cudaErrorInvalidSymbol);
  int *Out = zeros(1);
  readTable<<<1, 1>>>(Out);
  EXPECT(fetch(Out) == 9);
  CUDA(cudaDeviceReset());
  Out = zeros(1);
  readTable<<<1, 1>>>(Out);
  EXPECT(fetch(Out) == 3);
}

__global__ void halt() { __trap(); }

// It comes last: the device is unusable afterwards.
SCENARIO(stickyError) {
  halt<<<1, 1>>>();
  FAILS(cudaDeviceSynchronize(), cudaErrorLaunchFailure);
  void *Memory;
  FAILS(cudaMalloc(&Memory, 1), cudaErrorLaunchFailure);
}
