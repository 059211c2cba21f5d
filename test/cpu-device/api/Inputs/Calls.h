// Helpers for the tests of the runtime API.

#ifndef CUDASAN_TEST_CPU_API_INPUTS_CALLS_H
#define CUDASAN_TEST_CPU_API_INPUTS_CALLS_H

#include "Scenario.h"

/// The call fails with Code, and leaves that as the last error.
#define FAILS(Call, Code) expectError(Call, Code, #Call, __FILE__, __LINE__)

inline void expectError(cudaError_t Error, cudaError_t Wanted, const char *Call,
                        const char *File, int Line) {
  if (Error != Wanted)
    fprintf(stderr, "%s\n", cudaGetErrorName(Error));
  expect(Error == Wanted && cudaGetLastError() == Wanted, Call, File, Line);
}

/// Appends a decimal digit, so the result shows the order of the launches.
static __global__ void append(int *Number, int Digit) {
  *Number = *Number * 10 + Digit;
}

inline cudaStream_t makeStream(unsigned Flags = cudaStreamDefault) {
  cudaStream_t Stream;
  CUDA(cudaStreamCreateWithFlags(&Stream, Flags));
  return Stream;
}

inline cudaEvent_t makeEvent(unsigned Flags = cudaEventDefault) {
  cudaEvent_t Event;
  CUDA(cudaEventCreateWithFlags(&Event, Flags));
  return Event;
}

#endif
