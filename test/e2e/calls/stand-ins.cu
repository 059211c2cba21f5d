// The operands of library calls, with stand-ins for the libraries.
// DEFINE: %{library} = -shared -fPIC %S/Inputs/StandIns.cpp -Wl,-soname
// RUN: %host-cxx %{library},libcublas.so.13 -o %t.blas.so
// RUN: %host-cxx -DFFT %{library},libcufft.so.12 -o %t.fft.so
// RUN: %host-cxx -DNCCL %{library},libnccl.so.2 -o %t.nccl.so
// RUN: %compile -fsanitize=cuda-stream -fsanitize-recover=cuda-address %s -x none %t.blas.so %t.fft.so %t.nccl.so -o %t
// RUN: mkdir -p %t.d && cp %t.blas.so %t.d/libcublas.so.13
// RUN: cp %t.fft.so %t.d/libcufft.so.12 && cp %t.nccl.so %t.d/libnccl.so.2
// DEFINE: %{run} = sh -c 'LD_LIBRARY_PATH=%t.d:$LD_LIBRARY_PATH exec "$@"' run
// RUN: %{run} %t 2>&1 | %passed
// RUN: not %{run} %t batch 2>&1 | FileCheck %s --check-prefix=BATCH
// RUN: not %{run} %t scattered 2>&1 | FileCheck %s --check-prefix=SCATTERED
// RUN: not %{run} %t freed 2>&1 | FileCheck %s --check-prefix=FREED
// RUN: not %{run} %t unscaled 2>&1 | FileCheck %s --check-prefix=UNSCALED
// RUN: not %{run} %t pooled 2>&1 | FileCheck %s --check-prefix=POOLED
// RUN: not %{run} %t unwritten 2>&1 | FileCheck %s --check-prefix=UNWRITTEN
// RUN: not %{run} %t accumulated 2>&1 | FileCheck %s --check-prefix=ACCUMULATED
// RUN: not %{run} %t otherStream 2>&1 | FileCheck %s --check-prefix=STREAM
// RUN: not %{run} %t halfSpectrum 2>&1 | FileCheck %s --check-prefix=HALF
// RUN: not %{run} %t embedded 2>&1 | FileCheck %s --check-prefix=EMBEDDED
// RUN: not %{run} %t callback 2>&1 | FileCheck %s --check-prefix=CALLBACK
// RUN: not %{run} %t gathered 2>&1 | FileCheck %s --check-prefix=GATHERED
// RUN: not %{run} %t atRoot 2>&1 | FileCheck %s --check-prefix=ROOT

#include "Inputs/StandIns.h"
#include "Scenario.h"

#include <cudasan/cudasan.h>
#include <utility>

constexpr float One = 1, Zero = -0.0F;
constexpr int RealToComplex = 0x2a, Float = 7;

SCENARIO(batch) {
  Handle H;
  int *A = zeros(3 * 16), *B = zeros(2 * 20 + 16 - Bug);
  // BATCH: ERROR: CudaSanitizer: api-out-of-bounds
  // BATCH-NEXT: READ of size 224 at {{.*}} by cublasSgemmStridedBatched
  // BATCH-NEXT: #0 batch(bool) {{.*}}stand-ins.cu:[[@LINE+3]]
  // BATCH: B needs 56 elements for ldb=4, strideB=20, batchCount=3, and has 55
  // BATCH: allocated by cudaMalloc
  const int Status = cublasSgemmStridedBatched(&H, 0, 0, 4, 4, 4, &One, A, 4,
                                               16, B, 4, 20, &One, A, 4, 16, 3);
  // BATCH: status 7, batch 0
  if (Bug)
    printf("status %d, batch %d\n", Status, H.Last);
  EXPECT(Bug || (Status == 0 && H.Last == 3));
}

SCENARIO(scattered) {
  Handle H;
  int *First = zeros(16), *Second = zeros(16), *C = zeros(32);
  if (Second < First)
    std::swap(First, Second);
  // SCATTERED: A needs
  cublasSgemmStridedBatched(&H, 0, 0, 4, 4, 4, &One, First, 4,
                            Second - First + Bug, First, 4, 0, &One, C, 4, 16,
                            2);
}

SCENARIO(freed) {
  Handle H;
  int *X = zeros(8), *Y = zeros(8);
  CUDA(cudaFree(Y));
  // FREED: use-after-free
  // FREED-NEXT: WRITE of size 4 at {{.*}} by cublasSaxpy{{$}}
  // FREED: y points into memory that has been freed
  cublasSaxpy_v2(&H, Bug, &One, X, 1, Y, 1);
}

SCENARIO(unscaled) {
  Handle H;
  int *A = zeros(16), *B = zeros(1), *C = zeros(16);
  // UNSCALED: B needs 16 elements for ldb=4, and has 1
  cublasSgeam(&H, 1, 0, 4, 4, &One, A, 4, Bug ? &One : &Zero, B, 4, C, 4);
  // The host cannot read these scalars.
  H.PointerMode = 1;
  const auto *OnDevice = reinterpret_cast<const float *>(B);
  cublasSgeam(&H, 1, 0, 4, 4, OnDevice, A, 4, OnDevice, B, 4, C, 4);
  // The library refuses a leading dimension that is too small.
  cublasSgeam(&H, 0, 0, 4, 40, OnDevice, A, 4, OnDevice, B, 4, C, 3);
}

SCENARIO(pooled) {
  Handle H;
  int *Heap = zeros(256);
  cudasan_pool_allocate(Heap + 64, 32, "weights");
  // POOLED: x needs 9 elements for incx=-1, and has 8
  // POOLED: region 'weights'
  cublasSaxpy_v2(&H, 8 + Bug, &One, Heap + 64, -1, zeros(9), 1);
}

__global__ void setFirst(int *Data) { *Data = 1; }

static int *fresh(int Count) {
  int *Data;
  CUDA(cudaMalloc(&Data, Count * sizeof(int)));
  return Data;
}

SCENARIO(unwritten) {
  Handle H;
  int *X = fresh(16);
  // One element is enough, even if it is still to be written at the call. What
  // lies between the elements does not count.
  setFirst<<<1, 1>>>(X + 14 - Bug);
  // UNWRITTEN: ERROR: CudaSanitizer: uninitialized-read
  // UNWRITTEN-NEXT: READ of size 60 at {{.*}} by cublasSaxpy{{$}}
  // UNWRITTEN: x is read, and none of its elements has been written
  cublasSaxpy_v2(&H, 8, &One, X, 2, zeros(8), 1);
  cublasSaxpy_v2(&H, 8, &Zero, fresh(8), 1, fresh(8), 1);
}

SCENARIO(accumulated) {
  Handle H;
  int *A = zeros(16);
  // ACCUMULATED: C is read, and none of its elements has been written
  cublasSgemmStridedBatched(&H, 0, 0, 4, 4, 4, &One, A, 4, 0, A, 4, 0,
                            Bug ? &One : &Zero, fresh(32), 4, 16, 2);
  cublasSgeam(&H, 0, 0, 4, 4, &One, A, 4, &One, A, 4, fresh(16), 4);
}

SCENARIO(otherStream) {
  cudaStream_t Stream;
  CUDA(cudaStreamCreateWithFlags(&Stream, cudaStreamNonBlocking));
  Handle H = {Bug ? nullptr : Stream};
  int *X = zeros(16), *Y = zeros(16);
  setFirst<<<1, 1, 0, Stream>>>(X);
  // STREAM: ERROR: CudaSanitizer: stream-race
  // STREAM-NEXT: READ of size 4 at {{.*}} by cublasSaxpy in the legacy
  // STREAM: races with the WRITE of size 4 by setFirst
  cublasSaxpy_v2(&H, 8, &One, X, 2, Y, 1);
  // The elements between those of a vector are free for other streams.
  CUDA(cudaMemsetAsync(X + 1, 0, 4));
  CUDA(cudaDeviceSynchronize());
}

SCENARIO(halfSpectrum) {
  int Plan;
  cufftPlan2d(&Plan, 3, 8, RealToComplex);
  int *Data = zeros(Bug ? 3 * 8 : 3 * 10);
  // HALF: odata needs 15 elements for batch=1, and has 12
  cufftExecR2C(Plan, Data, Data);
}

static int planWithGaps(bool HasCallback) {
  int Plan, Sizes[] = {2, 4}, In[] = {2, 5}, Out[] = {2, 3};
  size_t Work;
  cufftCreate(&Plan);
  if (HasCallback)
    cufftXtSetCallback(Plan, nullptr, 0, nullptr);
  cufftMakePlanMany(Plan, 2, Sizes, In, 2, 100, Out, 1, 6, RealToComplex, 2,
                    &Work);
  return Plan;
}

SCENARIO(embedded) {
  // EMBEDDED: idata needs 117 elements for batch=2, stride=2, dist=100, and has 116
  cufftExecR2C(planWithGaps(false), zeros(117 - Bug), zeros(2 * 12));
}

SCENARIO(callback) {
  // CALLBACK: idata needs
  cufftExecR2C(planWithGaps(!Bug), zeros(1), zeros(2 * 12));
}

SCENARIO(gathered) {
  Communicator C = {1, 3};
  // GATHERED: recvbuff needs 24 elements for sendcount=8, ranks=3, and has 23
  ncclAllGather(zeros(8), zeros(24 - Bug), 8, Float, &C, nullptr);
}

SCENARIO(atRoot) {
  Communicator C = {1, 3};
  // ROOT: recvbuff needs 8 elements for count=8, and has 1
  ncclReduce(zeros(8), zeros(1), 8, Float, 0, Bug ? 1 : 2, &C, nullptr);
}
