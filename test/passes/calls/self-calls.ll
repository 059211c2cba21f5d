; ptxas miscompiles a function that calls itself, but not a cycle of two.
; RUN: %opt -passes=cudasan-forward-self-calls %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: define i32 @walk(
; CHECK: %left = call i32 @walk_forward(ptr byval(i64) %node, ptr @walk)
; CHECK: %right = call i32 @walk_forward(
define i32 @walk(ptr byval(i64) %node, ptr %visit) convergent {
  %left = call i32 @walk(ptr byval(i64) %node, ptr @walk)
  %right = call i32 @walk(ptr byval(i64) %node, ptr null)
  ret i32 %right
}

; CHECK-LABEL: define void @enter(
; CHECK-NEXT: call i32 @walk(
; CHECK-NEXT: call void @enter_forward(
define void @enter(ptr %node) {
  call i32 @walk(ptr byval(i64) %node, ptr null)
  call void @enter(ptr %node)
  ret void
}

; CHECK: Function Attrs: convergent noinline
; CHECK-NEXT: define internal i32 @walk_forward(ptr byval(i64) %0, ptr %1)
; CHECK-NEXT: %3 = call i32 @walk(ptr byval(i64) %0, ptr %1)
; CHECK-NEXT: ret i32 %3

; CHECK-LABEL: define internal void @enter_forward(
; CHECK-NEXT: call void @enter(ptr %0)
; CHECK-NEXT: ret void
; CHECK-NOT: define
