// Walks along a linked list, so each step goes through a pointer that was just
// loaded and nothing about it is known in advance.

#include "../harness/Benchmark.h"

using namespace bench;

constexpr unsigned NodeCount = 1 << 24;

// A permutation of the nodes, so that walks never merge and share cache lines.
static __host__ __device__ unsigned successor(unsigned Index) {
  return (Index * 1664525 + 1013904223) % NodeCount;
}

struct Node {
  const Node *Next;
  unsigned Value;
};

namespace {
struct LinkedNodes {
  const Node *Base;
  RandomBits ValueAt;

  __host__ __device__ Node operator()(unsigned I) const {
    return {Base + successor(I), ValueAt(I)};
  }
};
} // namespace

__global__ void sumLists(const Node *Nodes, unsigned *Sums, int Walks,
                         int Steps) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I >= Walks)
    return;
  const Node *Current = &Nodes[I];
  unsigned Sum = 0;
  for (int Step = 0; Step < Steps; ++Step) {
    Sum += Current->Value;
    Current = Current->Next;
  }
  Sums[I] = Sum;
}

int main(int Argc, char **Argv) {
  constexpr int Walks = 1 << 20;
  constexpr int Steps = 32;
  constexpr int BlockSize = 256;

  Benchmark Bench(Argc, Argv);
  RandomBits ValueAt{1};
  DeviceArray<Node> Nodes(NodeCount, Unfilled{});
  DeviceArray<unsigned> Sums(Bench.outputSize(Walks));
  Nodes.generate(LinkedNodes{Nodes.data(), ValueAt}, Bench.inputGap());

  auto ExpectedAt = [&](unsigned I) {
    unsigned Sum = 0;
    for (int Step = 0; Step < Steps; ++Step, I = successor(I))
      Sum += ValueAt(I);
    return Sum;
  };
  Bench.run(
      [&](cudaStream_t Stream) {
        sumLists<<<divideCeil(Walks, BlockSize), BlockSize, 0, Stream>>>(
            Nodes.data(), Sums.data(), Walks, Steps);
      },
      [&] { verifySample(Sums, ExpectedAt); });
}
