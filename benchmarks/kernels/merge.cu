// Merges two sorted arrays. Each thread finds its share by binary search, and
// then steps through whichever input is behind: no index follows from a loop's
// counter.

#include "../harness/Benchmark.h"

using namespace bench;

constexpr int InputSize = 1 << 24;
constexpr int PerThread = 8;

namespace {
// Each step of the inputs has one even and one odd key, in either order.
struct SortedKeys {
  unsigned Side;

  __host__ __device__ int operator()(unsigned Index) const {
    return static_cast<int>(2 * Index + (RandomBits{1}(Index) + Side) % 2);
  }
};
} // namespace

__global__ void merge(const int *Left, const int *Right, int *Out, int Size) {
  int First = (blockIdx.x * blockDim.x + threadIdx.x) * PerThread;
  int Low = max(0, First - Size), High = min(First, Size);
  while (Low < High) {
    int Middle = (Low + High) / 2;
    if (Left[Middle] <= Right[First - Middle - 1])
      Low = Middle + 1;
    else
      High = Middle;
  }
  int I = Low, J = First - Low;
  for (int K = 0; K < PerThread; ++K) {
    bool TakesLeft = J == Size || (I < Size && Left[I] <= Right[J]);
    Out[First + K] = TakesLeft ? Left[I++] : Right[J++];
  }
}

int main(int Argc, char **Argv) {
  constexpr int BlockSize = 256;

  Benchmark Bench(Argc, Argv);
  DeviceArray<int> Left(InputSize, Unfilled{});
  DeviceArray<int> Right(InputSize);
  DeviceArray<int> Out(Bench.outputSize(2 * InputSize));
  Left.generate(SortedKeys{0}, Bench.inputGap());
  Right.generate(SortedKeys{1});

  Bench.run(
      [&](cudaStream_t Stream) {
        merge<<<2 * InputSize / PerThread / BlockSize, BlockSize, 0, Stream>>>(
            Left.data(), Right.data(), Out.data(), InputSize);
      },
      [&] { verifySample(Out, [](unsigned I) { return I; }); });
}
