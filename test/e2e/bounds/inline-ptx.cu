// Accesses in inline PTX and NVVM intrinsics are checked like any other.
// RUN: %compile --offload-arch=sm_90 %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t vectorLoad 2>&1 | FileCheck %s --check-prefix=VECTOR-LOAD
// RUN: not %t farJump 2>&1 | FileCheck %s --check-prefix=FAR-JUMP
// RUN: not %t misaligned 2>&1 | FileCheck %s --check-prefix=MISALIGNED
// RUN: not %t predicate 2>&1 | FileCheck %s --check-prefix=PREDICATE
// RUN: not %t atom 2>&1 | FileCheck %s --check-prefix=ATOM
// RUN: not %t red 2>&1 | FileCheck %s --check-prefix=RED
// RUN: not %t intoNeighbour 2>&1 | FileCheck %s --check-prefix=INTO-NEIGHBOUR
// RUN: not %t swizzle 2>&1 | FileCheck %s --check-prefix=SWIZZLE
// RUN: not %t zeroFill 2>&1 | FileCheck %s --check-prefix=ZERO-FILL
// RUN: not %t copyTarget 2>&1 | FileCheck %s --check-prefix=COPY-TARGET
// RUN: not %t ignoreSource 2>&1 | FileCheck %s --check-prefix=IGNORE-SOURCE
// RUN: not %t pipeline 2>&1 | FileCheck %s --check-prefix=PIPELINE
// RUN: not %t bulkSource 2>&1 | FileCheck %s --check-prefix=BULK-SOURCE
// RUN: not %t bulkTarget 2>&1 | FileCheck %s --check-prefix=BULK-TARGET
// RUN: not %t bulkStore 2>&1 | FileCheck %s --check-prefix=BULK-STORE
// RUN: not %t barrierIntrinsic 2>&1 | FileCheck %s --check-prefix=BARRIER-INTRINSIC
// RUN: not %t barrierWait 2>&1 | FileCheck %s --check-prefix=BARRIER-WAIT

#include "Scenario.h"

#include <cuda_pipeline_primitives.h>

__device__ unsigned sharedAddress(const void *Pointer) {
  return __cvta_generic_to_shared(Pointer);
}

__global__ void loadPair(const int *In, int *Out, long Bytes) {
  int X, Y;
  // VECTOR-LOAD: READ of size 8
  // VECTOR-LOAD: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  asm("ld.global.nc.L1::no_allocate.v2.s32 {%0, %1}, [%2+8];"
      : "=r"(X), "=r"(Y)
      : "l"(__cvta_generic_to_global(In) + Bytes));
  // FAR-JUMP: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE-3]]:
  // MISALIGNED: SUMMARY: CudaSanitizer: misaligned-access {{.*}}.cu:[[@LINE-4]]:
  *Out = X + Y;
}

SCENARIO(vectorLoad) {
  int *Out = zeros(1);
  loadPair<<<1, 1>>>(iota(4 - Bug), Out, 0);
  EXPECT(fetch(Out) == 5);
}

SCENARIO(farJump) {
  int *In = iota(4), *Other = iota(8), *Out = zeros(1);
  loadPair<<<1, 1>>>(In, Out, Bug ? (long)(Other + 2) - (long)In : -8);
  EXPECT(fetch(Out) == 1);
}

SCENARIO(misaligned) {
  int *Out = zeros(1);
  loadPair<<<1, 1>>>(iota(8), Out, Bug ? 4 : 8);
  EXPECT(fetch(Out) == 9);
}

__global__ void storeBelow(int *Out, int Count) {
  // PREDICATE: WRITE of size 4 {{.*}} by thread (10,0,0)
  // PREDICATE: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  asm volatile("{ .reg .pred p; .reg .u64 a;\n"
               "setp.ge.s32 p, %1, %2; mad.wide.s32 a, %1, 4, %0;\n"
               "prefetch.global.L2 [%0+256];\n"
               "@!p st.relaxed.gpu.global.u32 [a], 1; }" ::"l"(Out),
               "r"(threadIdx.x), "r"(Count)
               : "memory");
}

SCENARIO(predicate) {
  int *Out = zeros(10);
  storeBelow<<<1, 32>>>(Out, 10 + Bug);
  EXPECT(sum(Out, 10) == 10);
}

__global__ void update(int *Data, int AtomIndex, int RedIndex) {
  int Old;
  // ATOM: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  asm volatile("atom.add.s32 %0, [%1], 1;" : "=r"(Old) : "l"(Data + AtomIndex));
  // RED: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  asm volatile("red.global.add.s32 [%0], 2;" ::"l"(Data + RedIndex));
}

SCENARIO(atom) {
  int *Data = zeros(2);
  update<<<1, 1>>>(Data, 1 + Bug, 0);
  EXPECT(sum(Data, 2) == 3);
}

SCENARIO(red) {
  int *Data = zeros(2);
  update<<<1, 1>>>(Data, 0, 1 + Bug);
  EXPECT(sum(Data, 2) == 3);
}

__device__ void storeShared(unsigned Address, int Value) {
  // INTO-NEIGHBOUR: is 0 bytes after the 128-byte shared variable 'Keys'
  // INTO-NEIGHBOUR: SUMMARY: CudaSanitizer: shared-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  asm volatile("st.shared.u32 [%0], %1;" ::"r"(Address), "r"(Value) : "memory");
}

__global__ void walk(int *Out, int Count) {
  __shared__ int Keys[32], Values[32];
  unsigned Key = sharedAddress(Keys), Value = sharedAddress(Values);
  for (int I = 0; I < Count; ++I, Key += 4) {
    storeShared(Key, I);
    storeShared(Value + I % 32 * 4, 1);
  }
  *Out = Keys[31] + Values[31];
}

SCENARIO(intoNeighbour) {
  int *Out = zeros(1);
  walk<<<1, 1>>>(Out, 32 + Bug);
  EXPECT(fetch(Out) == 32);
}

// The conversion that CUTLASS uses.
__device__ unsigned convert(const void *Pointer) {
  unsigned Address;
  asm("{ .reg .u64 a; cvta.to.shared.u64 a, %1; cvt.u32.u64 %0, a; }"
      : "=r"(Address)
      : "l"(Pointer));
  return Address;
}

__device__ int loadShared(unsigned Address) {
  int Value;
  // SWIZZLE: SUMMARY: CudaSanitizer: shared-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  asm volatile("ld.shared.u32 %0, [%1];"
               : "=r"(Value)
               : "r"(Address)
               : "memory");
  return Value;
}

__global__ void swizzled(int *Out, unsigned Shift) {
  __shared__ __align__(128) int Front[32], Back[32];
  const unsigned I = threadIdx.x;
  Front[I] = I;
  Back[I] = 1;
  __syncthreads();
  const unsigned Own = convert(Front) + I * 4;
  const volatile unsigned Stored = Own;
  const volatile unsigned Distance = convert(Back) - convert(Front);
  Out[I] = loadShared((Own + Shift) ^ 16) + loadShared(Stored) +
           loadShared(Own + Distance);
}

SCENARIO(swizzle) {
  int *Out = zeros(32);
  swizzled<<<1, 32>>>(Out, Bug ? 512 : 0);
  EXPECT(sum(Out, 32) == 2 * triangle(32) + 32);
}

__global__ void stage(const int *In, int *Out, int Count, int Slot) {
  __shared__ __align__(16) int Tile[16];
  const int First = threadIdx.x * 4;
  // ZERO-FILL: READ of size 12 {{.*}} by thread (1,0,0)
  // ZERO-FILL: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(
                   sharedAddress(Tile + First + (First == 12 ? Slot : 0))),
               "l"(In + First), "r"(4 * max(0, min(4, Count - First)))
               : "memory");
  // COPY-TARGET: WRITE of size 16 {{.*}} by thread (3,0,0)
  // COPY-TARGET: SUMMARY: CudaSanitizer: shared-buffer-overflow {{.*}}.cu:[[@LINE-5]]:
  asm volatile("cp.async.wait_all;" ::: "memory");
  for (int I = First; I < First + 4; ++I)
    Out[I] = Tile[I];
}

SCENARIO(zeroFill) {
  int *Out = zeros(16);
  stage<<<1, 4>>>(iota(6), Out, 6 + Bug, 0);
  EXPECT(sum(Out, 16) == triangle(6));
}

SCENARIO(copyTarget) {
  int *Out = zeros(16);
  stage<<<1, 4>>>(iota(4), Out, 4, Bug ? 4 : 0);
  EXPECT(sum(Out, 16) == triangle(4));
}

__global__ void stageOrIgnore(const int *In, int *Out, int Count) {
  __shared__ int Tile[8];
  // IGNORE-SOURCE: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  asm volatile("{ .reg .pred p; setp.ge.u32 p, %2, %3;\n"
               "cp.async.ca.shared.global [%0], [%1], 4, p;\n"
               "cp.async.wait_all; }" ::"r"(sharedAddress(Tile + threadIdx.x)),
               "l"(In + threadIdx.x), "r"(threadIdx.x), "r"(Count)
               : "memory");
  Out[threadIdx.x] = Tile[threadIdx.x];
}

SCENARIO(ignoreSource) {
  int *Out = zeros(8);
  stageOrIgnore<<<1, 8>>>(iota(5), Out, 5 + Bug);
  EXPECT(sum(Out, 8) == triangle(5));
}

__global__ void pipelined(const int *In, int *Out, int Slot) {
  __shared__ int Tile[8];
  // PIPELINE: SUMMARY: CudaSanitizer: shared-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  __pipeline_memcpy_async(Tile + threadIdx.x + Slot, In + threadIdx.x, 4);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  Out[threadIdx.x] = Tile[threadIdx.x];
}

SCENARIO(pipeline) {
  int *Out = zeros(8);
  pipelined<<<1, 8>>>(iota(8), Out, Bug);
  EXPECT(sum(Out, 8) == triangle(8));
}

__global__ void bulk(const int *In, int *Out, int Bytes, int Slot, int Waited) {
  __shared__ __align__(16) int Tile[16];
  __shared__ long Barriers[2];
  // BARRIER-INTRINSIC: WRITE of size 8
  // BARRIER-INTRINSIC: SUMMARY: CudaSanitizer: shared-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  __nvvm_mbarrier_init(Barriers + Slot, 1);
  const unsigned Barrier = sharedAddress(Barriers + Slot);
  asm volatile(
      "fence.proxy.async;\n"
      "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(Barrier),
      "r"(Bytes)
      : "memory");
  // BULK-SOURCE: READ of size 64
  // BULK-SOURCE: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::"
               "bytes [%0], [%1], %2, [%3];" ::"r"(sharedAddress(Tile)),
               "l"(In), "r"(Bytes), "r"(Barrier)
               : "memory");
  // BULK-TARGET: WRITE of size 80
  // BULK-TARGET: SUMMARY: CudaSanitizer: shared-buffer-overflow {{.*}}.cu:[[@LINE-5]]:
  // BARRIER-WAIT: READ of size 8
  // BARRIER-WAIT: SUMMARY: CudaSanitizer: shared-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  asm volatile("{ .reg .pred p; again:\n"
               "mbarrier.try_wait.parity.shared::cta.b64 p, [%0], 0;\n"
               "@p bra done; bra again; done: }" ::"r"(sharedAddress(Barriers) +
                                                       Waited * 8)
               : "memory");
  // BULK-STORE: WRITE of size 64
  // BULK-STORE: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  asm volatile(
      "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 64;\n"
      "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::"l"(Out),
      "r"(sharedAddress(Tile))
      : "memory");
}

static void copyInBulk(int InCount, int OutCount, int Bytes, int Slot,
                       int Waited) {
  int *Out = zeros(OutCount);
  bulk<<<1, 1>>>(iota(InCount), Out, Bytes, Slot, Waited);
  EXPECT(sum(Out, 16) == triangle(16));
}

SCENARIO(bulkSource) { copyInBulk(16 - Bug, 16, 64, 0, 0); }
SCENARIO(bulkTarget) { copyInBulk(20, 16, Bug ? 80 : 64, 0, 0); }
SCENARIO(bulkStore) { copyInBulk(16, 16 - Bug, 64, 0, 0); }
SCENARIO(barrierIntrinsic) { copyInBulk(16, 16, 64, 1 + Bug, 1); }
SCENARIO(barrierWait) { copyInBulk(16, 16, 64, 1, 1 + Bug); }
