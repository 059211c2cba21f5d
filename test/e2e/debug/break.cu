// break_on_error stops cuda-gdb, or gdb on the CPU device, before the access.
// RUN: %compile -fsanitize=cuda-thread -g -O0 %S/Inputs/faults.cu -o %t
// RUN: %compile -fsanitize-recover=all -O2 -gline-tables-only %S/Inputs/faults.cu -o %t.optimized
// RUN: %compile -O2 %S/Inputs/faults.cu -o %t.release
// DEFINE: %{debug} = env CUDASAN_OPTIONS=break_on_error=1:exitcode=7 %debugger
// DEFINE: %{check} = 2>&1 | FileCheck %s --check-prefix

// RUN: %{debug} %t -ex run %{check}=CORRECT
// CORRECT-NOT: CudaSanitizer
// CORRECT:     exited normally

// RUN: %{debug} %t -ex 'run overflow' -ex 'backtrace 2' -ex 'print threadIdx' \
// RUN:   -ex 'print blockIdx' -ex 'print Doubled' -ex 'print Out[96]' \
// RUN:   -ex 'set $address = (long)(Out + Index)' %if gpu-device %{ -ex 'thread 1' %} \
// RUN:   -ex 'call (void)cudasan_describe($address)' \
// RUN:   -ex 'call (void)cudasan_describe(4096L)' -ex continue %{check}=OVERFLOW
// OVERFLOW:      SUMMARY: CudaSanitizer: global-buffer-overflow
// OVERFLOW:      SIGTRAP
// OVERFLOW:      #0 {{.*}}put{{.*}}Index=96) at {{.*}}faults.cu:9
// OVERFLOW-NEXT: #1 {{.*}}fill{{.*}}Extra=26) at {{.*}}faults.cu:14
// OVERFLOW:      = {x = 6, y = 0, z = 0}
// OVERFLOW-NEXT: = {x = 2, y = 0, z = 0}
// OVERFLOW-NEXT: = 192
// OVERFLOW-NOT:  = 192
// OVERFLOW:      0x{{.*}} is 0 bytes after the 384-byte region
// OVERFLOW-NEXT: allocated by cudaMalloc here:
// OVERFLOW:      0x1000 is in no memory that cudasan knows of
// OVERFLOW:      exited with code 07

// RUN: %{debug} %t -ex 'run wild' -ex backtrace -ex continue %{check}es=WILD%if !gpu-device %{,REPORTED%}
// WILD: received signal
// WILD: in {{.*}}put{{.*}} at {{.*}}faults.cu:9
// REPORTED: SUMMARY: CudaSanitizer: wild-access

// RUN: %{debug} %t -ex 'run tile' -ex frame -ex 'print Slot' %{check}=TILE
// TILE:      SIGTRAP
// TILE:      #0 {{.*}}stage{{.*}}faults.cu:20
// TILE:      $1 = 32

// RUN: %{debug} %t -ex 'run unwritten' -ex frame -ex 'print Lane' %{check}=UNWRITTEN
// UNWRITTEN:      SIGTRAP
// UNWRITTEN:      #0 {{.*}}branch{{.*}}faults.cu:27
// UNWRITTEN:      $1 = 3

// RUN: %{debug} %t -ex 'run race' -ex frame %{check}=RACE
// RACE:      SIGTRAP
// RACE:      #0 {{.*}}clash{{.*}}Writers=2) at {{.*}}faults.cu:35

// RUN: %{debug} %t -ex 'run barrier' -ex frame %{check}=BARRIER
// BARRIER:      SIGTRAP
// BARRIER:      #0 {{.*}}diverge{{.*}}Split=32) at {{.*}}faults.cu:{{43|47}}

// RUN: %{debug} %t -ex 'run copy' -ex backtrace %{check}=COPY
// COPY: SIGTRAP
// COPY: in copy (Bug=true)

// It stops even code that was built to go on.
// RUN: %{debug} %t.optimized -ex 'run overflow' -ex frame %{check}=OPTIMIZED
// OPTIMIZED: SUMMARY: CudaSanitizer: global-buffer-overflow
// OPTIMIZED: SIGTRAP
// OPTIMIZED: #0 {{.*}}{{put|fill}}{{.*}}faults.cu:9

// The threads that fail beside it do not hold it up.
// RUN: %{debug} %t.optimized -ex 'run crowd' -ex frame %{check}=OPTIMIZED
// RUN: %{debug} %t -ex 'run crowd' -ex frame %{check}=OPTIMIZED

// RUN: %{debug} %t.release -ex 'run overflow' %{check}es=RELEASE%if gpu-device %{,FOCUS%}
// RELEASE: SUMMARY: CudaSanitizer: global-buffer-overflow
// RELEASE: SIGTRAP
// FOCUS:   focus to CUDA kernel {{.*}} block (2,0,0), thread (6,0,0)

// RUN: env CUDASAN_OPTIONS=break_on_error=1 not %t overflow %{check}=ALONE
// ALONE:      SUMMARY: CudaSanitizer: global-buffer-overflow
// ALONE-NEXT: break_on_error is set, but no debugger is attached

// A report on a pool's region leaves the pool free to be asked about.
// RUN: %compile -g -O0 %s -o %t.pool
// RUN: %{debug} %t.pool -ex run %{check}=CORRECT
// RUN: %{debug} %t.pool -ex 'run pool' -ex 'call (void)cudasan_describe(Block + 4)' %{check}=POOL
// POOL: SIGTRAP
// POOL: is 4 bytes inside the 16-byte region 'weights'

#include "Scenario.h"

#include <cudasan/cudasan.h>

char *Block;

__global__ void touch(char *Byte) { *Byte = 1; }

SCENARIO(pool) {
  Block = reinterpret_cast<char *>(zeros(64));
  cudasan_pool_allocate(Block, 16, "weights");
  CUDA(cudaMemset(Block, 0, 16 + Bug));
  touch<<<1, 1>>>(Block);
  CUDA(cudaDeviceSynchronize());
  cudasan_pool_free(Block);
}
