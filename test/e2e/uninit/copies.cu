// Copies are silent and carry the state along, in stream order.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t toDevice 2>&1 | FileCheck %s --check-prefixes=CHECK,TO-DEVICE
// RUN: not %t overPattern 2>&1 | FileCheck %s --check-prefixes=CHECK,OVER-PATTERN
// RUN: not %t shifted 2>&1 | FileCheck %s --check-prefixes=CHECK,SHIFTED
// RUN: not %t peer 2>&1 | FileCheck %s --check-prefixes=CHECK,PEER
// RUN: not %t throughPinned 2>&1 | FileCheck %s --check-prefixes=CHECK,THROUGH-PINNED
// RUN: not %t rows 2>&1 | FileCheck %s --check-prefixes=CHECK,ROWS
// RUN: not %t betweenRows 2>&1 | FileCheck %s --check-prefixes=CHECK,BETWEEN-ROWS
// RUN: not %t layers 2>&1 | FileCheck %s --check-prefixes=CHECK,LAYERS
// RUN: not %t inOrder 2>&1 | FileCheck %s --check-prefixes=CHECK,IN-ORDER
// RUN: not %t graphFill 2>&1 | FileCheck %s --check-prefixes=CHECK,GRAPH-FILL
// RUN: not %t graphCopy 2>&1 | FileCheck %s --check-prefixes=CHECK,GRAPH-COPY
// RUN: not %t graphAllocation 2>&1 | FileCheck %s --check-prefixes=CHECK,GRAPH-ALLOCATION
// RUN: not %t structs 2>&1 | FileCheck %s --check-prefixes=CHECK,STRUCTS
// RUN: not %t kernelMemcpy 2>&1 | FileCheck %s --check-prefixes=CHECK,KERNEL-MEMCPY

#include "Inputs/Memory.h"

constexpr auto Any = cudaMemcpyDefault;

__global__ void isSet(const int *In, int *Out) {
  // CHECK: ERROR: CudaSanitizer: uninitialized-read
  // CHECK: #0 isSet{{.*}}.cu:[[#READ:@LINE+1]]:
  Out[threadIdx.x] = In[threadIdx.x] != 0;
}

static void launchCheck(const int *In, int *Out, cudaStream_t Stream) {
  isSet<<<1, 32, 0, Stream>>>(In, Out);
}

static void expectOnes(const int *In) {
  int *Out = fresh(32);
  launchCheck(In, Out, nullptr);
  EXPECT(sum(Out, 32) == 32);
}

// TO-DEVICE: is 124 bytes inside
SCENARIO(toDevice) {
  int *To = iota(32);
  CUDA(cudaMemcpy(To, ones(32 - Bug), 128, cudaMemcpyDeviceToDevice));
  expectOnes(To);
}

// The destination keeps its bytes, and only its state changes.
// OVER-PATTERN: is 124 bytes inside
SCENARIO(overPattern) {
  int *To = fresh(32);
  CUDA(cudaMemcpy(To + 31, &Pattern, 4, Any));
  CUDA(cudaMemcpy(To, ones(32 - Bug), 128, Any));
  expectOnes(To);
}

// SHIFTED: is 112 bytes inside
SCENARIO(shifted) {
  int *To = ones(32);
  CUDA(cudaMemcpy(To, ones(32 - Bug) + 3, 116, Any));
  expectOnes(To);
}

// PEER: is 124 bytes inside
SCENARIO(peer) {
  int *To = ones(32);
  CUDA(cudaMemcpyPeer(To, 0, ones(32 - Bug), 0, 128));
  expectOnes(To);
}

// THROUGH-PINNED: is {{112|116|120|124}} bytes inside
SCENARIO(throughPinned) {
  int *Pinned, *To = ones(32);
  CUDA(cudaMallocHost(&Pinned, 128));
  CUDA(cudaMemcpy(Pinned, ones(32 - 8 * Bug), 128, cudaMemcpyDeviceToHost));
  CUDA(cudaMemcpy(To, Pinned, 128, cudaMemcpyHostToDevice));
  expectOnes(To);
}

// The last row's last element lands at the end of a narrower matrix.
// ROWS: is 124 bytes inside
SCENARIO(rows) {
  int *From = fresh(64), *To = fresh(32);
  for (int Row = 0; Row < 4; ++Row)
    setOnes(From + 16 * Row, 8 - (Bug && Row == 3));
  CUDA(cudaMemcpy2D(To, 32, From, 64, 32, 4, Any));
  expectOnes(To);
}

// BETWEEN-ROWS: 16 of its 128 bytes are unwritten
SCENARIO(betweenRows) {
  int *To = fresh(32);
  CUDA(cudaMemset2D(To, 32, 1, 32 - 4 * Bug, 4));
  expectOnes(To);
}

// LAYERS: is 124 bytes inside
SCENARIO(layers) {
  int *From = fresh(128), *To = fresh(32);
  for (int Row : {0, 1, 4, 5})
    setOnes(From + 16 * Row, 8 - (Bug && Row == 5));
  cudaMemcpy3DParms Copy = {};
  Copy.srcPtr = {From, 64, 64, 4};
  Copy.dstPtr = {To, 32, 32, 2};
  Copy.extent = {32, 2, 2};
  Copy.kind = Any;
  CUDA(cudaMemcpy3D(&Copy));
  expectOnes(To);
}

static cudaStream_t newStream() {
  cudaStream_t Stream;
  CUDA(cudaStreamCreateWithFlags(&Stream, cudaStreamNonBlocking));
  return Stream;
}

/// Holds a stream back until all of its work is queued.
class Gate {
public:
  explicit Gate(cudaStream_t Stream) {
    CUDA(cudaLaunchHostFunc(Stream, wait, this));
  }
  void open() { __atomic_store_n(&IsOpen, true, __ATOMIC_RELEASE); }

private:
  static void wait(void *Self) {
    while (!__atomic_load_n(&static_cast<Gate *>(Self)->IsOpen,
                            __ATOMIC_ACQUIRE)) {
    }
  }
  bool IsOpen = false;
};

// The pattern is legal up to the second copy, and unwritten after it.
// IN-ORDER: is 124 bytes inside
SCENARIO(inOrder) {
  int *Legal = ones(31), *Partial = ones(31), *To = fresh(32), *Out = fresh(32);
  CUDA(cudaMemcpy(Legal + 31, &Pattern, 4, Any));
  // Loading a kernel may wait for the device.
  expectOnes(Legal);
  cudaStream_t Stream = newStream();
  Gate Held(Stream);
  CUDA(cudaMemcpyAsync(To, Legal, 128, Any, Stream));
  if (!Bug)
    launchCheck(To, Out, Stream);
  CUDA(cudaMemcpyAsync(To, Partial, 128, Any, Stream));
  if (Bug)
    launchCheck(To, Out, Stream);
  CUDA(cudaMemcpyAsync(To, Legal, 128, Any, Stream));
  Held.open();
  EXPECT(sum(Out, 32) == 32);
}

template <typename Work> static cudaGraphExec_t capture(Work Queue) {
  cudaStream_t Stream = newStream();
  cudaGraph_t Graph;
  cudaGraphExec_t Exec;
  CUDA(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  Queue(Stream);
  CUDA(cudaStreamEndCapture(Stream, &Graph));
  CUDA(cudaGraphInstantiate(&Exec, Graph, 0));
  return Exec;
}

// Capturing a fill writes nothing.
// GRAPH-FILL: 128 of its 128 bytes are unwritten
SCENARIO(graphFill) {
  int *To = fresh(32);
  cudaGraphExec_t Fill = capture(
      [&](cudaStream_t Stream) { CUDA(cudaMemsetAsync(To, 1, 128, Stream)); });
  if (!Bug)
    CUDA(cudaGraphLaunch(Fill, nullptr));
  expectOnes(To);
}

// GRAPH-COPY: is {{120|124}} bytes inside
SCENARIO(graphCopy) {
  int *From = fresh(32), *To = ones(32);
  cudaGraph_t Graph;
  cudaGraphNode_t Node;
  cudaGraphExec_t Copy;
  CUDA(cudaGraphCreate(&Graph, 0));
  CUDA(cudaGraphAddMemcpyNode1D(&Node, Graph, nullptr, 0, To, From, 128, Any));
  CUDA(cudaGraphInstantiate(&Copy, Graph, 0));
  setOnes(From, 32 - 2 * Bug);
  CUDA(cudaGraphLaunch(Copy, nullptr));
  expectOnes(To);
}

__global__ void fillSome(int *Out, const unsigned *Count) {
  if (threadIdx.x < *Count)
    Out[threadIdx.x] = 1;
}

// The second replay gets the memory that the first one wrote.
// GRAPH-ALLOCATION: is {{120|124}} bytes inside
SCENARIO(graphAllocation) {
  unsigned *Count = fresh<unsigned>(1);
  int *Out = fresh(32);
  cudaGraphExec_t Exec = capture([&](cudaStream_t Stream) {
    int *Temporary;
    CUDA(cudaMallocAsync(&Temporary, 128, Stream));
    fillSome<<<1, 32, 0, Stream>>>(Temporary, Count);
    launchCheck(Temporary, Out, Stream);
    CUDA(cudaFreeAsync(Temporary, Stream));
  });
  for (unsigned Written : {32U, 32U - 2 * Bug}) {
    CUDA(cudaMemcpy(Count, &Written, 4, Any));
    CUDA(cudaGraphLaunch(Exec, nullptr));
    EXPECT(sum(Out, 32) == 32);
  }
}

// At -O2 a copy of this is one 64-bit load and store.
struct alignas(8) Pair {
  int First, Second;
};

__global__ void copyPairs(Pair *To, const Pair *From) {
  __shared__ Pair Staged[16];
  Pair Local = From[threadIdx.x];
  Staged[15 - threadIdx.x] = Local;
  __syncthreads();
  To[threadIdx.x] = Staged[threadIdx.x];
}

// STRUCTS: is 4 bytes inside
SCENARIO(structs) {
  auto Reverse = [](int *To, int *From) {
    copyPairs<<<1, 16>>>(reinterpret_cast<Pair *>(To),
                         reinterpret_cast<Pair *>(From));
    return To;
  };
  Reverse(ones(32), fresh(32));
  expectOnes(Reverse(ones(32), ones(32 - Bug)));
}

__global__ void copyBytes(int *To, const int *From, size_t Size) {
  memcpy(To, From, Size);
}

// KERNEL-MEMCPY: is 124 bytes inside
SCENARIO(kernelMemcpy) {
  int *To = ones(32);
  copyBytes<<<1, 1>>>(To, fresh(32), 128);
  copyBytes<<<1, 1>>>(To, ones(32 - Bug), 128);
  expectOnes(To);
}

// CHECK: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[#READ]]:
