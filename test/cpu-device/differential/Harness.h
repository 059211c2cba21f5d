// Runs named operations on fixed inputs and prints one line for each, which
// `compare` holds against what a GPU printed. A program includes this header,
// which has main, and defines:
//
//   __device__ void runOperations(Runner &R) {
//     R.exact("mulhi", [](int A, int B) { return __mulhi(A, B); });
//     R.approximate("exp2f", ulps(2), [](float A) { return exp2f(A); });
//   }
//
// Every thread of 8 blocks of 128 calls each operation, with one case each, so
// an operation, a lambda with no captures, may use its warp, its block and shared memory. Arguments and
// results are integers, float, double, or the 16-bit floats below. All NaNs of
// a float result count as one; return an integer to compare the payload.
//
// With the argument --details, the program prints every input and result of
// the operations named after it, or of all.

#ifndef CUDASAN_TEST_DIFFERENTIAL_HARNESS_H
#define CUDASAN_TEST_DIFFERENTIAL_HARNESS_H

#include "Inputs.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

namespace differential {

// clang-format off
struct Half { uint16_t Bits; };
struct Bfloat { uint16_t Bits; };
struct Half2 { uint32_t Bits; };
struct Bfloat2 { uint32_t Bits; };
// clang-format on

template <typename T>
constexpr Kind KindOf = sizeof(T) == 1   ? I8
                        : sizeof(T) == 2 ? I16
                        : sizeof(T) == 4 ? I32
                                         : I64;
template <> inline constexpr Kind KindOf<float> = F32;
template <> inline constexpr Kind KindOf<double> = F64;
template <> inline constexpr Kind KindOf<Half> = F16;
template <> inline constexpr Kind KindOf<Bfloat> = BF16;
template <> inline constexpr Kind KindOf<Half2> = F16x2;
template <> inline constexpr Kind KindOf<Bfloat2> = BF16x2;

// The documented distance from the true result: either one may hold.
struct Bound {
  float Ulps, Absolute;
};
constexpr Bound ulps(float Count) { return {Count, 0}; }
constexpr Bound absolute(float Error) { return {0, Error}; }

constexpr uint32_t BlockSize = 128;
constexpr uint32_t MaxOperations = 2048;

// The kinds of an operation's arguments, four bits each, the first lowest.
struct Signature {
  uint32_t Arguments;
  uint8_t Arity;
  Kind Result;

  __host__ __device__ Kind argument(uint32_t Position) const {
    return Kind(Arguments >> 4 * Position & 15);
  }
};

struct Operation {
  char Name[96];
  Signature Types;
  Bound Error;
  uint64_t Results[CaseCount];
};

struct Session {
  uint64_t Pools[KindCount][CaseCount];
  uint32_t OperationCount;
  Operation Operations[MaxOperations];
};

__device__ inline uint32_t caseIndex() {
  return blockIdx.x * BlockSize + threadIdx.x;
}

class Runner {
public:
  __device__ explicit Runner(Session *S) : S(S) {}

  template <typename Lambda>
  __device__ __forceinline__ void exact(const char *Name, Lambda Function) {
    run(Name, {0, 0}, +Function);
  }

  template <typename Lambda>
  __device__ __forceinline__ void approximate(const char *Name, Bound Error,
                                              Lambda Function) {
    run(Name, Error, +Function);
  }

private:
  // Operations of one signature share this code, which saves compile time.
  template <typename Result, typename... Arguments>
  __device__ __attribute__((noinline)) void
  run(const char *Name, Bound Error, Result (*Function)(Arguments...)) {
    static_assert(sizeof(Result) <= 8 && sizeof...(Arguments) <= 8);
    Signature Types = {0, 0, KindOf<Result>};
    ((Types.Arguments |= KindOf<Arguments> << 4 * Types.Arity++), ...);
    // Clang evaluates arguments from left to right.
    Position = 0;
    const Result Value = Function(as<Arguments>(nextInput(Types))...);
    uint64_t Bits = 0;
    __builtin_memcpy(&Bits, &Value, sizeof(Value));
    record(Name, Types, Error, Bits);
  }

  template <typename T> __device__ static T as(uint64_t Bits) {
    T Value;
    __builtin_memcpy(static_cast<void *>(&Value), &Bits, sizeof(Value));
    return Value;
  }

  __device__ __attribute__((noinline)) uint64_t nextInput(Signature Types) {
    const uint32_t Index = poolIndex(caseIndex(), Types.Arity, Position);
    return S->Pools[Types.argument(Position++)][Index];
  }

  __device__ __attribute__((noinline)) void
  record(const char *Name, Signature Types, Bound Error, uint64_t Bits) {
    if (Count == MaxOperations)
      __builtin_trap();
    Operation &Op = S->Operations[Count++];
    Op.Results[caseIndex()] = Bits;
    if (caseIndex() != 0)
      return;
    for (uint32_t I = 0; Name[I] && I + 1 < sizeof(Op.Name); ++I)
      Op.Name[I] = Name[I];
    Op.Types = Types;
    Op.Error = Error;
    S->OperationCount = Count;
  }

  Session *S;
  uint32_t Count = 0;
  uint32_t Position = 0;
};

inline uint64_t canonicalResult(const Operation &Op, uint32_t Case) {
  const Format &F = Formats[Op.Types.Result];
  uint64_t Bits = Op.Results[Case];
  for (uint32_t I = 0; F.FractionBits && I < F.Elements; ++I) {
    const uint32_t Shift = I * F.Width;
    if ((Bits >> Shift & (F.sign() - 1)) > F.infinity())
      Bits = (Bits & ~(F.mask() << Shift)) | (F.sign() - 1) << Shift;
  }
  return Bits;
}

inline void printDigest(const Operation &Op) {
  uint64_t Digest = 0;
  for (uint32_t Case = 0; Case < CaseCount; ++Case)
    Digest = scramble(Digest ^ canonicalResult(Op, Case));
  printf("%s = %08" PRIx32 "\n", Op.Name, uint32_t(Digest));
}

// Only some cases, to keep the recordings small: edges, then moderate values.
inline void printSample(const Operation &Op) {
  printf("%s ~ %s %g %g", Op.Name, Formats[Op.Types.Result].Name, Op.Error.Ulps,
         Op.Error.Absolute);
  for (uint32_t I = 0; I < 12; ++I)
    printf(" %" PRIx64, canonicalResult(Op, Op.Types.Arity > 1 ? I * 29 : I));
  for (uint32_t I = 0; I < 20; ++I)
    printf(" %" PRIx64, canonicalResult(Op, FirstModerateCase + I));
  printf("\n");
}

inline void printDetails(const Session &S, const Operation &Op) {
  printf("%s:\n", Op.Name);
  for (uint32_t Case = 0; Case < CaseCount; ++Case) {
    for (uint32_t I = 0; I < Op.Types.Arity; ++I)
      printf(" %" PRIx64,
             S.Pools[Op.Types.argument(I)][poolIndex(Case, Op.Types.Arity, I)]);
    printf(" -> %" PRIx64 "\n", Op.Results[Case]);
  }
}

inline void require(cudaError_t Status) {
  if (Status == cudaSuccess)
    return;
  fprintf(stderr, "error: %s\n", cudaGetErrorString(Status));
  exit(1);
}

} // namespace differential

using namespace differential;

// NOLINTBEGIN(misc-definitions-in-headers): a program is one file.
__device__ void runOperations(Runner &R);

__global__ void __launch_bounds__(BlockSize) runAll(Session *S) {
  Runner R(S);
  runOperations(R);
}

int main(int Count, char **Arguments) {
  if (Count > 1 && strcmp(Arguments[1], "--details") != 0) {
    fprintf(stderr, "usage: %s [--details [OPERATION...]]\n", Arguments[0]);
    return 2;
  }
  static Session S;
  for (uint32_t K = 0; K < KindCount; ++K)
    fillPool(Formats[K], S.Pools[K]);

  Session *OnDevice;
  require(cudaMalloc(&OnDevice, sizeof(S)));
  require(cudaMemcpy(OnDevice, &S, sizeof(S), cudaMemcpyHostToDevice));
  runAll<<<CaseCount / BlockSize, BlockSize>>>(OnDevice);
  require(cudaGetLastError());
  require(cudaMemcpy(&S, OnDevice, sizeof(S), cudaMemcpyDeviceToHost));
  require(cudaFree(OnDevice));

  for (uint32_t I = 0; I < S.OperationCount; ++I) {
    const Operation &Op = S.Operations[I];
    bool IsNamed = Count == 2;
    for (int A = 2; A < Count; ++A)
      IsNamed |= strcmp(Arguments[A], Op.Name) == 0;
    if (IsNamed)
      printDetails(S, Op);
    else if (Count == 1)
      (Op.Error.Ulps || Op.Error.Absolute ? printSample : printDigest)(Op);
  }
}
// NOLINTEND(misc-definitions-in-headers)

#endif // CUDASAN_TEST_DIFFERENTIAL_HARNESS_H
