// Where reports go, and how they look there.
// RUN: %compile -fsanitize-recover=all -O2 %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: rm -rf %t.d && mkdir %t.d \
// RUN:   && not env RANK=7 CUDASAN_OPTIONS='log_path=%t.d/r%%q{RANK}.log' %t twoBugs \
// RUN:   && FileCheck %s --check-prefix=BOTH < %t.d/r7.log
// RUN: not env CUDASAN_OPTIONS=log_path=/dev/full:log_pid=0 %t twoBugs 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=FULL,BOTH
// RUN: not env CUDASAN_OPTIONS=print_limit=1 %t twoBugs 2>&1 \
// RUN:   | FileCheck %s --check-prefix=LIMIT --implicit-check-not=SUMMARY
// RUN: not env CUDASAN_OPTIONS=color=always %t twoBugs 2>&1 | FileCheck %s --check-prefix=COLOR
// RUN: rm -rf %t.run && mkdir %t.run \
// RUN:   && not env CUDASAN_RUN_DIR=%t.run CUDASAN_OPTIONS=print_limit=1 %t twoBugs \
// RUN:   && cat %t.run/*.jsonl | FileCheck %s --check-prefix=SAVED

// FULL: warning: cannot write '/dev/full': No space left
// BOTH-COUNT-2: {{^}}SUMMARY: CudaSanitizer: global-buffer-overflow
// LIMIT: SUMMARY
// LIMIT: print_limit is reached
// COLOR: {{^.}}[1;31m=={{.*}}ERROR: CudaSanitizer: global-buffer-overflow{{.}}[0m
// SAVED: {"format":1,"type":"process",{{.*}}"twoBugs"]
// SAVED-DAG: {"format":1,"type":"checked","uninit":true,"threads":false}
// SAVED-DAG: "kernel":"store<1>","access":{"write":true,"size":4},"object":{"noun":"region","size":16,"offset":16}}
// SAVED-DAG: "kernel":"store<-1>",{{.*}}"offset":-4}}

#include "Scenario.h"

template <int Step> __global__ void store(int *Out, int Index) {
  Out[Index * Step] = 1;
}

SCENARIO(twoBugs) {
  int *Out = zeros(4);
  store<1><<<1, 1>>>(Out, 3 + Bug);
  store<-1><<<1, 1>>>(Out, Bug);
  EXPECT(sum(Out, 4) == (Bug ? 0 : 2));
}
