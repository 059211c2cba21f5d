// Gravity between all pairs of bodies, through tiles in shared memory: bound by
// arithmetic, with one 16-byte load for each pair.

#include "../harness/Benchmark.h"

#include <array>
#include <cmath>
#include <vector>

using namespace bench;

constexpr int BlockSize = 256;
constexpr float Softening = 0.01F;

namespace {
// A position in x, y and z, and a mass in w.
struct RandomBodies {
  __host__ __device__ float4 operator()(unsigned I) const {
    return make_float4(RandomFloats{1}(I), RandomFloats{2}(I),
                       RandomFloats{3}(I), 2 + RandomFloats{4}(I));
  }
};
} // namespace

__global__ void accelerate(const float4 *Bodies, float *Accelerations, int N) {
  __shared__ float4 Tile[BlockSize];
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  float4 Self = Bodies[I];

  float3 Sum = make_float3(0, 0, 0);
  for (int Start = 0; Start < N; Start += BlockSize) {
    Tile[threadIdx.x] = Bodies[Start + threadIdx.x];
    __syncthreads();
    for (float4 Other : Tile) {
      float X = Other.x - Self.x;
      float Y = Other.y - Self.y;
      float Z = Other.z - Self.z;
      float Inverse = rsqrtf(X * X + Y * Y + Z * Z + Softening);
      float Pull = Other.w * Inverse * Inverse * Inverse;
      Sum.x += X * Pull;
      Sum.y += Y * Pull;
      Sum.z += Z * Pull;
    }
    __syncthreads();
  }
  Accelerations[I] = Sum.x;
  Accelerations[N + I] = Sum.y;
  Accelerations[2 * N + I] = Sum.z;
}

static double accelerationOnHost(const std::vector<float4> &Bodies, float4 Self,
                                 unsigned Axis) {
  double Sum = 0;
  for (float4 Other : Bodies) {
    std::array<double, 3> Offset = {Other.x - Self.x, Other.y - Self.y,
                                    Other.z - Self.z};
    double Squared = Softening;
    for (double Component : Offset)
      Squared += Component * Component;
    Sum += Other.w * Offset[Axis] / (Squared * std::sqrt(Squared));
  }
  return Sum;
}

int main(int Argc, char **Argv) {
  constexpr int N = 65536;
  static_assert(N % BlockSize == 0);

  Benchmark Bench(Argc, Argv);
  DeviceArray<float4> Bodies(N, Unfilled{});
  DeviceArray<float> Accelerations(Bench.outputSize(3 * N));
  Bodies.generate(RandomBodies{}, Bench.inputGap());

  std::vector<float4> HostBodies(N);
  for (int I = 0; I < N; ++I)
    HostBodies[I] = RandomBodies{}(I);
  auto ExpectedAt = [&](unsigned I) {
    return accelerationOnHost(HostBodies, HostBodies[I % N], I / N);
  };
  Bench.run(
      [&](cudaStream_t Stream) {
        accelerate<<<N / BlockSize, BlockSize, 0, Stream>>>(
            Bodies.data(), Accelerations.data(), N);
      },
      [&] { verifySample(Accelerations, ExpectedAt, /*Windows=*/9); });
}
