// ptxas is told which blocks are cold, except in a recursive function, which it
// would then miscompile.
// RUN: %kernel-ir -O2 %s | FileCheck %s --check-prefix=PLAIN
// RUN: %kernel-ir -O2 %s | FileCheck %s --check-prefix=DIRECT
// RUN: %kernel-ir -O2 %s | FileCheck %s --check-prefix=INDIRECT

// PLAIN-LABEL: define {{.*}}plain{{.*}}_body(
// PLAIN-NOT: {{^}}define
// PLAIN: .pragma \22frequency
__device__ __attribute__((noinline)) int plain(const int *Next, int I) {
  return Next[I];
}

// DIRECT-LABEL: define {{.*}}walk{{.*}}_body(
// DIRECT-NOT: frequency
// DIRECT: {{^}}}
__device__ int walk(const int *Next, int I) {
  return I < 0 ? 1 : walk(Next, Next[I]) % 7 + I;
}

// INDIRECT-LABEL: define {{.*}}visit{{.*}}_body(
// INDIRECT-NOT: frequency
// INDIRECT: {{^}}}
__device__ int visit(const int *Next, int I);
__device__ int (*Visitor)(const int *, int) = visit;
__device__ int visit(const int *Next, int I) {
  return I < 0 ? 1 : Visitor(Next, Next[I]) % 7 + I;
}
