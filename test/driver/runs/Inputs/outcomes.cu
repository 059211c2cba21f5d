// Takes each of its arguments as a step.

#include <csignal>
#include <cstdlib>
#include <cudasan/cudasan.h>
#include <string_view>
#include <unistd.h>

__global__ void k1(int *Out, int Index) { Out[Index] = 1; }
__global__ void k2(int *Out, int Index) { Out[Index] = 2; }

__device__ void put(int *Out) { *Out = 3; }
CUDASAN_NO_SANITIZE("cuda-address", "cuda-thread")
__global__ void ignored(int *Out) { *Out = 3; }
CUDASAN_NO_SANITIZE("cuda-address", "cuda-thread")
__global__ void callsChecked(int *Out) { put(Out); }

__global__ void halt() { __trap(); }
__global__ void blocks() { __syncthreads(); }

static int *Out;
static cudaGraph_t Graph;
static cudaGraphExec_t Exec;

static cudaGraph_t capture(void (*Second)(int *)) {
  cudaGraph_t Captured;
  cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
  k1<<<1, 1, 0, cudaStreamPerThread>>>(Out, 0);
  Second<<<1, 1, 0, cudaStreamPerThread>>>(Out);
  cudaStreamEndCapture(cudaStreamPerThread, &Captured);
  return Captured;
}

static void takeGraphStep(std::string_view Step) {
  cudaGraphNode_t Node;
  size_t One = 1;
  cudaGraphExecUpdateResultInfo Info;
  if (Step == "capture")
    cudaGraphInstantiate(&Exec, Graph = capture(callsChecked));
  if (Step == "nest") {
    cudaGraph_t Outer;
    cudaGraphCreate(&Outer, 0);
    cudaGraphAddChildGraphNode(&Node, Outer, nullptr, 0, Graph);
    cudaGraphInstantiate(&Exec, Outer);
  }
  if (Step == "update")
    cudaGraphExecUpdate(Exec, capture(ignored), &Info);
  if (Step == "disable") {
    cudaGraphGetRootNodes(Graph, &Node, &One);
    cudaGraphNodeSetEnabled(Exec, Node, 0);
  }
  if (Step == "replace") {
    cudaGraphGetRootNodes(Graph, &Node, &One);
    void *Arguments[] = {&Out};
    const cudaKernelNodeParams Other = {(void *)ignored, 1, 1, 0, Arguments};
    cudaGraphExecKernelNodeSetParams(Exec, Node, &Other);
  }
  if (Step == "replay")
    cudaGraphLaunch(Exec, nullptr);
}

int main(int Argc, char **Argv) {
  cudaMalloc(&Out, 4 * sizeof(int));
  for (int I = 1; I < Argc; ++I) {
    const std::string_view Step = Argv[I];
    takeGraphStep(Step);
    if (Step == "clean" || Step == "known")
      k1<<<1, 1>>>(Out, Step == "clean" ? 3 : 4);
    if (Step == "new")
      k2<<<1, 1>>>(Out, 4);
    if (Step == "null")
      k1<<<1, 1>>>(nullptr, 0);
    if (Step == "ignored")
      ignored<<<1, 1>>>(Out);
    if (Step == "trap")
      halt<<<1, 1>>>();
    if (Step == "blocks")
      blocks<<<7, 1>>>();
    if (Step == "wait")
      cudaDeviceSynchronize();
    if (Step == "reset")
      cudaDeviceReset();
    if (Step == "chdir" && chdir("elsewhere") != 0)
      return 2;
    if (Step == "kill")
      raise(SIGKILL);
    if (Step == "quit")
      _exit(0);
    if (Step == "fail")
      return 3;
  }
}
