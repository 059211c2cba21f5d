; The rewrites of calls to the slow path, one at a time.
; RUN: %opt -passes=cudasan-cold-arguments %s | FileCheck %s --check-prefix=ARGUMENTS
; RUN: %opt -passes=cudasan-cold-saves %s | FileCheck %s --check-prefix=SAVES
; RUN: %opt -passes=cudasan-block-frequencies %s | FileCheck %s --check-prefix=PTXAS

target triple = "nvptx64-nvidia-cuda"

@sites = internal global [16 x i64] zeroinitializer

; The size is the same in both calls, and the site becomes an offset.
; ARGUMENTS: call void @__cudasan_slow(ptr %p, i32 8)
; ARGUMENTS: call void @__cudasan_slow(ptr %p, i32 24)

; SAVES: cold:
; SAVES: store volatile i32 %live, ptr [[SLOT:%[^,]+]]
; SAVES: call void @__cudasan_slow(
; SAVES: [[AGAIN:%.*]] = load volatile i32, ptr [[SLOT]]
; SAVES: phi i32 {{.*}}[ [[AGAIN]], %cold ]

; PTXAS: entry:
; PTXAS-NEXT: \22frequency 1000\22
; PTXAS: cold:
; PTXAS-NEXT: \22frequency 1\22
define ptx_kernel void @kernel(ptr %p, i1 %fails) "target-features"="+ptx90" {
entry:
  %live = load i32, ptr %p
  br i1 %fails, label %cold, label %join, !prof !{!"branch_weights", i32 1, i32 2000}
cold:
  call void @__cudasan_slow(ptr %p, i64 0, ptr getelementptr (i8, ptr @sites, i64 8))
  call void @__cudasan_slow(ptr %p, i64 0, ptr getelementptr (i8, ptr @sites, i64 24))
  br label %join
join:
  store i32 %live, ptr %p
  ret void
}

define internal void @__cudasan_slow(ptr %address, i64 %size, ptr %site) cold "cudasan-runtime" {
  store i64 %size, ptr %site
  ret void
}
