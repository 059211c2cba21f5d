// Streams are captured under CUDA's rules, and graphs are built, changed and
// launched.
// RUN: %compile -O1 %s -o %t
// RUN: timeout 60 %t 2>&1 | %passed

#include "Inputs/Calls.h"

static cudaStream_t beginCapture() {
  cudaStream_t Stream = makeStream();
  CUDA(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  return Stream;
}

static cudaGraph_t endCapture(cudaStream_t Stream) {
  cudaGraph_t Graph;
  CUDA(cudaStreamEndCapture(Stream, &Graph));
  return Graph;
}

static cudaGraph_t appendDigits(int *Number, const char *Digits) {
  cudaStream_t Stream = beginCapture();
  for (; *Digits; ++Digits)
    append<<<1, 1, 0, Stream>>>(Number, *Digits - '0');
  return endCapture(Stream);
}

static cudaGraphExec_t instantiate(cudaGraph_t Graph) {
  cudaGraphExec_t Exec;
  CUDA(cudaGraphInstantiate(&Exec, Graph));
  return Exec;
}

static int launchFromZero(cudaGraphExec_t Exec, int *Number) {
  CUDA(cudaMemset(Number, 0, sizeof(int)));
  CUDA(cudaGraphLaunch(Exec, nullptr));
  return fetch(Number);
}

static void follow(cudaStream_t Later, cudaStream_t Earlier) {
  cudaEvent_t Event = makeEvent();
  CUDA(cudaEventRecord(Event, Earlier));
  CUDA(cudaStreamWaitEvent(Later, Event));
}

SCENARIO(forkAndJoin) {
  int *Number = zeros(2);
  cudaStream_t Side = makeStream(), Main = beginCapture();
  append<<<1, 1, 0, Main>>>(Number, 1);
  follow(Side, Main);
  append<<<1, 1, 0, Side>>>(Number, 2);
  append<<<1, 1, 0, Main>>>(Number + 1, 9);
  follow(Main, Side);
  append<<<1, 1, 0, Main>>>(Number, 3);
  cudaGraph_t Graph = endCapture(Main);
  size_t Nodes, Edges;
  CUDA(cudaGraphGetNodes(Graph, nullptr, &Nodes));
  CUDA(cudaGraphGetEdges(Graph, nullptr, nullptr, NO_EDGE_DATA & Edges));
  EXPECT(Nodes == 4 && Edges == 4 && fetch(Number) == 0);

  cudaGraphExec_t Exec = instantiate(Graph);
  CUDA(cudaGraphDestroy(Graph));
  CUDA(cudaGraphLaunch(Exec, Main));
  CUDA(cudaGraphLaunch(Exec, Side));
  EXPECT(fetch(Number) == 123123 && fetch(Number + 1) == 99);
}

static void expectInvalidated(cudaStream_t Stream) {
  cudaGraph_t Graph;
  FAILS(cudaStreamEndCapture(Stream, &Graph),
        cudaErrorStreamCaptureInvalidated);
  CUDA(cudaStreamSynchronize(Stream));
}

SCENARIO(captureRules) {
  int *Number = zeros(1);
  FAILS(cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal),
        cudaErrorStreamCaptureUnsupported);

  cudaStream_t Stream = beginCapture();
  FAILS(cudaStreamSynchronize(Stream), cudaErrorStreamCaptureUnsupported);
  expectInvalidated(Stream);

  Stream = beginCapture();
  void *Memory;
  FAILS(cudaMalloc(&Memory, 1), cudaErrorStreamCaptureUnsupported);
  expectInvalidated(Stream);

  Stream = beginCapture();
  FAILS(cudaMemsetAsync(Number, 0, 1), cudaErrorStreamCaptureImplicit);
  expectInvalidated(Stream);

  cudaStream_t Side = makeStream();
  Stream = beginCapture();
  follow(Side, Stream);
  append<<<1, 1, 0, Side>>>(Number, 1);
  cudaGraph_t Graph;
  FAILS(cudaStreamEndCapture(Stream, &Graph), cudaErrorStreamCaptureUnjoined);
}

SCENARIO(update) {
  int *Number = zeros(1);
  cudaGraph_t Graph = appendDigits(Number, "12");
  cudaGraphExec_t Exec = instantiate(Graph);
  cudaGraphExecUpdateResultInfo Info;
  CUDA(cudaGraphExecUpdate(Exec, appendDigits(Number, "34"), &Info));
  FAILS(cudaGraphExecUpdate(Exec, appendDigits(Number, "567"), &Info),
        cudaErrorGraphExecUpdateFailure);
  EXPECT(Info.result == cudaGraphExecUpdateErrorTopologyChanged);
  EXPECT(launchFromZero(Exec, Number) == 34);

  cudaGraphNode_t Root;
  size_t Count = 1;
  CUDA(cudaGraphGetRootNodes(Graph, &Root, &Count));
  cudaKernelNodeParams Parameters;
  CUDA(cudaGraphKernelNodeGetParams(Root, &Parameters));
  EXPECT(*static_cast<int *>(Parameters.kernelParams[1]) == 1);
  int Digit = 8;
  void *Arguments[] = {&Number, &Digit};
  Parameters.kernelParams = Arguments;
  CUDA(cudaGraphExecKernelNodeSetParams(Exec, Root, &Parameters));
  EXPECT(launchFromZero(Exec, Number) == 84);
  CUDA(cudaGraphNodeSetEnabled(Exec, Root, 0));
  EXPECT(launchFromZero(Exec, Number) == 4);
  EXPECT(launchFromZero(instantiate(Graph), Number) == 12);
}

SCENARIO(builtByHand) {
  static int Copied, Seen;
  int *Number = zeros(1);
  cudaGraph_t Graph, Clone;
  cudaGraphNode_t Set, Child, Copy, Host;
  CUDA(cudaGraphCreate(&Graph, 0));
  const cudaMemsetParams Five = {Number, 0, 5, sizeof(int), 1, 1};
  const cudaHostNodeParams Look = {[](void *) { Seen = Copied; }, nullptr};
  // The nodes are not created in the order that they run in.
  CUDA(cudaGraphAddChildGraphNode(&Child, Graph, nullptr, 0,
                                  appendDigits(Number, "67")));
  CUDA(cudaGraphAddMemcpyNode1D(&Copy, Graph, &Child, 1, &Copied, Number,
                                sizeof(int), cudaMemcpyDeviceToHost));
  CUDA(cudaGraphAddHostNode(&Host, Graph, &Copy, 1, &Look));
  CUDA(cudaGraphAddMemsetNode(&Set, Graph, nullptr, 0, &Five));
  CUDA(cudaGraphAddDependencies(Graph, &Set, &Child, NO_EDGE_DATA 1));
  CUDA(cudaGraphClone(&Clone, Graph));
  CUDA(cudaGraphDestroy(Graph));
  EXPECT(launchFromZero(instantiate(Clone), Number) == 567 && Seen == 567);
}

SCENARIO(memoryNodes) {
  int *Number = zeros(1), *Scratch;
  cudaStream_t Stream = beginCapture();
  CUDA(cudaMallocAsync(&Scratch, sizeof(int), Stream));
  CUDA(cudaMemsetAsync(Scratch, 0, sizeof(int), Stream));
  append<<<1, 1, 0, Stream>>>(Scratch, 4);
  CUDA(cudaMemcpyAsync(Number, Scratch, sizeof(int), cudaMemcpyDeviceToDevice,
                       Stream));
  cudaGraphExec_t Exec = instantiate(endCapture(Stream));
  EXPECT(launchFromZero(Exec, Number) == 4);
  FAILS(cudaGraphLaunch(Exec, Stream), cudaErrorInvalidValue);
  CUDA(cudaFreeAsync(Scratch, Stream));
  EXPECT(launchFromZero(Exec, Number) == 4);
}
