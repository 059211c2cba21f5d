// The regions of a pool that is annotated with NVTX's memory API.
// REQUIRES: nvtx-memory
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t adjacent 2>&1 | FileCheck %s --check-prefix=ADJACENT
// RUN: not %t intoGap 2>&1 | FileCheck %s --check-prefix=GAP
// RUN: not %t released 2>&1 | FileCheck %s --check-prefix=RELEASED
// RUN: not %t afterReset 2>&1 | FileCheck %s --check-prefix=RESET
// RUN: not %t resized 2>&1 | FileCheck %s --check-prefix=RESIZED
// RUN: not %t releasedTwice 2>&1 | FileCheck %s --check-prefix=TWICE
// RUN: not %t copied 2>&1 | FileCheck %s --check-prefix=COPIED
// RUN: not %t readOnly 2>&1 | FileCheck %s --check-prefix=READ-ONLY
// RUN: not %t atomicsOnly 2>&1 | FileCheck %s --check-prefix=ATOMICS
// RUN: not %t boundPermissions 2>&1 | FileCheck %s --check-prefix=BOUND
// RUN: not %t namedAllocation 2>&1 | FileCheck %s --check-prefix=NAMED
// RUN: not %t markedInitialized 2>&1 | FileCheck %s --check-prefix=UNINIT
// RUN: not %t markedInStream 2>&1 | FileCheck %s --check-prefix=UNINIT
// RUN: not %t destroyedPermissions 2>&1 | FileCheck %s --check-prefix=BOUND
// RUN: not %t inheritedAtBinding 2>&1 | FileCheck %s --check-prefix=BOUND
// RUN: not %t layout 2>&1 | FileCheck %s --check-prefix=LAYOUT
// RUN: not %t processWide 2>&1 | FileCheck %s --check-prefix=PROCESS-WIDE
// RUN: not %t processWideReset 2>&1 | FileCheck %s --check-prefix=PROCESS-WIDE
// RUN: not %t heapByAddress 2>&1 | FileCheck %s --check-prefix=BY-ADDRESS
// RUN: not %t nested 2>&1 | FileCheck %s --check-prefix=NESTED

#include "Inputs/Nvtx.h"

#include <thread>

constexpr uint32_t Read = NVTX_MEM_PERMISSIONS_REGION_FLAGS_READ;

__global__ void increment(int *Out, int Offset = 0) {
  ++Out[int(threadIdx.x) + Offset];
}

__global__ void countInto(const int *In, int *Out) {
  atomicAdd(Out, In[threadIdx.x]);
}

// ADJACENT: ERROR: CudaSanitizer: global-buffer-overflow
// ADJACENT: 0 bytes after the 40-byte region 'weights' of pool 'model'
// ADJACENT-NEXT: allocated by nvtxMemRegionsRegister here:
// ADJACENT-NEXT: #0 {{.*}}take
// ADJACENT: in the NVTX range 'train/forward'
SCENARIO(adjacent) {
  Arena Pool("model");
  int *Weights = Pool.take(10, "weights"), *Biases = Pool.take(3, "biases");
  nvtxRangePushA("train");
  nvtxRangePushA("load");
  nvtxRangePop();
  nvtxRangePushW(L"forward");
  increment<<<1, 10 + Bug>>>(Weights);
  nvtxRangePop();
  nvtxRangePop();
  // An end pointer and a one-based one lie in the neighbour.
  increment<<<1, 1>>>(Weights + 10, -1);
  increment<<<1, 3>>>(Biases - 1, 1);
  EXPECT(sum(Weights, 10) == 11 && sum(Biases, 3) == 3);
}

// GAP: 0 bytes after the 16-byte region 'last' of pool 'sparse'
SCENARIO(intoGap) {
  Arena Pool("sparse");
  int *Last = Pool.take(4, "last");
  increment<<<1, 2 + Bug>>>(Last + 2);
  Pool.close();
  increment<<<1, 64>>>(Pool.Base);
  EXPECT(sum(Pool.Base, 64) == 66);
}

// RELEASED: ERROR: CudaSanitizer: use-after-free
// RELEASED: inside the 32-byte region 'scratch'
// RELEASED-NEXT: freed by nvtxMemRegionsUnregister here:
SCENARIO(released) {
  Arena Pool("step");
  int *Scratch = Pool.take(8, "scratch"), *Kept = Pool.take(8, "kept");
  // The release does not wait for these.
  for (int Launch = 0; Launch < 20; ++Launch)
    increment<<<1, 8>>>(Scratch);
  Arena::release(Scratch);
  increment<<<1, 8>>>(Bug ? Scratch : Kept);
  EXPECT(sum(Kept, 8) == 8);
}

// RESET: region 'old'
// RESET-NEXT: freed by nvtxMemHeapReset here:
SCENARIO(afterReset) {
  Arena Pool("frame");
  Pool.take(4, "first");
  int *Old = Pool.take(4, "old");
  Pool.reset();
  int *New = Pool.take(Bug ? 4 : 8, "new");
  increment<<<1, 4>>>(Bug ? Old : New, Bug ? 0 : 4);
  EXPECT(sum(New, 8) == 4);
}

// RESIZED: 0 bytes after the 16-byte region 'list'
SCENARIO(resized) {
  int *List = Arena("lists").take(8, "list");
  Arena::resize(List, 16);
  increment<<<1, 16>>>(List);
  Arena::resize(List, 4);
  increment<<<1, 4 + Bug>>>(List);
  EXPECT(sum(List, 4) == 8);
}

// TWICE: ERROR: CudaSanitizer: double-free
// TWICE: region 'once'
SCENARIO(releasedTwice) {
  Arena Pool("pool");
  const int *Empty = Pool.take(0, ""), *Once = Pool.take(4, "once");
  Arena::release(Empty);
  Arena::release(Once);
  if (Bug)
    Arena::release(Once);
}

// COPIED: ERROR: CudaSanitizer: api-out-of-bounds
// COPIED: region 'short'
SCENARIO(copied) {
  Arena Pool("pool");
  int *Short = Pool.take(4, "short");
  CUDA(cudaMemset(Pool.Base, 0, 1024 * sizeof(int)));
  CUDA(cudaMemset(Short, 0, (4 + Bug) * sizeof(int)));
}

// READ-ONLY: ERROR: CudaSanitizer: permission-violation
// READ-ONLY-NEXT: WRITE of size 4
// READ-ONLY: region 'frozen' of pool 'model'
SCENARIO(readOnly) {
  Arena Pool("model");
  int *Frozen = Pool.take(8, "frozen"), *Total = Pool.take(1, "total");
  increment<<<1, 8>>>(Frozen);
  Arena::permit(Frozen, NVTX_MEM_PERMISSIONS_REGION_FLAGS_READ);
  countInto<<<1, 8>>>(Frozen, Total);
  if (!Bug)
    Arena::permit(Frozen, NVTX_MEM_PERMISSIONS_REGION_FLAGS_RESET);
  increment<<<1, 8>>>(Frozen);
  EXPECT(fetch(Total) == 8);
}

// ATOMICS: SUMMARY: CudaSanitizer: permission-violation {{.*}} in increment
SCENARIO(atomicsOnly) {
  int *Counter = zeros(1);
  Arena::permit(Counter, NVTX_MEM_PERMISSIONS_REGION_FLAGS_READ |
                             NVTX_MEM_PERMISSIONS_REGION_FLAGS_ATOMIC);
  countInto<<<1, 4>>>(iota(4), Counter);
  if (Bug)
    increment<<<1, 1>>>(Counter);
  EXPECT(fetch(Counter) == triangle(4));
}

// BOUND: ERROR: CudaSanitizer: permission-violation
// BOUND: region 'input'
SCENARIO(boundPermissions) {
  Arena Pool("pool");
  int *Input = Pool.take(4, "input"), *Output = Pool.take(4, "output");
  nvtxMemPermissionsHandle_t Set = nvtxMemPermissionsCreate(
      Arena::domain(), NVTX_MEM_PERMISSIONS_CREATE_FLAGS_EXCLUDE_GLOBAL_WRITE);
  Arena::permit(Output,
                NVTX_MEM_PERMISSIONS_REGION_FLAGS_READ |
                    NVTX_MEM_PERMISSIONS_REGION_FLAGS_WRITE,
                Set);
  nvtxMemPermissionsBind(Arena::domain(), Set,
                         NVTX_MEM_PERMISSIONS_BIND_SCOPE_CUDA_STREAM, 0);
  increment<<<1, 4>>>(Bug ? Input : Output);
  nvtxMemPermissionsUnbind(Arena::domain(),
                           NVTX_MEM_PERMISSIONS_BIND_SCOPE_CUDA_STREAM);
  nvtxMemPermissionsDestroy(Arena::domain(), Set);
  increment<<<1, 4>>>(Input);
  EXPECT(sum(Input, 4) == 4 && sum(Output, 4) == 4);
}

// NAMED: 0 bytes after the 16-byte region 'a <b>?c' [
SCENARIO(namedAllocation) {
  int *Plain = zeros(4);
  Arena::rename(Plain, "a <b>\nc");
  increment<<<1, 4 + Bug>>>(Plain);
  EXPECT(sum(Plain, 4) == 4);
}

// UNINIT: ERROR: CudaSanitizer: uninitialized-read
SCENARIO(markedInitialized) {
  int *Fresh = nullptr;
  CUDA(cudaMalloc(&Fresh, 4 * sizeof(int)));
  Arena::markInitialized(Fresh, 4 - Bug, nullptr);
  increment<<<1, 4>>>(Fresh);
  CUDA(cudaDeviceSynchronize());
}

SCENARIO(markedInStream) {
  cudaStream_t Stream;
  int *Fresh = nullptr;
  CUDA(cudaStreamCreateWithFlags(&Stream, cudaStreamNonBlocking));
  CUDA(cudaMallocAsync(&Fresh, 4 * sizeof(int), Stream));
  Arena::markInitialized(Fresh, 4 - Bug, Stream);
  increment<<<1, 4, 0, Stream>>>(Fresh);
  CUDA(cudaFreeAsync(Fresh, Stream));
  CUDA(cudaStreamSynchronize(Stream));
}

static void bindToStreams(nvtxMemPermissionsHandle_t Set) {
  nvtxMemPermissionsBind(Arena::domain(), Set,
                         NVTX_MEM_PERMISSIONS_BIND_SCOPE_CUDA_STREAM, 0);
}

// Destroying a set unbinds it, whichever thread does so.
SCENARIO(destroyedPermissions) {
  int *Input = Arena("pool").take(4, "input");
  nvtxMemPermissionsHandle_t Set = nvtxMemPermissionsCreate(Arena::domain(), 0);
  Arena::permit(Input, Read, Set);
  bindToStreams(Set);
  if (!Bug)
    std::thread(nvtxMemPermissionsDestroy, Arena::domain(), Set).join();
  increment<<<1, 4>>>(Input);
  EXPECT(sum(Input, 4) == 4);
}

SCENARIO(inheritedAtBinding) {
  int *Input = Arena("pool").take(4, "input");
  nvtxMemPermissionsHandle_t Set = nvtxMemPermissionsCreate(Arena::domain(), 0);
  bindToStreams(Set);
  Arena::permit(Input, Read);
  if (Bug)
    bindToStreams(Set);
  increment<<<1, 4>>>(Input);
  nvtxMemPermissionsDestroy(Arena::domain(), Set);
  EXPECT(sum(Input, 4) == 4);
}

// A layout's regions have no bounds, may overlap, and restrict only their own
// bytes, by whichever pointer those are reached.
// LAYOUT: ERROR: CudaSanitizer: permission-violation
// LAYOUT: 0 bytes inside the 32-byte region 'constants' of pool 'record'
SCENARIO(layout) {
  Arena Record("record", zeros(64), 64, NVTX_MEM_HEAP_USAGE_TYPE_LAYOUT);
  int *Header = Record.take(4, "header");
  Record.Next += 4;
  int *Constants = Record.take(8, "constants");
  Record.Next -= 2;
  int *Tail = Record.take(2, "tail");
  Arena::permit(Tail, Read | NVTX_MEM_PERMISSIONS_REGION_FLAGS_WRITE);
  Arena::permit(Constants, Read);
  increment<<<1, 8 + Bug>>>(Header);
  increment<<<1, 50>>>(Tail);
  Record.close();
  increment<<<1, 64>>>(Header);
  EXPECT(sum(Header, 64) == 8 + 50 + 64);
}

// PROCESS-WIDE: ERROR: CudaSanitizer: permission-violation
// PROCESS-WIDE: region 'part'
SCENARIO(processWide) {
  int *Part = Arena(zeros(32)).take(8, "part");
  increment<<<1, 32>>>(Part);
  Arena::permit(Part, Read);
  if (!Bug)
    Arena::release(Part);
  increment<<<1, 32>>>(Part);
  EXPECT(sum(Part, 32) == 64);
}

SCENARIO(processWideReset) {
  Arena Process(zeros(32));
  Arena::permit(Process.take(8, "part"), Read);
  if (!Bug)
    Process.reset();
  increment<<<1, 32>>>(Process.Base);
  EXPECT(sum(Process.Base, 32) == 32);
}

// BY-ADDRESS: no region of the pool has been handed out
SCENARIO(heapByAddress) {
  const Arena Pool("pool");
  EXPECT(static_cast<void *>(Pool.Heap) == Pool.Base);
  if (!Bug)
    nvtxMemHeapUnregister(Arena::domain(),
                          reinterpret_cast<nvtxMemHeapHandle_t>(Pool.Base));
  increment<<<1, 8>>>(Pool.Base);
  EXPECT(sum(Pool.Base, 8) == 8);
}

// NESTED: 0 bytes after the 16-byte region 'item' of pool 'inner'
SCENARIO(nested) {
  Arena Outer("outer");
  int *Slab = Outer.take(64, "slab");
  Arena Inner("inner", Slab, 32, NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR);
  increment<<<1, 4 + Bug>>>(Inner.take(4, "item"));
  // The rest of the slab is no part of the inner heap.
  increment<<<1, 32>>>(Slab + 32);
  Inner.close();
  increment<<<1, 64>>>(Slab);
  EXPECT(sum(Slab, 64) == 4 + 32 + 64);
  Arena::release(Slab);
}
