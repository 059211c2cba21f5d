// Random programs of streams, events, copies, kernels, graphs and host accesses,
// against a model that keeps each operation's bytes and all its predecessors.
// `program FIRST COUNT` runs those seeds; each with an odd number ends in its
// only race.
// RUN: %compile-streams -O2 %s -o %t
// RUN: %t 0 100 | FileCheck %s
// CHECK: 100 programs agree with the model, 50 of them with a race

#include "Child.h"
#include "StreamProgram.h"

#include <cstring>
#include <string>

__device__ int Sink;

__device__ void touch(char *Buffer, Pattern P, const uint8_t *Shuffle) {
  if (int(threadIdx.x) >= P.Count)
    return;
  const int Element = P.IsListed ? Shuffle[threadIdx.x] : threadIdx.x;
  char *Byte = Buffer + P.First + Element * P.Stride;
  int *Word = reinterpret_cast<int *>(Byte);
  if (P.Use == Atomic)
    atomicAdd(Word, 1);
  else if (P.Use == Write && P.Width == 1)
    *Byte = 1;
  else if (P.Use == Write)
    *Word = 1;
  else if ((P.Width == 1 ? *Byte + 1000 : *Word) == -12345)
    Sink = 1;
}

__global__ void work(char *First, Pattern P, char *Second, Pattern Q,
                     const uint8_t *Shuffle) {
  touch(First, P, Shuffle);
  touch(Second, Q, Shuffle);
}

namespace {
class Runner {
public:
  Runner();
  void run(const Step &S);

private:
  char *at(const Pattern &P) const { return Buffers[P.Buffer] + P.First; }
  void enqueue(const Work &W, cudaStream_t Stream);
  void accessOnHost(const Pattern &P);
  cudaGraph_t capture(const Graph &G);
  cudaGraph_t build(const Graph &G);

  char *Buffers[BufferCount] = {};
  uint8_t *Shuffle = nullptr;
  cudaStream_t Streams[StreamCount] = {cudaStreamLegacy, cudaStreamPerThread};
  cudaEvent_t Events[EventCount] = {};
  std::vector<cudaGraphExec_t> Graphs;
};
} // namespace

Runner::Runner() {
  CUDA(cudaMalloc(&Buffers[0], BufferSize));
  CUDA(cudaMalloc(&Buffers[1], BufferSize));
  CUDA(cudaMallocHost(&Buffers[Pinned], BufferSize));
  CUDA(cudaMallocManaged(&Buffers[Managed], BufferSize));
  CUDA(cudaMalloc(&Shuffle, MostElements));
  for (char *Buffer : Buffers) {
    CUDA(cudaMemset(Buffer, 0, BufferSize));
    fprintf(stderr, "buffer %p\n", Buffer);
  }
  CUDA(cudaMemcpy(Shuffle, Shuffled, MostElements, cudaMemcpyDefault));
  for (int I = 2; I < StreamCount; ++I)
    CUDA(cudaStreamCreateWithFlags(&Streams[I],
                                   isBlocking(I) ? 0 : cudaStreamNonBlocking));
  for (cudaEvent_t &Event : Events)
    CUDA(cudaEventCreate(&Event));
  CUDA(cudaDeviceSynchronize());
}

void Runner::enqueue(const Work &W, cudaStream_t Stream) {
  const auto &[P, Q] = W.Patterns;
  if (W.What == Work::Kernel) {
    work<<<1, MostElements, 0, Stream>>>(Buffers[P.Buffer], P,
                                         Buffers[Q.Buffer], Q, Shuffle);
    CUDA(cudaGetLastError());
  } else if (W.What == Work::Fill) {
    CUDA(cudaMemset2DAsync(at(P), P.Stride, 0, P.Width, P.Count, Stream));
  } else if (P.Count == 1) {
    CUDA(cudaMemcpyAsync(at(P), at(Q), P.Width, cudaMemcpyDefault, Stream));
  } else {
    CUDA(cudaMemcpy2DAsync(at(P), P.Stride, at(Q), Q.Stride, P.Width, P.Count,
                           cudaMemcpyDefault, Stream));
  }
}

void Runner::accessOnHost(const Pattern &P) {
  static char Copy[BufferSize];
  char *First = at(P);
  if (P.Width == 1 && P.Use == Write)
    for (int I = 0; I < P.Count; ++I)
      First[I * P.Stride] = char(I);
  else if (P.Width == 1)
    for (int I = 0; I < P.Count; ++I)
      Copy[I] = First[I * P.Stride];
  else
    for (int I = 0; I < P.Count; ++I)
      P.Use == Write ? memset(First + I * P.Stride, 0, P.Width)
                     : memcpy(Copy, First + I * P.Stride, P.Width);
  asm volatile("" : : "r"(Copy) : "memory");
}

// Each node has a stream of its own.
cudaGraph_t Runner::capture(const Graph &G) {
  const auto NewEvent = [](cudaStream_t In) {
    cudaEvent_t Event = nullptr;
    CUDA(cudaEventCreate(&Event));
    CUDA(cudaEventRecord(Event, In));
    return Event;
  };
  std::vector<cudaStream_t> Lanes(G.Nodes.size() + 1);
  for (cudaStream_t &Lane : Lanes)
    CUDA(cudaStreamCreateWithFlags(&Lane, cudaStreamNonBlocking));
  CUDA(cudaStreamBeginCapture(Lanes.back(), cudaStreamCaptureModeRelaxed));
  cudaEvent_t Start = NewEvent(Lanes.back());
  std::vector<cudaEvent_t> Done;
  for (const Graph::Node &N : G.Nodes) {
    cudaStream_t Lane = Lanes[Done.size()];
    CUDA(cudaStreamWaitEvent(Lane, Start));
    for (const int Earlier : N.After)
      CUDA(cudaStreamWaitEvent(Lane, Done[Earlier]));
    enqueue(N.Does, Lane);
    Done.push_back(NewEvent(Lane));
  }
  for (cudaEvent_t Event : Done)
    CUDA(cudaStreamWaitEvent(Lanes.back(), Event));
  cudaGraph_t Captured = nullptr;
  CUDA(cudaStreamEndCapture(Lanes.back(), &Captured));
  return Captured;
}

cudaGraph_t Runner::build(const Graph &G) {
  cudaGraph_t Built = nullptr;
  CUDA(cudaGraphCreate(&Built, 0));
  std::vector<cudaGraphNode_t> Nodes;
  for (const Graph::Node &N : G.Nodes) {
    std::vector<cudaGraphNode_t> After;
    After.reserve(N.After.size());
    for (const int Earlier : N.After)
      After.push_back(Nodes[Earlier]);
    Pattern P = N.Does.Patterns[0], Q = N.Does.Patterns[1];
    void *Arguments[] = {&Buffers[P.Buffer], &P, &Buffers[Q.Buffer], &Q,
                         &Shuffle};
    const cudaKernelNodeParams Launch = {
        reinterpret_cast<void *>(work), 1, MostElements, 0, Arguments, nullptr};
    cudaGraphNode_t &Added = Nodes.emplace_back();
    if (N.Does.What == Work::Kernel) {
      CUDA(cudaGraphAddKernelNode(&Added, Built, After.data(), After.size(),
                                  &Launch));
    } else {
      CUDA(cudaGraphAddChildGraphNode(&Added, Built, After.data(), After.size(),
                                      capture({{{N.Does, {}}}, true})));
    }
  }
  return Built;
}

void Runner::run(const Step &S) {
  cudaStream_t Stream = Streams[S.Stream];
  char Pageable[BufferSize];
  switch (S.What) {
  case Step::Enqueue:
    return enqueue(S.Does, Stream);
  case Step::HostAccess:
    return accessOnHost(S.Does.Patterns[0]);
  case Step::Download:
    CUDA(cudaMemcpy(Pageable, at(S.Does.Patterns[0]), S.Does.Patterns[0].Width,
                    cudaMemcpyDefault));
    return;
  case Step::Record:
    CUDA(cudaEventRecord(Events[S.Event], Stream));
    return;
  case Step::Wait:
    CUDA(cudaStreamWaitEvent(Stream, Events[S.Event]));
    return;
  case Step::AwaitEvent:
    CUDA(cudaEventSynchronize(Events[S.Event]));
    return;
  case Step::AwaitStream:
    while (cudaStreamQuery(Stream) == cudaErrorNotReady) {
    }
    return;
  case Step::AwaitDevice:
    CUDA(cudaDeviceSynchronize());
    return;
  case Step::Replay:
    if (S.GraphNumber == Graphs.size()) {
      cudaGraph_t Made = S.Of.IsCaptured ? capture(S.Of) : build(S.Of);
      CUDA(cudaGraphInstantiate(&Graphs.emplace_back(), Made, 0));
      CUDA(cudaGraphDestroy(Made));
    }
    CUDA(cudaGraphLaunch(Graphs[S.GraphNumber], Stream));
  }
}

// Whether the report has the race's kind, and an address at which it is.
static bool namesRace(const std::string &Text, const Program &P) {
  const size_t Report = Text.find(P.Steps.back().What == Step::HostAccess
                                      ? "ERROR: CudaSanitizer: host-race"
                                      : "ERROR: CudaSanitizer: stream-race");
  const size_t At = Text.find(" at 0x", Report);
  if (At == std::string::npos)
    return false;
  const uint64_t Address = std::stoull(Text.substr(At + 4), nullptr, 16);
  size_t Line = 0;
  for (int Buffer = 0; Buffer < BufferCount; ++Buffer) {
    Line = Text.find("buffer ", Line) + strlen("buffer ");
    if (const uint64_t Offset =
            Address - std::stoull(Text.substr(Line), nullptr, 16);
        Offset < BufferSize)
      return P.Racing[Buffer * BufferSize + Offset];
  }
  return false;
}

int main(int Argc, char **Argv) {
  if (Argc != 3)
    return 2;
  const int First = std::stoi(Argv[1]), Count = std::stoi(Argv[2]);
  int Races = 0, Failures = 0;
  for (int Seed = First; Seed < First + Count; ++Seed) {
    const Program P = generate(Seed, /*EndsInRace=*/Seed % 2);
    int Status = 0;
    const std::string Text = runInChild(Status, [&P] {
      Runner Own;
      for (const Step &S : P.Steps)
        Own.run(S);
      CUDA(cudaDeviceSynchronize());
    });
    Races += P.Racing.any();
    if (P.Racing.any() ? Status != 0 && namesRace(Text, P) : Status == 0)
      continue;
    ++Failures;
    printf("seed %d %s:\n%s", Seed,
           P.Racing.any() ? "has a race" : "has no race", Text.c_str());
    fflush(stdout);
  }
  printf("%d programs agree with the model, %d of them with a race\n",
         Count - Failures, Races);
  // This process has run no kernel, and the runtime would warn of that.
  fflush(stdout);
  _exit(Failures != 0);
}
