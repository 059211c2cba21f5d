; The front end's table of a kernel's parameter types ends up where the host
; runtime reads it.
; RUN: %opt -passes=cudasan-types %s -o %t.ll
; RUN: FileCheck %s --input-file=%t.ll --implicit-check-not=llvm.global.annotations
; RUN: %opt -passes=cudasan-instrument %t.ll | FileCheck %s --check-prefix=DEFINED

; CHECK: define ptx_kernel void @kernel(i32 %n) !cudasan.types [[TYPES:![0-9]+]]
; CHECK: [[TYPES]] = !{!"table"}
; DEFINED: @__cudasan_v{{[0-9]+}}_types_kernel = {{.*}}[1 x i64]

target triple = "nvptx64-nvidia-cuda"

@text = private constant [20 x i8] c"cudasan.types:table\00", section "llvm.metadata"
@llvm.global.annotations = appending global [1 x { ptr, ptr, ptr, i32, ptr }]
  [{ ptr, ptr, ptr, i32, ptr } { ptr @kernel, ptr @text, ptr null, i32 0, ptr null }],
  section "llvm.metadata"

define ptx_kernel void @kernel(i32 %n) {
  ret void
}
