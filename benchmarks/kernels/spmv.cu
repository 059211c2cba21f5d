// A sparse matrix in CSR form times a vector, one thread per row: loop bounds
// and indices that are themselves loaded from memory.

#include "../harness/Benchmark.h"

using namespace bench;

constexpr int Rows = 1 << 22;
constexpr int MeanRowLength = 16;
constexpr int Bandwidth = 4096;

namespace {
struct RaggedRowStarts {
  __host__ __device__ int operator()(unsigned Row) const {
    unsigned Jitter = Row == 0 ? 0 : RandomBits{1}(Row) % MeanRowLength;
    return static_cast<int>(Row * MeanRowLength + Jitter);
  }
};

struct BandedColumns {
  __host__ __device__ int operator()(unsigned Entry) const {
    unsigned Diagonal = Entry / MeanRowLength;
    return static_cast<int>((Diagonal + RandomBits{2}(Entry) % Bandwidth) %
                            Rows);
  }
};
} // namespace

__global__ void spmv(const int *RowStarts, const int *Columns,
                     const float *Values, const float *X, float *Y, int N) {
  int Row = blockIdx.x * blockDim.x + threadIdx.x;
  if (Row >= N)
    return;
  float Sum = 0;
  for (int Entry = RowStarts[Row]; Entry < RowStarts[Row + 1]; ++Entry)
    Sum += Values[Entry] * X[Columns[Entry]];
  Y[Row] = Sum;
}

int main(int Argc, char **Argv) {
  constexpr int BlockSize = 256;

  Benchmark Bench(Argc, Argv);
  RaggedRowStarts StartOf;
  BandedColumns ColumnOf;
  RandomFloats ValueOf{3};
  RandomFloats ValueOfX{4};
  DeviceArray<int> RowStarts(Rows + 1);
  DeviceArray<int> Columns(StartOf(Rows));
  DeviceArray<float> Values(StartOf(Rows), Unfilled{});
  DeviceArray<float> X(Rows);
  DeviceArray<float> Y(Bench.outputSize(Rows));
  RowStarts.generate(StartOf);
  Columns.generate(ColumnOf);
  Values.generate(ValueOf, Bench.inputGap());
  X.generate(ValueOfX);

  auto ExpectedAt = [&](unsigned Row) {
    double Sum = 0;
    for (int Entry = StartOf(Row); Entry < StartOf(Row + 1); ++Entry)
      Sum += double{ValueOf(Entry)} * ValueOfX(ColumnOf(Entry));
    return Sum;
  };
  Bench.run(
      [&](cudaStream_t Stream) {
        spmv<<<divideCeil(Rows, BlockSize), BlockSize, 0, Stream>>>(
            RowStarts.data(), Columns.data(), Values.data(), X.data(), Y.data(),
            Rows);
      },
      [&] { verifySample(Y, ExpectedAt); });
}
