// Accesses that the CPU device cannot run: warp-wide ones, and those to another
// block's shared memory.
// REQUIRES: gpu-device
// RUN: %compile --offload-arch=sm_90 %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t loadMatrix 2>&1 | FileCheck %s --check-prefix=LOAD-MATRIX
// RUN: not %t storeMatrix 2>&1 | FileCheck %s --check-prefix=STORE-MATRIX
// RUN: not %t loadTile 2>&1 | FileCheck %s --check-prefix=LOAD-TILE
// RUN: not %t storeTile 2>&1 | FileCheck %s --check-prefix=STORE-TILE
// RUN: not %t tileInPtx 2>&1 | FileCheck %s --check-prefix=TILE-IN-PTX
// RUN: not %t bulkReduction 2>&1 | FileCheck %s --check-prefix=BULK-REDUCTION
// RUN: not %t mappedStore 2>&1 | FileCheck %s --check-prefix=MAPPED-STORE
// RUN: not %t mappedAtomic 2>&1 | FileCheck %s --check-prefix=MAPPED-ATOMIC
// RUN: not %t clusterLoad 2>&1 | FileCheck %s --check-prefix=CLUSTER-LOAD
// RUN: not %t asyncStore 2>&1 | FileCheck %s --check-prefix=ASYNC-STORE

#include "Scenario.h"

#include <mma.h>

namespace wmma = nvcuda::wmma;

__device__ unsigned sharedAddress(const void *Pointer) {
  return __cvta_generic_to_shared(Pointer);
}

// The lanes that name no row hold addresses beyond the arrays.
__global__ void copyRows(int *Out, int LoadShift, int StoreShift) {
  __shared__ __align__(16) int From[16][4], To[8][4];
  const int Lane = threadIdx.x;
  From[Lane / 4][Lane % 4] = 1;
  From[8 + Lane / 4][Lane % 4] = 2;
  __syncwarp();
  int Upper, Lower;
  // LOAD-MATRIX: READ of size 16 {{.*}} by thread (15,0,0)
  // LOAD-MATRIX: SUMMARY: CudaSanitizer: shared-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
               : "=r"(Upper), "=r"(Lower)
               : "r"(sharedAddress(From) + (Lane + LoadShift) * 16)
               : "memory");
  // STORE-MATRIX: WRITE of size 16 {{.*}} by thread (7,0,0)
  // STORE-MATRIX: SUMMARY: CudaSanitizer: shared-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  asm volatile("stmatrix.sync.aligned.m8n8.x1.shared.b16 [%0], {%1};" ::"r"(
                   sharedAddress(To) + (Lane + StoreShift) * 16),
               "r"(Upper + Lower)
               : "memory");
  __syncwarp();
  Out[Lane] = To[Lane / 4][Lane % 4];
}

SCENARIO(loadMatrix) {
  int *Out = zeros(32);
  copyRows<<<1, 32>>>(Out, Bug, 0);
  EXPECT(sum(Out, 32) == 96);
}

SCENARIO(storeMatrix) {
  int *Out = zeros(32);
  copyRows<<<1, 32>>>(Out, 0, Bug);
  EXPECT(sum(Out, 32) == 96);
}

// The tile is 32 by 8, and its last line is shorter than the stride.
constexpr int Stride = 40, ByRows = 31 * Stride + 8,
              ByColumns = 7 * Stride + 32;

__global__ void transposeTile(const int *In, int *Out) {
  wmma::fragment<wmma::accumulator, 32, 8, 16, int> Tile;
  // LOAD-TILE: READ of size 4992
  // LOAD-TILE: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  wmma::load_matrix_sync(Tile, In, Stride, wmma::mem_row_major);
  // STORE-TILE: WRITE of size 1248
  // STORE-TILE: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  wmma::store_matrix_sync(Out, Tile, Stride, wmma::mem_col_major);
}

SCENARIO(loadTile) {
  int *Out = zeros(ByColumns);
  transposeTile<<<1, 32>>>(iota(ByRows - Bug), Out);
  EXPECT(fetch(Out + ByColumns - 1) == ByRows - 1);
}

SCENARIO(storeTile) {
  int *Out = zeros(ByColumns - Bug);
  transposeTile<<<1, 32>>>(iota(ByRows), Out);
  EXPECT(fetch(Out + 1) == Stride);
}

__global__ void fillTile(int *Out) {
  // TILE-IN-PTX: WRITE of size 256
  // TILE-IN-PTX: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  asm volatile("wmma.store.d.sync.aligned.row.m8n8k32.global.s32 [%0], "
               "{%1, %1};" ::"l"(Out),
               "r"(1)
               : "memory");
}

SCENARIO(tileInPtx) {
  int *Out = zeros(64 - Bug);
  fillTile<<<1, 32>>>(Out);
  EXPECT(sum(Out, 64) == 64);
}

__global__ void reduceInBulk(int *Out) {
  __shared__ __align__(16) int Ones[4];
  for (int &One : Ones)
    One = 1;
  // BULK-REDUCTION: WRITE of size 16
  // BULK-REDUCTION: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  asm volatile(
      "fence.proxy.async;\n"
      "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.s32 "
      "[%0], [%1], 16;\n"
      "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::"l"(Out),
      "r"(sharedAddress(Ones))
      : "memory");
}

SCENARIO(bulkReduction) {
  int *Out = iota(4 - Bug);
  reduceInBulk<<<1, 1>>>(Out);
  EXPECT(sum(Out, 4) == triangle(4) + 4);
}

__device__ void syncCluster() {
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

__device__ int *inBlock(int *Own, unsigned Rank) {
  int *Remote;
  asm("mapa.u64 %0, %1, %2;" : "=l"(Remote) : "l"(Own), "r"(Rank));
  return Remote;
}

__device__ unsigned inBlock(unsigned Address, unsigned Rank) {
  asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(Address) : "r"(Rank));
  return Address;
}

enum Form { None, Store, Atomic, ClusterLoad, AsyncStore };

__global__ void exchange(int *Out, Form Wrong) {
  __shared__ int Inbox[4], Mail[4];
  __shared__ long Barrier;
  const unsigned Other = 1 - blockIdx.x;
  const auto Last = [Wrong](Form F) { return 3 + (F == Wrong); };
  const unsigned OwnBarrier = sharedAddress(&Barrier);
  asm volatile("mbarrier.init.shared.b64 [%0], 1;\n"
               "mbarrier.arrive.expect_tx.shared.b64 _, [%0], 4;\n"
               "fence.mbarrier_init.release.cluster;" ::"r"(OwnBarrier)
               : "memory");
  syncCluster();
  // MAPPED-STORE: is 0 bytes after the 16-byte shared variable 'Inbox'
  // MAPPED-STORE: SUMMARY: CudaSanitizer: shared-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  inBlock(Inbox, Other)[Last(Store)] = 1;
  int *Remote = static_cast<int *>(__cluster_map_shared_rank(Inbox, Other));
  // MAPPED-ATOMIC: SUMMARY: CudaSanitizer: shared-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  atomicAdd(Remote + Last(Atomic), 2);
  // ASYNC-STORE: is 0 bytes after the 16-byte shared variable 'Mail'
  // ASYNC-STORE: SUMMARY: CudaSanitizer: shared-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.u32 "
               "[%0], %1, [%2];" ::"r"(inBlock(sharedAddress(Mail), Other) +
                                       4 * Last(AsyncStore)),
               "r"(100), "r"(inBlock(OwnBarrier, Other))
               : "memory");
  asm volatile(
      "{ .reg .pred p; again:\n"
      "mbarrier.try_wait.parity.acquire.cluster.shared.b64 p, [%0], 0;\n"
      "@!p bra again; }" ::"r"(OwnBarrier)
      : "memory");
  syncCluster();
  int Loaded;
  // CLUSTER-LOAD: SUMMARY: CudaSanitizer: shared-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  asm volatile(
      "ld.shared::cluster.u32 %0, [%1];"
      : "=r"(Loaded)
      : "r"(inBlock(sharedAddress(Inbox), Other) + 4 * Last(ClusterLoad))
      : "memory");
  int *volatile OfUnknownOrigin = Remote;
  Out[blockIdx.x] = Loaded + OfUnknownOrigin[3] + Mail[3];
  syncCluster();
}

static void runCluster(Form Wrong) {
  cudaLaunchAttribute Cluster = {};
  Cluster.id = cudaLaunchAttributeClusterDimension;
  Cluster.val.clusterDim = {2, 1, 1};
  const cudaLaunchConfig_t Config = {dim3(2), dim3(1), 0, nullptr, &Cluster, 1};
  int *Out = zeros(2);
  CUDA(cudaLaunchKernelEx(&Config, exchange, Out, Wrong));
  EXPECT(sum(Out, 2) == 2 * 106);
}

SCENARIO(mappedStore) { runCluster(Bug ? Store : None); }
SCENARIO(mappedAtomic) { runCluster(Bug ? Atomic : None); }
SCENARIO(clusterLoad) { runCluster(Bug ? ClusterLoad : None); }
SCENARIO(asyncStore) { runCluster(Bug ? AsyncStore : None); }
