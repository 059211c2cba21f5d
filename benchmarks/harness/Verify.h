// Compares a kernel's output with a reference computed on the host.

#ifndef CUDASAN_BENCHMARKS_HARNESS_VERIFY_H
#define CUDASAN_BENCHMARKS_HARNESS_VERIFY_H

#include "DeviceArray.h"
#include "Random.h"

#include <cmath>
#include <string>
#include <type_traits>
#include <vector>

namespace bench {

constexpr unsigned WindowSize = 32;

/// Floats are judged by the norm of the window, because one element alone may
/// have cancelled to almost nothing. Other types must be exact.
template <typename T, typename Reference>
void verifyWindow(const DeviceArray<T> &Output, unsigned First,
                  Reference &ExpectedAt) {
  constexpr double Tolerance = std::is_floating_point_v<T> ? 1e-4 : 0;
  double ErrorSquared = 0;
  double NormSquared = 0;
  unsigned Index = First;
  for (T Element : Output.download(First, WindowSize)) {
    auto Actual = static_cast<double>(Element);
    double Expected = ExpectedAt(Index++);
    ErrorSquared += (Actual - Expected) * (Actual - Expected);
    NormSquared += Expected * Expected;
  }
  if (std::isnan(ErrorSquared) ||
      ErrorSquared > Tolerance * Tolerance * NormSquared)
    fail("wrong result in elements " + std::to_string(First) + " to " +
         std::to_string(Index - 1) + ": relative error " +
         std::to_string(std::sqrt(ErrorSquared / NormSquared)));
}

/// Cuts \p Output into \p Windows equal parts, each at least a window long, and
/// checks one window of each, both ends of the array among them. ExpectedAt
/// sees increasing indices.
template <typename T, typename Reference>
void verifySample(const DeviceArray<T> &Output, Reference ExpectedAt,
                  unsigned Windows = 128) {
  unsigned PartSize = Output.size() / Windows;
  verifyWindow(Output, 0, ExpectedAt);
  for (unsigned Part = 1; Part + 1 < Windows; ++Part) {
    unsigned Offset = RandomBits{0}(Part) % (PartSize - WindowSize + 1);
    verifyWindow(Output, Part * PartSize + Offset, ExpectedAt);
  }
  verifyWindow(Output, Output.size() - WindowSize, ExpectedAt);
}

} // namespace bench

#endif // CUDASAN_BENCHMARKS_HARNESS_VERIFY_H
