// What the device runtime is told of tensor copies, textures and wgmma.
// DEFINE: %{flags} = -O2 -Xclang -target-feature -Xclang +ptx86 -fno-discard-value-names
// RUN: %kernel-ir %{flags} -o /dev/null -mllvm -print-after=cudasan-instrument \
// RUN:   -fno-cudasan-direct-launch %s 2>&1 | FileCheck %s
// RUN: %kernel-ir %{flags} %s | FileCheck %s --check-prefix=LINKED

#define SHARED __attribute__((address_space(3)))
#define CLUSTER __attribute__((address_space(7)))
#define ADDRESS(Pointer) unsigned(long((SHARED char *)(Pointer)))

struct alignas(64) TensorMap {
  char Bytes[128];
};

// The fast paths are inlined.
// LINKED-NOT: call {{.*}}@__cudasan_check_tensor
// LINKED-DAG: @__cudasan_v{{[0-9]+}}_uses_tensor_maps =
// LINKED-DAG: @__cudasan_v{{[0-9]+}}_uses_textures =
// A load leaves global memory as strictly judged as it was. For a store, the
// host is told where the map is.
// LINKED-DAG: _stores_load = {{.*}} c"\01\00\00\00
// LINKED-DAG: _stores_store = {{.*}} c"\01\00\00\01
// LINKED-DAG: _stores_reduce = {{.*}} c"\01\00\00\02
// LINKED-DAG: _stores_paint = {{.*}} c"\01\00\00\00
// LINKED-NOT: call {{.*}}@__cudasan_{{check_tensor|may_be_dead_texture}}

__shared__ char Tile[2048];
__shared__ long Barrier;

extern "C" {

// CHECK-LABEL: define {{.*}} @load(
// CHECK: [[BYTES:%.*]] = call i32 @__cudasan_check_tensor(i32 1, i32 0, i64 %{{.*}}, i32 1, i32 2, i32 %X, i32 7, i32 0, i32 0, i32 0, i64 0, ptr %cudasan.approved,
// CHECK: [[SIZE:%.*]] = zext i32 [[BYTES]] to i64
// CHECK: call void @__cudasan_check({{.*}}, i64 [[SIZE]],
// CHECK: cp.async.bulk.tensor
__global__ void load(const TensorMap *Map, int X) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::"
      "complete_tx::bytes [%0], [%1, {%2, 7}], [%3];" ::"r"(ADDRESS(Tile)),
      "l"(Map), "r"(X), "r"(ADDRESS(&Barrier)));
}

// CHECK-LABEL: define {{.*}} @store(
// CHECK: [[IS:%.*]] = icmp ne i32 %Guard, 0
// CHECK: [[ACTIVE:%.*]] = zext i1 [[IS]] to i32
// CHECK: call i32 @__cudasan_check_tensor(i32 [[ACTIVE]], i32 1, i64 %{{.*}}, i32 1, i32 1, i32 3,
__global__ void store(const __attribute__((grid_constant)) TensorMap Map,
                      int Guard) {
  asm volatile(
      "{ .reg .pred p; setp.ne.u32 p, %2, 0; @p cp.async.bulk.tensor.1d."
      "global.shared::cta.bulk_group [%0, {3}], [%1]; }" ::"l"(&Map),
      "r"(ADDRESS(Tile)), "r"(Guard));
}

// A parameter's map is looked at before a loop, so that the tiles can have a
// guard. The version that runs under it has no other check.
// CHECK-LABEL: define {{.*}} @pipeline(
// CHECK: call i32 @__cudasan_check_tensor(i32 1, i32 1, {{.*}}, ptr null,
// CHECK: br i1 %cudasan.guard
// CHECK: cp.async.bulk.tensor
// CHECK: br i1 true,
// CHECK: cp.async.bulk.tensor
__global__ void pipeline(const __attribute__((grid_constant)) TensorMap Map,
                         int Count) {
#pragma nounroll
  for (int I = 0, Stage = 0; I < Count; ++I) {
    asm volatile(
        "cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%0, {%1}], "
        "[%2];" ::"l"(&Map),
        "r"(I), "r"(ADDRESS(Tile + Stage * 512)));
    Stage = Stage + 1 == 3 ? 0 : Stage + 1;
  }
}

__device__ void
reduceTile(SHARED void *, const void *, int, int, long,
           bool) asm("llvm.nvvm.cp.async.bulk.tensor.reduce.add.tile.2d");
__device__ void
loadPixels(CLUSTER void *, SHARED void *, const void *, int, int, int, int,
           short, short, short, long, bool, bool,
           int) asm("llvm.nvvm.cp.async.bulk.tensor.g2s.im2col.4d");
__device__ void
prefetchPixels(const void *, int, int, int, short, long,
               bool) asm("llvm.nvvm.cp.async.bulk.tensor.prefetch.im2col.3d");

// CHECK-LABEL: define {{.*}} @reduce(
// CHECK: call i32 @__cudasan_check_tensor(i32 1, i32 0, i64 %{{.*}}, i32 1, i32 2, i32 5, i32 6, i32 0,
// CHECK: call void @__cudasan_check(
__global__ void reduce(const TensorMap *Map) {
  reduceTile((SHARED void *)Tile, Map, 5, 6, 0, false);
}

// Both copies share what is known of their map.
// CHECK-LABEL: define {{.*}} @pixels(
// CHECK: call i32 @__cudasan_check_tensor({{.*}}, i32 2, i32 4, i32 1, i32 2, i32 3, i32 4, i32 0, i64 [[#0x60005]], ptr %cudasan.approved,
// CHECK: call void @__cudasan_check(
// CHECK: call i32 @__cudasan_check_tensor({{.*}}, i32 2, i32 3, i32 1, i32 2, i32 3, i32 0, i32 0, i64 9, ptr %cudasan.approved,
// CHECK-NOT: call void @__cudasan_check(
// CHECK: ret void
__global__ void pixels(const TensorMap *Map) {
  loadPixels((CLUSTER void *)(void *)Tile, (SHARED void *)&Barrier, Map, 1, 2,
             3, 4, 5, 6, 0, 0, false, false, 0);
  prefetchPixels(Map, 1, 2, 3, 9, 0, false);
}

// The look-up stays out of the loop, and the second fetch needs no test.
// CHECK-LABEL: define {{.*}} @fetch(
// CHECK: call i32 @__cudasan_may_be_dead_texture(
// CHECK: phi
// CHECK: call void @__cudasan_check_texture(
// CHECK-NOT: call {{.*}}_texture(
// CHECK: ret void
__global__ void fetch(long Texture, int Count) {
#pragma nounroll
  for (int I = 0; I < Count; ++I)
    for (int Step = 0; Step < 2; ++Step) {
      int Texel;
      asm volatile("tex.1d.v4.s32.s32 {%0, _, _, _}, [%1, {%2}];"
                   : "=r"(Texel)
                   : "l"(Texture), "r"(I + Step));
    }
}

__device__ void storeTexel(long, int, int) asm("llvm.nvvm.sust.b.1d.i32.clamp");

// CHECK-LABEL: define {{.*}} @paint(
// CHECK: [[KEY:%.*]] = or i64 %{{.*}}, 2
// CHECK: call i32 @__cudasan_may_be_dead_texture(i64 [[KEY]])
__global__ void paint(long Surface) { storeTexel(Surface, 0, 1); }

// Only the last product on a variable is tested, and before the fence.
// CHECK-LABEL: define {{.*}} @multiply(
// CHECK-COUNT-2: call void @__cudasan_check(
// CHECK-NEXT: call void @llvm.trap()
// CHECK-NOT: call void @__cudasan_check(
// CHECK: wgmma.fence
// CHECK-NOT: br i1
// CHECK: ret void
__global__ void multiply(int Stage, long Given) {
  const long Own = (ADDRESS(Tile + Stage) >> 4 & 0x3fff) | 64L << 32 | 1L << 62;
  float D0, D1, D2, D3;
#define MULTIPLY(A, B)                                                         \
  asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16"             \
               " {%0, %1, %2, %3}, %4, %5, 0, 1, 1, 0, 1;"                     \
               : "=f"(D0), "=f"(D1), "=f"(D2), "=f"(D3)                        \
               : "l"(A), "l"(B))
  asm volatile("wgmma.fence.sync.aligned;");
  MULTIPLY(Own - 2, Own - 4);
  MULTIPLY(Own, Own + 2);
  // These may describe any variable.
  MULTIPLY(Given, Stage ? Own : Given);
}
}
