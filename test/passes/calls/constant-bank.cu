// The runtime's state goes in constant memory, unless the program needs it all.
// RUN: %kernel-usage -O2 -DBYTES=65536 %s
// RUN: llvm-readelf -S %t.cubin | FileCheck %s --check-prefix=BUILDS
// RUN: %kernel-ir -O2 -DBYTES=65536 %s | FileCheck %s -DSPACE=1
// RUN: %kernel-ir -O2 %s | FileCheck %s -DSPACE=4

// BUILDS: .nv.constant3 {{.*}} 010000
// CHECK: @__cudasan_v{{[0-9]+}}_state = {{[a-z_]+}} addrspace([[SPACE]])
// CHECK: call void @__cudasan_check(

#ifndef BYTES
#define BYTES 1024
#endif

__constant__ char Table[BYTES];

__global__ void read(char *Out, int I) { Out[I] = Table[I]; }
