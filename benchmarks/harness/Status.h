// Stops a benchmark at its first failure, so that no figure outlives an error.

#ifndef CUDASAN_BENCHMARKS_HARNESS_STATUS_H
#define CUDASAN_BENCHMARKS_HARNESS_STATUS_H

#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>
#include <string>

#define CHECK_CUDA(Call) bench::checkCuda((Call), #Call)

namespace bench {

// Sanitizers exit with 1 after a report, and a failure must not pass for one.
constexpr int FailureExitCode = 2;

[[noreturn]] inline void fail(const std::string &Message) {
  std::fprintf(stderr, "error: %s\n", Message.c_str());
  std::exit(FailureExitCode);
}

inline void checkCuda(cudaError_t Status, const char *Call) {
  if (Status != cudaSuccess)
    fail(std::string(Call) + ": " + cudaGetErrorString(Status));
}

} // namespace bench

#endif // CUDASAN_BENCHMARKS_HARNESS_STATUS_H
