// Which accesses in inline PTX and intrinsics are checked, proven or left out.
// RUN: %kernel-remarks -O2 -Xclang -target-feature -Xclang +ptx86 \
// RUN:   -Rpass=cudasan -Rpass-missed=cudasan %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=remark:
// RUN: %kernel-ir -O2 -Xclang -target-feature -Xclang +ptx86 %s \
// RUN:   | FileCheck %s --check-prefix=IR --implicit-check-not='[ "cudasan.'
// RUN: %kernel-ir -O2 -Xclang -target-feature -Xclang +ptx86 \
// RUN:   -mllvm -cudasan-recover %s | FileCheck %s --check-prefix=RECOVER

#define SHARED(Pointer)                                                        \
  unsigned(long((__attribute__((address_space(3))) char *)(Pointer)))

// CHECK: remark: merged{{.*}}: 3 checked with 1 branch
// IR-LABEL: define {{.*}}merged
// IR-COUNT-2: call void @__cudasan_check(
// IR-NOT: call void @__cudasan_check(
// IR: st.global.u32
// RECOVER-LABEL: define {{.*}}merged
// RECOVER: call i32 @__cudasan_check_and_recover(
// RECOVER: st.global.u32
__global__ void merged(long *P, int *Q, int Guard) {
  asm volatile("st.global.u32 [%0], 1;" ::"l"(P));
  asm volatile("st.v2.global.u32 [%0+8], {0, 0};" ::"l"(long(P) + 8));
  asm volatile(
      "{ .reg .pred p; setp.ne.b32 p, %1, 0; @p st.u8 [%0], 1; }" ::"l"(Q),
      "r"(Guard));
}

// CHECK: remark: hoisted{{.*}}: 1 checked with 1 branch
// IR-LABEL: define {{.*}}hoisted
// IR: %cudasan.guard = freeze
__global__ void hoisted(int *P, int Count) {
  long Address = long(P);
#pragma nounroll
  for (int I = 0; I < Count; ++I, Address += 4)
    asm volatile("st.global.u32 [%0], 1;" ::"l"(Address));
}

// CHECK: remark: proven{{.*}}: 0 checked with 0 branches, 2 proven safe
__global__ void proven(unsigned I) {
  __shared__ int Tile[64];
  asm volatile("st.shared.u32 [%0], 1;" ::"r"(SHARED(Tile) + I % 64 * 4));
  asm volatile("red.shared::cta.add.u32 [%0+252], 1;" ::"r"(SHARED(Tile)));
}

// The other lanes would wait for one that skipped this.
// CHECK: remark: rows{{.*}}: 1 checked with 1 branch
// IR-LABEL: define {{.*}}rows
// IR: [[LANE:%.*]] = {{.*}}@llvm.nvvm.read.ptx.sreg.laneid()
// IR: icmp {{.*}} [[LANE]], {{7|8}}
// RECOVER-LABEL: define {{.*}}rows
// RECOVER: call void @__cudasan_check(
__global__ void rows(int I) {
  __shared__ __attribute__((aligned(16))) int Tile[8][4];
  asm volatile("stmatrix.sync.aligned.m8n8.x1.shared.b16 [%0], {%1};" ::"r"(
                   SHARED(Tile[I])),
               "r"(I));
}

// The last of 16 rows of 16 floats ends the array.
// CHECK: remark: wholeTile{{.*}}: 0 checked with 0 branches, 1 proven safe
// CHECK: remark: shortTile{{.*}}: 1 checked with 1 branch
template <int Count> __device__ void storeTile() {
  __shared__ float Tile[Count];
  const float Zeros[8] = {};
  __hmma_m16n16k16_st_c_f32(Tile, Zeros, 24, 0);
}
__global__ void wholeTile() { storeTile<15 * 24 + 16>(); }
__global__ void shortTile() { storeTile<15 * 24 + 15>(); }

// CHECK: remark: intrinsics{{.*}}: 4 checked with
__global__ void intrinsics(int *P, int *Q, int I) {
  __shared__ int Tile[8];
  __nvvm_cp_async_ca_shared_global_4(
      (__attribute__((address_space(3))) void *)(Tile + I),
      (__attribute__((address_space(1))) void *)P, I);
  *P = __nvvm_ldu_i(Q);
}

// A mapped pointer is checked against the object that was mapped.
// CHECK: remark: mapped{{.*}}: 0 checked with 0 branches, 2 proven safe
// IR-LABEL: define {{.*}}mapped
// IR: [[REMOTE:%.*]] = {{.*}}@llvm.nvvm.mapa(
// IR: store i32 1, ptr [[REMOTE]]
__global__ void mapped(unsigned Rank) {
  __shared__ int Tile[8];
  *static_cast<int *>(__nvvm_mapa(Tile, Rank)) = 1;
  asm volatile("{ .reg .b32 a; mapa.shared::cluster.u32 a, %0, %1;\n"
               "st.shared::cluster.u32 [a+28], 1; }" ::"r"(SHARED(Tile)),
               "r"(Rank));
}

__global__ void noAccess(int *P) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(P));
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], 16;" ::"l"(P));
}

__global__ void unknown(int *P, unsigned Address, float X) {
  asm volatile(
      ".reg .pred elsewhere; setp.ne.u32 elsewhere, %0, 0;" ::"r"(Address));
  // CHECK: .cu:[[@LINE+1]]:{{[0-9]+}}: remark: access not checked: inline PTX
  asm volatile("@elsewhere st.u32 [%0], 1;" ::"l"(P));
  // CHECK: .cu:[[@LINE+1]]:{{[0-9]+}}: remark: access not checked: inline PTX
  asm volatile("{ .reg .b64 a; mov.b64 a, %0; brev.b64 a, a; st.u32 [a], 1; }"
               :
               : "l"(P));
  // CHECK: .cu:[[@LINE+1]]:{{[0-9]+}}: remark: access not checked: inline PTX
  asm volatile("{ .reg .pred p; setp.lt.f32 p, %1, 0.; @p st.u32 [%0], 1; }"
               :
               : "l"(P), "f"(X));
  // CHECK: .cu:[[@LINE+1]]:{{[0-9]+}}: remark: access not checked: inline PTX
  asm volatile("{ bra over; st.u32 [%0], 1; over: }" ::"l"(P));
  // CHECK: .cu:[[@LINE+1]]:{{[0-9]+}}: remark: access not checked: an address space with no bounds
  asm volatile("st.shared::cluster.u32 [%0], 1;" ::"r"(Address));
}
// CHECK: remark: unknown{{.*}}: 5 not checked
