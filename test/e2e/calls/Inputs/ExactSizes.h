// Tries a library's call with operands of exactly the size that they should
// need, and then with each one element short. Build it to recover.

#ifndef CUDASAN_TEST_E2E_CALLS_INPUTS_EXACTSIZES_H
#define CUDASAN_TEST_E2E_CALLS_INPUTS_EXACTSIZES_H

#include "Scenario.h"

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

class ExactSizes {
public:
  struct Extent {
    size_t Elements, ElementSize;
    // If set, the operand is an array of pointers to plenty of room.
    bool HasPointers = false;
    // The result need not show that the last element was touched.
    bool MayHideEnd = false;
  };
  using Pointers = std::vector<char *>;
  // Returns the library's status.
  using Call = std::function<int(const Pointers &)>;

  // Skipped is the status of a call that has been reported.
  ExactSizes(bool Bug, int Skipped) : Bug(Bug), Skipped(Skipped) {
    for (char *&Each : Buffers)
      CUDA(cudaMallocHost(&Each, Size));
  }
  ~ExactSizes() {
    if (Bug)
      printf("%d short calls were skipped\n", Calls);
    EXPECT(Calls > 0 && Failures == 0);
  }

  // For a result that is no operand.
  char *spare() const { return Buffers[2 * MostOperands - 1]; }

  void check(const std::string &Name, const std::vector<Extent> &Operands,
             const Call &Run) {
    Pointers Exact;
    for (const Extent &Each : Operands)
      Exact.push_back(Buffers[Exact.size()] + Size -
                      Each.Elements * Each.ElementSize);
    for (size_t I = 0; I < Operands.size(); ++I) {
      ++Calls;
      Pointers Short = Exact;
      Short[I] += Operands[I].ElementSize;
      if (const char *Fault = Bug ? (Run(Short) == Skipped ? nullptr : "passes")
                                  : findFault(Operands, Exact, I, Run)) {
        ++Failures;
        printf("%s: operand %zu %s\n", Name.c_str(), I, Fault);
      }
    }
  }

private:
  static constexpr size_t Size = 8192, MostOperands = 4;

  // Each buffer's bytes make a different, modest number of any type.
  std::string fill(const std::vector<Extent> &Operands, const Pointers &At) {
    for (size_t I = 0; I < std::size(Buffers); ++I)
      std::fill_n(reinterpret_cast<uint16_t *>(Buffers[I]), Size / 2,
                  0x3f3f - I);
    for (size_t I = 0; I < Operands.size(); ++I)
      for (size_t J = 0; Operands[I].HasPointers && J < Operands[I].Elements;
           ++J)
        reinterpret_cast<char **>(At[I])[J] =
            Buffers[MostOperands + I] + J * Size / Operands[I].Elements;
    return contents();
  }

  std::string contents() const {
    CUDA(cudaDeviceSynchronize());
    std::string All;
    for (const char *Each : Buffers)
      All.append(Each, Size);
    return All;
  }

  // The library itself must need the operand's last element: it changes that
  // element, or a NaN there changes something else.
  const char *findFault(const std::vector<Extent> &Operands, const Pointers &At,
                        size_t I, const Call &Run) {
    const std::string Before = fill(Operands, At);
    if (Run(At) != 0)
      return "is refused";
    const std::string Usual = contents();
    const size_t Bytes = Operands[I].ElementSize, Last = (I + 1) * Size - Bytes;
    if (Operands[I].HasPointers || Operands[I].MayHideEnd ||
        Usual.compare(Last, Bytes, Before, Last, Bytes) != 0)
      return nullptr;
    fill(Operands, At);
    memset(Buffers[I] + Size - Bytes, 0xff, Bytes);
    Run(At);
    return contents().replace(Last, Bytes, Usual, Last, Bytes) == Usual
               ? "does not need its last element"
               : nullptr;
  }

  const bool Bug;
  const int Skipped;
  char *Buffers[2 * MostOperands];
  int Calls = 0, Failures = 0;
};

#endif // CUDASAN_TEST_E2E_CALLS_INPUTS_EXACTSIZES_H
