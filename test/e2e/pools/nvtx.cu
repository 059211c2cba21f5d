// The regions of a pool that is annotated with NVTX's memory API.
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

#include "Inputs/Nvtx.h"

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
  const nvtxMemVirtualRangeDesc_t Range = {(4 - Bug) * sizeof(int), Fresh};
  auto B = describe<nvtxMemMarkInitializedBatch_t>();
  B.regionType = NVTX_MEM_TYPE_VIRTUAL_ADDRESS;
  B.regionDescCount = 1;
  B.regionDescElementSize = sizeof Range;
  B.regionDescElements = &Range;
  nvtxMemCudaMarkInitialized(Arena::domain(), nullptr, 0, &B);
  increment<<<1, 4>>>(Fresh);
  CUDA(cudaDeviceSynchronize());
}
