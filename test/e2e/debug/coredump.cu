// RUN: %compile -g -O0 %S/Inputs/faults.cu -o %t
// DEFINE: %{dump} = env CUDASAN_OPTIONS=coredump=%t.%%q{NAME} NAME
// DEFINE: %{check} = 2>&1 | FileCheck %s --check-prefix

// RUN: rm -f %t.core %t.none
// RUN: %if gpu-device %{ %{dump}=none %t 2>&1 | %passed %}
// RUN: not test -e %t.none

// RUN: %{dump}=core not %t overflow %{check} %if gpu-device %{GPU%} %else %{CPU%}
// GPU: SUMMARY: CudaSanitizer: global-buffer-overflow
// GPU: the GPU core dump is in {{.*}}.core
// CPU: warning: coredump: this device cannot write a GPU core dump
// CPU: SUMMARY: CudaSanitizer: global-buffer-overflow

// RUN: %if gpu-device %{ %debugger -ex 'target cudacore %t.core' -ex backtrace \
// RUN:   -ex 'print threadIdx' -ex 'print blockIdx' -ex 'print Doubled' %{check}=OPENED %}
// OPENED:      #0 {{.*}}put{{.*}}Index=96) at {{.*}}faults.cu:9
// OPENED:      = {x = 6, y = 0, z = 0}
// OPENED-NEXT: = {x = 2, y = 0, z = 0}
// OPENED-NEXT: = 192

// RUN: env CUDASAN_OPTIONS=coredump=%t.missing/core not %t overflow %{check}=MISSING
// MISSING: warning: coredump: cannot write in {{.*}}.missing: No such file
// MISSING: SUMMARY: CudaSanitizer: global-buffer-overflow
