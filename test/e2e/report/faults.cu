// A kernel that ends its context is reported by name, however the program
// treats the error.
// RUN: %compile -O2 %s -o %t
// RUN: %t 2>&1 | FileCheck %s --check-prefix=QUIET --implicit-check-not=ERROR
// RUN: not %t ignored 2>&1 | FileCheck %s --check-prefixes=CHECK,ALONE
// RUN: not %t neverAwaited 2>&1 | FileCheck %s --check-prefixes=CHECK,ALONE
// RUN: not %t reset 2>&1 | FileCheck %s --check-prefixes=CHECK,ALONE
// RUN: not %t afterWaits 2>&1 | FileCheck %s --check-prefixes=CHECK,ALONE
// RUN: not %t inGraph 2>&1 | FileCheck %s --check-prefixes=CHECK,ALONE
// RUN: not %t amongOthers 2>&1 | FileCheck %s --check-prefixes=CHECK,SEVERAL
// RUN: not env CUDA_LAUNCH_BLOCKING=1 %t amongOthers 2>&1 | FileCheck %s --check-prefixes=CHECK,ALONE
// RUN: not %t unseenTrap 2>&1 | FileCheck %s --check-prefix=TRAP

// CHECK:        ERROR: CudaSanitizer: kernel-fault
// CHECK-NEXT:   a kernel accessed an illegal address (cudaErrorIllegalAddress)
// ALONE-NEXT:   it can be only poke, launched here:
// ALONE:        SUMMARY: CudaSanitizer: kernel-fault {{.*}}faults.cu:{{[0-9]+}} in poke{{$}}
// SEVERAL-NEXT: it can be poke, launched here:
// SEVERAL:      or idle, launched at {{.*}}faults.cu
// SEVERAL:      SUMMARY: CudaSanitizer: kernel-fault {{.*}} in poke or idle{{$}}
// TRAP:         SUMMARY: CudaSanitizer: kernel-fault {{.*}} in halt{{$}}

// Only a rule that names the kind hides a fault.
// RUN: echo 'kernel-fault:^poke$' > %t.named && env CUDASAN_OPTIONS=suppressions=%t.named %t ignored 2>&1 \
// RUN:   | FileCheck %s --check-prefix=QUIET --implicit-check-not=ERROR
// RUN: echo '*:poke' > %t.any && not env CUDASAN_OPTIONS=suppressions=%t.any %t ignored 2>&1 | FileCheck %s
// QUIET: passed

// A program may test its own traps. Only a saved run holds one against it.
// RUN: %t handledTrap 2>&1 | %passed
// RUN: rm -rf %t.run && mkdir %t.run && env CUDASAN_RUN_DIR=%t.run %t handledTrap \
// RUN:   && grep '"type":"report"' %t.run/*.jsonl | FileCheck %s --check-prefix=SAVED --implicit-check-not='"kind"'
// SAVED: "kind":"kernel-fault",{{.*}}"kernel":"halt"

#include "Scenario.h"

#include <cudasan/cudasan.h>

CUDASAN_NO_SANITIZE("cuda-address")
__global__ void poke(int *Out, bool Strays) {
  *(Strays ? reinterpret_cast<int *>(64) : Out) = 1;
}

__global__ void idle() {}

__global__ void halt(bool Traps) {
  if (Traps)
    __trap();
}

SCENARIO(ignored) {
  poke<<<1, 1>>>(zeros(1), Bug);
  cudaDeviceSynchronize();
}

SCENARIO(neverAwaited) { poke<<<1, 1>>>(zeros(1), Bug); }

SCENARIO(reset) {
  poke<<<1, 1>>>(zeros(1), Bug);
  cudaDeviceReset();
}

SCENARIO(afterWaits) {
  int *Out = zeros(1), Copy;
  cudaStream_t Streams[3];
  for (cudaStream_t &Each : Streams) {
    CUDA(cudaStreamCreateWithFlags(&Each, cudaStreamNonBlocking));
    idle<<<1, 1, 0, Each>>>();
  }
  cudaEvent_t Done;
  CUDA(cudaEventCreate(&Done));
  CUDA(cudaStreamSynchronize(Streams[0]));
  CUDA(cudaEventRecord(Done, Streams[1]));
  CUDA(cudaEventSynchronize(Done));
  CUDA(cudaEventRecord(Done, Streams[2]));
  CUDA(cudaStreamWaitEvent(nullptr, Done));
  CUDA(cudaMemcpy(&Copy, Out, sizeof Copy, cudaMemcpyDefault));
  poke<<<1, 1>>>(Out, Bug);
  cudaMemcpy(&Copy, Out, sizeof Copy, cudaMemcpyDefault);
}

SCENARIO(inGraph) {
  int *Out = zeros(1);
  cudaGraph_t Graph, Unused;
  cudaGraphExec_t Exec;
  CUDA(
      cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
  poke<<<1, 1, 0, cudaStreamPerThread>>>(Out, Bug);
  CUDA(cudaStreamEndCapture(cudaStreamPerThread, &Graph));
  CUDA(
      cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
  idle<<<1, 1, 0, cudaStreamPerThread>>>();
  CUDA(cudaStreamEndCapture(cudaStreamPerThread, &Unused));
  CUDA(cudaGraphInstantiate(&Exec, Graph));
  CUDA(cudaGraphLaunch(Exec, nullptr));
  cudaDeviceSynchronize();
}

SCENARIO(amongOthers) {
  int *Out = zeros(1);
  idle<<<1, 1>>>();
  poke<<<1, 1>>>(Out, Bug);
  idle<<<1, 1>>>();
  cudaDeviceSynchronize();
}

SCENARIO(unseenTrap) { halt<<<1, 1>>>(Bug); }

SCENARIO(handledTrap) {
  halt<<<1, 1>>>(Bug);
  EXPECT((cudaDeviceSynchronize() != cudaSuccess) == Bug);
}
