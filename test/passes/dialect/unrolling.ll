; A long loop is unrolled if that lets a local array stay in registers.
; RUN: %opt -passes='function(loop(cudasan-unroll-over-locals,loop-unroll-full),sroa)' %s \
; RUN:   | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

declare i32 @step(i32) memory(none)

; CHECK-LABEL: define i32 @local(
; CHECK-NOT: alloca
; CHECK: ret i32
define i32 @local() {
entry:
  %array = alloca [200 x i32]
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %element = getelementptr i32, ptr %array, i32 %i
  %value = call i32 @step(i32 %i)
  store i32 %value, ptr %element
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 200
  br i1 %more, label %loop, label %end
end:
  %first = load i32, ptr %array
  ret i32 %first
}

; CHECK-LABEL: define void @elsewhere(
; CHECK: br i1 %more, label %loop
define void @elsewhere(ptr %array) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %element = getelementptr i32, ptr %array, i32 %i
  %value = call i32 @step(i32 %i)
  store i32 %value, ptr %element
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 200
  br i1 %more, label %loop, label %end
end:
  ret void
}
