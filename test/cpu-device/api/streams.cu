// Streams run beside the host and one another, and in CUDA's order.
// RUN: %compile -O1 %s -o %t
// RUN: timeout 60 %t 2>&1 | %passed

#include "Inputs/Calls.h"

#include <unistd.h>

// What --default-stream=per-thread turns cudaStreamQuery into.
extern "C" cudaError_t cudaStreamQuery_ptsz(cudaStream_t);

__global__ void waitFor(const volatile int *Flag) {
  while (!*Flag)
    ;
}

/// Holds a stream up until the host opens it.
class Gate {
public:
  explicit Gate(cudaStream_t Stream) {
    // A GPU may wait for running kernels when it loads another.
    append<<<1, 1>>>(zeros(1), 0);
    CUDA(cudaMallocHost(&Flag, sizeof(int)));
    *Flag = 0;
    CUDA(cudaDeviceSynchronize());
    waitFor<<<1, 1, 0, Stream>>>(Flag);
  }

  void open() { __atomic_store_n(Flag, 1, __ATOMIC_RELEASE); }

private:
  int *Flag;
};

static bool staysBusy(cudaStream_t Stream) {
  usleep(20000);
  return cudaStreamQuery(Stream) == cudaErrorNotReady;
}

SCENARIO(legacyStreamOrdersBlockingStreams) {
  int *Number = zeros(2);
  cudaStream_t First = makeStream(), Second = makeStream();
  cudaStream_t Apart = makeStream(cudaStreamNonBlocking);
  Gate Held(First);
  append<<<1, 1, 0, First>>>(Number, 1);
  append<<<1, 1>>>(Number, 2);
  append<<<1, 1, 0, Second>>>(Number, 3);
  append<<<1, 1, 0, Apart>>>(Number + 1, 4);
  CUDA(cudaStreamSynchronize(Apart));
  EXPECT(staysBusy(Second));
  CUDA(cudaStreamDestroy(First));
  Held.open();
  EXPECT(fetch(Number) == 123 && fetch(Number + 1) == 4);
}

SCENARIO(perThreadStream) {
  cudaStream_t Other = makeStream();
  Gate Held(Other);
  CUDA(cudaStreamQuery_ptsz(nullptr));
  EXPECT(staysBusy(nullptr));
  Held.open();
  Gate Own(cudaStreamPerThread);
  EXPECT(cudaStreamQuery_ptsz(nullptr) == cudaErrorNotReady);
  Own.open();
}

SCENARIO(events) {
  int *Number = zeros(1);
  cudaStream_t First = makeStream(), Second = makeStream();
  cudaEvent_t Start = makeEvent(), End = makeEvent();
  float Milliseconds;
  CUDA(cudaEventQuery(End));
  FAILS(cudaEventElapsedTime(&Milliseconds, Start, End),
        cudaErrorInvalidResourceHandle);

  CUDA(cudaEventRecord(Start, First));
  Gate Held(First);
  append<<<1, 1, 0, First>>>(Number, 1);
  CUDA(cudaEventRecord(End, First));
  CUDA(cudaStreamWaitEvent(Second, End));
  append<<<1, 1, 0, Second>>>(Number, 2);
  EXPECT(staysBusy(Second));
  EXPECT(cudaEventElapsedTime(&Milliseconds, Start, End) == cudaErrorNotReady);
  Held.open();
  CUDA(cudaEventSynchronize(End));
  CUDA(cudaEventElapsedTime(&Milliseconds, Start, End));
  EXPECT(Milliseconds > 15 && Milliseconds < 60000);
  EXPECT(fetch(Number) == 12);
}

SCENARIO(pageableSourceIsReadAtOnce) {
  int *Number = zeros(1);
  cudaStream_t Stream = makeStream();
  Gate Held(Stream);
  int Value = 5;
  CUDA(cudaMemcpyAsync(Number, &Value, sizeof Value, cudaMemcpyHostToDevice,
                       Stream));
  Value = 6;
  Held.open();
  EXPECT(fetch(Number) == 5);
}

static void appendTwo(void *Number) {
  *static_cast<int *>(Number) = *static_cast<int *>(Number) * 10 + 2;
}

SCENARIO(hostFunctions) {
  int *Number;
  CUDA(cudaMallocHost(&Number, sizeof(int)));
  *Number = 0;
  cudaStream_t Stream = makeStream();
  append<<<1, 1, 0, Stream>>>(Number, 1);
  CUDA(cudaLaunchHostFunc(Stream, appendTwo, Number));
  append<<<1, 1, 0, Stream>>>(Number, 3);
  const auto Callback = [](cudaStream_t, cudaError_t Status, void *Data) {
    CUDA(Status);
    appendTwo(Data);
  };
  CUDA(cudaStreamAddCallback(Stream, Callback, Number, 0));
  CUDA(cudaStreamSynchronize(Stream));
  EXPECT(*Number == 1232);
}
