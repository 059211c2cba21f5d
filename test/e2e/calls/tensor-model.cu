// For random maps and coordinates, the hardware loads exactly the elements that
// runtime/common/TensorMap.h lists, into a tile of the size that it gives. The
// tensor then ends with the last of them, and the check must stay silent.
// REQUIRES: gpu-device
// UNSUPPORTED: not-hopper
// RUN: %sanitize -I%source -I%S/../Inputs --offload-arch=sm_90a -O2 %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t tiled 2>&1 | FileCheck %s --check-prefix=TILED
// RUN: not %t im2col 2>&1 | FileCheck %s --check-prefix=IM2COL

#include "Inputs/TensorMaps.h"
#include "runtime/common/TensorMap.h"

#include <algorithm>
#include <random>
#include <vector>

using cudasan::TensorMap;
using cudasan::abi::TensorCopy;
using cudasan::abi::TensorMode;

constexpr int MostWords = 8192, TensorWords = 1 << 20;

#define LOAD(Form, Coordinates, Filter)                                        \
  asm volatile("cp.async.bulk.tensor." Form                                    \
               ".shared::cluster.global.mbarrier::complete_tx::bytes"          \
               " [%0], [%1, {" Coordinates "}], [%2]" Filter                   \
               ";" ::"r"(sharedAddress(Tile)),                                 \
               "l"(&Map), "r"(sharedAddress(&Barrier)), "r"(At[0]),            \
               "r"(At[1]), "r"(At[2]), "r"(At[3]), "r"(At[4]),                 \
               "h"(C.Offsets[0]), "h"(C.Offsets[1]), "h"(C.Offsets[2])         \
               : "memory")

__global__ void load(const __grid_constant__ CUtensorMap Map, TensorCopy C,
                     int Words, int *Out) {
  extern __shared__ __align__(128) int Tile[];
  __shared__ uint64_t Barrier;
  const int *At = C.Coordinates;
  expectBytes(&Barrier, Words * sizeof(int));
  // NOLINTBEGIN(bugprone-branch-clone): the instructions differ.
  if (C.Mode == TensorMode::Im2col && C.Rank == 3)
    LOAD("3d.im2col", "%3, %4, %5", ", {%8}");
  else if (C.Mode == TensorMode::Im2col && C.Rank == 4)
    LOAD("4d.im2col", "%3, %4, %5, %6", ", {%8, %9}");
  else if (C.Mode == TensorMode::Im2col)
    LOAD("5d.im2col", "%3, %4, %5, %6, %7", ", {%8, %9, %10}");
  else if (C.Rank == 1)
    LOAD("1d", "%3", "");
  else if (C.Rank == 2)
    LOAD("2d", "%3, %4", "");
  else if (C.Rank == 3)
    LOAD("3d", "%3, %4, %5", "");
  else if (C.Rank == 4)
    LOAD("4d", "%3, %4, %5, %6", "");
  else
    LOAD("5d", "%3, %4, %5, %6, %7", "");
  // NOLINTEND(bugprone-branch-clone)
  const bool HasArrived = awaitBytes(&Barrier);
  for (int I = 0; I < Words; ++I)
    Out[I] = HasArrived ? Tile[I] : -1;
}

struct RandomCopy {
  RandomCopy(TensorMode Mode, unsigned Seed) {
    std::mt19937 Random(Seed);
    const auto Pick = [&](int Least, int Most) {
      return Least + int(Random() % (Most - Least + 1));
    };
    const bool IsTiled = Mode == TensorMode::Tiled;
    const int Rank = Pick(IsTiled ? 1 : 3, 5);
    C = {{4 * Pick(-IsTiled, 2)}, {}, uint8_t(Rank), Mode};
    uint64_t Sizes[5] = {uint64_t(Pick(5, 16))}, Strides[5] = {64};
    uint32_t Box[5] = {4U * Pick(1, 3)}, Steps[5] = {1};
    int Lower[3] = {}, Upper[3] = {};
    for (int D = 1; D < Rank; ++D) {
      Sizes[D] = Pick(4, 7);
      Strides[D] = Strides[D - 1] * Sizes[D] + 16 * uint64_t(Pick(0, 2));
      Box[D] = Pick(1, 4);
      Steps[D] = Pick(0, 1) ? 1 : Pick(2, 3);
      C.Coordinates[D] = Pick(-IsTiled, int(Sizes[D]) - 1);
      if (IsTiled || D + 1 == Rank)
        continue;
      Lower[D - 1] = Pick(-2, 1);
      Upper[D - 1] = Pick(-2, 1);
      C.Coordinates[D] = Pick(Lower[D - 1], int(Sizes[D]) - 1 + Upper[D - 1]);
      C.Offsets[D - 1] = Pick(0, 2);
    }
    const CUtensorMapDataType Type = CU_TENSOR_MAP_DATA_TYPE_INT32;
    EXPECT(!(IsTiled ? DRIVER(cuTensorMapEncodeTiled)(&Map, Type, Rank, Tensor,
                                                      Sizes, Strides, Box,
                                                      Steps, {}, {}, {}, {})
                     : DRIVER(cuTensorMapEncodeIm2col)(
                           &Map, Type, Rank, Tensor, Sizes, Strides, Lower,
                           Upper, Box[0], Pick(1, 80), Steps, {}, {}, {}, {})));
    memcpy(Words, &Map, sizeof Words);
  }

  // Element 0 cannot be told from the fill, and is left out of both lists.
  std::vector<int> predict() const {
    std::vector<int> Elements;
    TensorMap(Words).forEachRow(C, [&](TensorMap::Bytes Row) {
      for (uint64_t At = Row.Begin; At < Row.Begin + Row.Size; At += 4)
        if (const int Index = reinterpret_cast<int *>(At) - Tensor)
          Elements.push_back(Index);
    });
    return Elements;
  }

  std::vector<int> run() const {
    static int *const Out = zeros(MostWords);
    std::vector<int> Tile(TensorMap(Words).tileBytes() / 4);
    load<<<1, 1, 4 * Tile.size()>>>(Map, C, Tile.size(), Out);
    CUDA(cudaMemcpy(Tile.data(), Out, 4 * Tile.size(), cudaMemcpyDefault));
    Tile.erase(std::remove(Tile.begin(), Tile.end(), 0), Tile.end());
    return Tile;
  }

  static inline int *Tensor;
  CUtensorMap Map;
  uint32_t Words[cudasan::abi::TensorMapWords];
  TensorCopy C;
};

static void compare(TensorMode Mode, bool Bug) {
  RandomCopy::Tensor = iota(TensorWords);
  int Differences = 0, Compared = 0;
  for (unsigned Seed = 0; Seed < 400; ++Seed) {
    RandomCopy Copy(Mode, Seed);
    const std::vector<int> Expected = Copy.predict(), Loaded = Copy.run();
    if (Loaded != Expected) {
      ++Differences;
      printf("seed %u: %zu elements were loaded, and %zu expected\n", Seed,
             Loaded.size(), Expected.size());
    }
    if (Loaded.empty() || Loaded != Expected)
      continue;
    ++Compared;
    int *Exact =
        iota(*std::max_element(Loaded.begin(), Loaded.end()) + 1 - Bug);
    EXPECT(!DRIVER(cuTensorMapReplaceAddress)(&Copy.Map, Exact));
    EXPECT(Copy.run() == Loaded);
    CUDA(cudaFree(Exact));
  }
  EXPECT(Differences == 0 && Compared > 200);
}

// TILED: a row of a tensor copy of {{[0-9x]+}} elements
SCENARIO(tiled) { compare(TensorMode::Tiled, Bug); }

// IM2COL: a row of a tensor copy of {{[0-9]+}} pixel
SCENARIO(im2col) { compare(TensorMode::Im2col, Bug); }
