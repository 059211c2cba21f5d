// A copy or fill by the host that runs past an allocation is reported at the
// call, in each of its forms.
// RUN: %compile -O2 %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t copyIn 2>&1 | FileCheck %s --check-prefix=COPY-IN
// RUN: not %t copyOut 2>&1 | FileCheck %s --check-prefix=COPY-OUT
// RUN: not %t copyAsync 2>&1 | FileCheck %s --check-prefix=COPY-ASYNC
// RUN: not %t peer 2>&1 | FileCheck %s --check-prefix=PEER
// RUN: not %t peerAsync 2>&1 | FileCheck %s --check-prefix=PEER-ASYNC
// RUN: not %t rows 2>&1 | FileCheck %s --check-prefix=ROWS
// RUN: not %t rowsAsync 2>&1 | FileCheck %s --check-prefix=ROWS-ASYNC
// RUN: not %t box 2>&1 | FileCheck %s --check-prefix=BOX
// RUN: not %t boxAsync 2>&1 | FileCheck %s --check-prefix=BOX-ASYNC
// RUN: not %t boxPeer 2>&1 | FileCheck %s --check-prefix=BOX-PEER
// RUN: not %t toSymbol 2>&1 | FileCheck %s --check-prefix=TO-SYMBOL
// RUN: not %t fromSymbol 2>&1 | FileCheck %s --check-prefix=FROM-SYMBOL
// RUN: not %t setBytes 2>&1 | FileCheck %s --check-prefix=SET-BYTES
// RUN: not %t setAsync 2>&1 | FileCheck %s --check-prefix=SET-ASYNC
// RUN: not %t setRows 2>&1 | FileCheck %s --check-prefix=SET-ROWS
// RUN: not %t setBox 2>&1 | FileCheck %s --check-prefix=SET-BOX
// RUN: not %t copyNode 2>&1 | FileCheck %s --check-prefix=COPY-NODE
// RUN: not %t setNode 2>&1 | FileCheck %s --check-prefix=SET-NODE

#include "Scenario.h"
#include <type_traits>

constexpr auto In = cudaMemcpyHostToDevice, Out = cudaMemcpyDeviceToHost,
               Any = cudaMemcpyDefault;

static char Host[256];
static char *Small, *Large;

__global__ void clear(char *Bytes) { Bytes[threadIdx.x] = 0; }

static void setUp() {
  Small = (char *)zeros(16);
  Large = (char *)zeros(64);
  clear<<<1, 64>>>(Small);
}

__device__ char Variable[64];

template <class Parameters> static const Parameters *boxOf(bool Bug) {
  static Parameters P;
  P.srcPtr = {Large, 16, 16, 2};
  P.dstPtr = {Small, 16, 16, 2};
  P.dstPos = {Bug, 0, 0};
  P.extent = {16, 2, 2};
  if constexpr (std::is_same_v<Parameters, cudaMemcpy3DParms>)
    P.kind = Any;
  return &P;
}

SCENARIO(copyIn) {
  setUp();
  // COPY-IN: the 64-byte
  // COPY-IN: SUMMARY: CudaSanitizer: api-out-of-bounds {{.*}}.cu:[[@LINE+1]] in copyIn
  CUDA(cudaMemcpy(Small, Host, 64 + Bug, In));
}

SCENARIO(copyOut) {
  setUp();
  // COPY-OUT: the 64-byte
  // COPY-OUT: SUMMARY: CudaSanitizer: api-out-of-bounds {{.*}}.cu:[[@LINE+1]] in copyOut
  CUDA(cudaMemcpy(Host, Small + 4 + Bug, 60, Out));
}

SCENARIO(copyAsync) {
  setUp();
  // COPY-ASYNC: the 64-byte
  // COPY-ASYNC: SUMMARY: CudaSanitizer: api-out-of-bounds {{.*}}.cu:[[@LINE+1]] in copyAsync
  CUDA(cudaMemcpyAsync(Small, Large, 64 + Bug, Any));
}

SCENARIO(peer) {
  setUp();
  // PEER: the 64-byte
  // PEER: SUMMARY: CudaSanitizer: api-out-of-bounds {{.*}}.cu:[[@LINE+1]] in peer
  CUDA(cudaMemcpyPeer(Small, 0, Large, 0, 64 + Bug));
}

SCENARIO(peerAsync) {
  setUp();
  // PEER-ASYNC: the 64-byte
  // PEER-ASYNC: SUMMARY: CudaSanitizer: api-out-of-bounds {{.*}}.cu:[[@LINE+1]] in peerAsync
  CUDA(cudaMemcpyPeerAsync(Large, 0, Small, 0, 64 + Bug));
}

SCENARIO(rows) {
  setUp();
  // ROWS: the 64-byte
  // ROWS: SUMMARY: CudaSanitizer: api-out-of-bounds {{.*}}.cu:[[@LINE+1]] in rows
  CUDA(cudaMemcpy2D(Small, 16 + Bug, Host, 16, 16, 4, In));
}

SCENARIO(rowsAsync) {
  setUp();
  // ROWS-ASYNC: the 64-byte
  // ROWS-ASYNC: SUMMARY: CudaSanitizer: api-out-of-bounds {{.*}}.cu:[[@LINE+1]] in rowsAsync
  CUDA(cudaMemcpy2DAsync(Host, 16, Small, 16, 16, 4 + Bug, Out));
}

SCENARIO(box) {
  setUp();
  // BOX: the 64-byte
  // BOX: SUMMARY: CudaSanitizer: api-out-of-bounds {{.*}}.cu:[[@LINE+1]] in box
  CUDA(cudaMemcpy3D(boxOf<cudaMemcpy3DParms>(Bug)));
}

SCENARIO(boxAsync) {
  setUp();
  // BOX-ASYNC: the 64-byte
  // BOX-ASYNC: SUMMARY: CudaSanitizer: api-out-of-bounds {{.*}}.cu:[[@LINE+1]] in boxAsync
  CUDA(cudaMemcpy3DAsync(boxOf<cudaMemcpy3DParms>(Bug)));
}

SCENARIO(boxPeer) {
  setUp();
  // BOX-PEER: the 64-byte
  // BOX-PEER: SUMMARY: CudaSanitizer: api-out-of-bounds {{.*}}.cu:[[@LINE+1]] in boxPeer
  CUDA(cudaMemcpy3DPeer(boxOf<cudaMemcpy3DPeerParms>(Bug)));
}

SCENARIO(toSymbol) {
  setUp();
  // TO-SYMBOL: the 64-byte
  // TO-SYMBOL: SUMMARY: CudaSanitizer: api-out-of-bounds {{.*}}.cu:[[@LINE+1]] in toSymbol
  CUDA(cudaMemcpyToSymbol(Variable, Host, 64, Bug));
}

SCENARIO(fromSymbol) {
  setUp();
  // FROM-SYMBOL: the 64-byte
  // FROM-SYMBOL: SUMMARY: CudaSanitizer: api-out-of-bounds {{.*}}.cu:[[@LINE+1]] in fromSymbol
  CUDA(cudaMemcpyFromSymbolAsync(Large, Variable, 64 + Bug, 0, Any));
}

SCENARIO(setBytes) {
  setUp();
  // SET-BYTES: the 64-byte
  // SET-BYTES: SUMMARY: CudaSanitizer: api-out-of-bounds {{.*}}.cu:[[@LINE+1]] in setBytes
  CUDA(cudaMemset(Small, 0, 64 + Bug));
}

SCENARIO(setAsync) {
  setUp();
  // SET-ASYNC: the 64-byte
  // SET-ASYNC: SUMMARY: CudaSanitizer: api-out-of-bounds {{.*}}.cu:[[@LINE+1]] in setAsync
  CUDA(cudaMemsetAsync(Small, 0, 64 + Bug));
}

SCENARIO(setRows) {
  setUp();
  // SET-ROWS: the 64-byte
  // SET-ROWS: SUMMARY: CudaSanitizer: api-out-of-bounds {{.*}}.cu:[[@LINE+1]] in setRows
  CUDA(cudaMemset2D(Small, 24, 0, 16 + Bug, 3));
}

SCENARIO(setBox) {
  setUp();
  // SET-BOX: the 64-byte
  // SET-BOX: SUMMARY: CudaSanitizer: api-out-of-bounds {{.*}}.cu:[[@LINE+1]] in setBox
  CUDA(cudaMemset3DAsync({Small, 16, 16, 2}, 0, {16, 2, 2U + Bug}));
}

SCENARIO(copyNode) {
  setUp();
  cudaGraph_t G;
  cudaGraphNode_t N;
  CUDA(cudaGraphCreate(&G, 0));
  // COPY-NODE: SUMMARY: CudaSanitizer: api-out-of-bounds {{.*}}.cu:[[@LINE+1]] in
  CUDA(cudaGraphAddMemcpyNode1D(&N, G, nullptr, 0, Small, Host, 64 + Bug, In));
}

SCENARIO(setNode) {
  setUp();
  cudaGraph_t Graph;
  cudaGraphNode_t Node;
  CUDA(cudaGraphCreate(&Graph, 0));
  cudaMemsetParams Fill = {Small, 0, 0, 4, 16U + Bug, 1};
  // SET-NODE: SUMMARY: CudaSanitizer: api-out-of-bounds {{.*}}.cu:[[@LINE+1]] in
  CUDA(cudaGraphAddMemsetNode(&Node, Graph, nullptr, 0, &Fill));
}

SCENARIO(nothingAtTheEnd) {
  setUp();
  CUDA(cudaMemset(Small + 64, 0, 0));
  CUDA(cudaMemset2D(Small + 64, 16, 0, 16, 0));
}
