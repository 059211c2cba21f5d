// The program that benchmarks/cpu-device measures. It prints one line of JSON,
// and exits with status 2 if a result is wrong.
//
//   add            times a vector add
//   overflow       the same, with a guard that is off by one
//   grid BLOCKS    runs a kernel whose threads all need a stack of their own

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <string>
#include <vector>

constexpr int BlockSize = 256;

static void require(bool Holds, const char *What) {
  if (Holds)
    return;
  fprintf(stderr, "failed: %s\n", What);
  exit(2);
}

static void check(cudaError_t Error) {
  require(Error == cudaSuccess, cudaGetErrorName(Error));
}

template <class T> static T *upload(const std::vector<T> &Host) {
  T *Array;
  const size_t Bytes = Host.size() * sizeof(T);
  check(cudaMalloc(&Array, Bytes));
  check(cudaMemcpy(Array, Host.data(), Bytes, cudaMemcpyHostToDevice));
  return Array;
}

// Not getrusage, whose peak includes that of the process that started this one.
static long peakKibibytes() {
  std::ifstream Status("/proc/self/status");
  std::string Word;
  while (Status >> Word && Word != "VmHWM:") {
  }
  long Peak = 0;
  require(bool(Status >> Peak), "the peak memory is known");
  return Peak;
}

// Times the launch and its wait. The CPU time is that of all threads.
template <class Function> static void measure(Function Launch) {
  check(cudaDeviceSynchronize());
  const auto Start = std::chrono::steady_clock::now();
  const std::clock_t CpuStart = std::clock();
  Launch();
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
  const std::chrono::duration<double> Wall =
      std::chrono::steady_clock::now() - Start;
  const double Cpu = double(std::clock() - CpuStart) / CLOCKS_PER_SEC;
  printf("{\"wall\": %f, \"cpu\": %f, \"peak_kib\": %ld}\n", Wall.count(), Cpu,
         peakKibibytes());
}

__global__ void add(const float *A, const float *B, float *Sum, int Count) {
  const int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < Count)
    Sum[I] = A[I] + B[I];
}

static void runAdd(bool Overflows) {
  constexpr int Count = 16 << 20;
  std::vector<float> Host(Count);
  for (int I = 0; I < Count; ++I)
    Host[I] = I % 1021;
  const float *A = upload(Host);
  float *Sum = upload(Host);
  for (int I = 0; I < Count; ++I)
    Host[I] = 1 + I % 509;
  const float *B = upload(Host);

  const int Limit = Count + Overflows;
  const int Blocks = (Limit + BlockSize - 1) / BlockSize;
  measure([&] { add<<<Blocks, BlockSize>>>(A, B, Sum, Limit); });
  check(cudaMemcpy(Host.data(), Sum, Count * sizeof(float), cudaMemcpyDefault));
  for (int I = 0; I < Count; ++I)
    require(Host[I] == float(I % 1021 + 1 + I % 509), "each sum is right");
}

__global__ void mirror(unsigned long long *Total) {
  __shared__ unsigned Ranks[BlockSize];
  Ranks[threadIdx.x] = threadIdx.x;
  __syncthreads();
  if (threadIdx.x == 0)
    atomicAdd(Total, Ranks[BlockSize - 1]);
}

static void runGrid(unsigned long long Blocks) {
  auto *Total = upload(std::vector<unsigned long long>(1));
  measure([&] { mirror<<<Blocks, BlockSize>>>(Total); });
  unsigned long long Host;
  check(cudaMemcpy(&Host, Total, sizeof(Host), cudaMemcpyDefault));
  require(Host == Blocks * (BlockSize - 1), "every block ran");
}

int main(int Argc, char **Argv) {
  const std::string Mode = Argc > 1 ? Argv[1] : "";
  if (Mode == "add" || Mode == "overflow")
    runAdd(Mode == "overflow");
  else if (Mode == "grid" && Argc > 2)
    runGrid(std::stoull(Argv[2]));
  else
    require(false, "the mode is add, overflow or grid BLOCKS");
}
