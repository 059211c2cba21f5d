// Every way of allocating memory for the device gives it bounds.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t large 2>&1 | FileCheck %s --check-prefix=LARGE
// RUN: not %t pitched 2>&1 | FileCheck %s --check-prefix=PITCHED
// RUN: not %t volume 2>&1 | FileCheck %s --check-prefix=VOLUME
// RUN: not %t managed 2>&1 | FileCheck %s --check-prefix=MANAGED
// RUN: not %t pinned 2>&1 | FileCheck %s --check-prefix=PINNED
// RUN: not %t mapped 2>&1 | FileCheck %s --check-prefix=MAPPED
// RUN: not %t registered 2>&1 | FileCheck %s --check-prefix=REGISTERED

#include "Scenario.h"

__global__ void mark(int *Out, size_t Index) { Out[Index] = 7; }

static void markLast(int *Array, size_t Count, bool Bug) {
  mark<<<1, 1>>>(Array, Count - 1 + Bug);
  EXPECT(fetch(Array + Count - 1) == 7);
}

// It ends on a page boundary, and its size does not fit a signed 32-bit integer.
SCENARIO(large) {
  constexpr size_t Size = size_t(1) << 31;
  int *Array;
  // LARGE: ERROR: CudaSanitizer: global-buffer-overflow
  // LARGE: is 0 bytes after the 2147483648-byte region
  // LARGE-NEXT: allocated by cudaMalloc here:
  // LARGE: large(bool) {{.*}}.cu:[[@LINE+1]]{{$}}
  CUDA(cudaMalloc(&Array, Size));
  markLast(Array, Size / sizeof(int), Bug);
  CUDA(cudaFree(Array));
}

SCENARIO(pitched) {
  int *Image;
  size_t Pitch;
  // PITCHED: ERROR: CudaSanitizer: global-buffer-overflow
  // PITCHED: is 0 bytes after the
  // PITCHED-NEXT: allocated by cudaMallocPitch here:
  // PITCHED: pitched(bool) {{.*}}.cu:[[@LINE+1]]{{$}}
  CUDA(cudaMallocPitch(&Image, &Pitch, 512, 4));
  markLast(Image, Pitch * 4 / sizeof(int), Bug);
  CUDA(cudaFree(Image));
}

SCENARIO(volume) {
  cudaPitchedPtr Volume;
  // VOLUME: ERROR: CudaSanitizer: global-buffer-overflow
  // VOLUME: is 0 bytes after the
  // VOLUME-NEXT: allocated by cudaMalloc3D here:
  // VOLUME: volume(bool) {{.*}}.cu:[[@LINE+1]]{{$}}
  CUDA(cudaMalloc3D(&Volume, make_cudaExtent(512, 4, 3)));
  EXPECT(Volume.xsize == 512 && Volume.ysize == 4);
  markLast((int *)Volume.ptr, Volume.pitch * 4 * 3 / sizeof(int), Bug);
  CUDA(cudaFree(Volume.ptr));
}

SCENARIO(managed) {
  int *Array;
  // MANAGED: ERROR: CudaSanitizer: global-buffer-overflow
  // MANAGED: is 0 bytes after the 400-byte region
  // MANAGED-NEXT: allocated by cudaMallocManaged here:
  // MANAGED: managed(bool) {{.*}}.cu:[[@LINE+1]]{{$}}
  CUDA(cudaMallocManaged(&Array, 400));
  markLast(Array, 100, Bug);
  EXPECT(Array[99] == 7);
  CUDA(cudaFree(Array));
}

SCENARIO(pinned) {
  void *Array;
  // PINNED: ERROR: CudaSanitizer: global-buffer-overflow
  // PINNED: is 0 bytes after the 400-byte region
  // PINNED-NEXT: allocated by cudaMallocHost here:
  // PINNED: pinned(bool) {{.*}}.cu:[[@LINE+1]]{{$}}
  CUDA(cudaMallocHost(&Array, 400));
  markLast((int *)Array, 100, Bug);
  CUDA(cudaFreeHost(Array));
}

static int *devicePointer(void *Host) {
  int *Device;
  CUDA(cudaHostGetDevicePointer(&Device, Host, 0));
  return Device;
}

SCENARIO(mapped) {
  int *Array;
  // MAPPED: ERROR: CudaSanitizer: global-buffer-overflow
  // MAPPED: is 0 bytes after the 400-byte region
  // MAPPED-NEXT: allocated by cudaHostAlloc here:
  // MAPPED: mapped(bool) {{.*}}.cu:[[@LINE+1]]{{$}}
  CUDA(cudaHostAlloc(&Array, 400, cudaHostAllocMapped));
  markLast(devicePointer(Array), 100, Bug);
  EXPECT(Array[99] == 7);
  CUDA(cudaFreeHost(Array));
}

constexpr int PageSize = 4096, PerPage = PageSize / sizeof(int);
alignas(PageSize) static int Pages[2 * PerPage];

SCENARIO(registered) {
  // REGISTERED: ERROR: CudaSanitizer: global-buffer-overflow
  // REGISTERED: is 0 bytes after the 400-byte region
  // REGISTERED-NEXT: by cudaHostRegister here:
  // REGISTERED: registered(bool) {{.*}}.cu:[[@LINE+1]]{{$}}
  CUDA(cudaHostRegister(Pages, 400, cudaHostRegisterMapped));
  markLast(devicePointer(Pages), 100, Bug);
  CUDA(cudaHostUnregister(Pages));
}

// Registering an array in pieces does not make it several objects.
SCENARIO(adjacentRegistrations) {
  CUDA(cudaHostRegister(Pages, PageSize, cudaHostRegisterMapped));
  CUDA(cudaHostRegister(Pages + PerPage, PageSize, cudaHostRegisterMapped));
  mark<<<1, 1>>>(devicePointer(Pages), PerPage + 5);
  CUDA(cudaDeviceSynchronize());
  EXPECT(Pages[PerPage + 5] == 7);
  CUDA(cudaHostUnregister(Pages));
  CUDA(cudaHostUnregister(Pages + PerPage));
}
