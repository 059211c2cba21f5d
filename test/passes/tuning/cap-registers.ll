; Each kernel is capped by what it takes without checks, unless the user has.
; DEFINE: %{cap} = %opt -passes=cudasan-cap-registers -cudasan-ptxas=%cuda-programs/ptxas %s
; RUN: %{cap} -cudasan-clang=%clang 2>&1 | FileCheck %s --implicit-check-not=warning
; RUN: %{cap} -cudasan-clang=%clang -cudasan-llvm-arg=-of-another-plugin 2>&1 \
; RUN:   | FileCheck %s --implicit-check-not=warning
; CHECK: attributes #0 = { {{.*}}"nvvm.maxnreg"="32"
; CHECK: attributes #1 = { "nvvm.maxnreg"="100"
; CHECK: attributes #2 = { {{.*}}"nvvm.maxnreg"="32" {{.*}}"nvvm.minctasm"="1"

; RUN: %{cap} -cudasan-clang=%t.missing 2>&1 | FileCheck %s --check-prefix=FAILED
; FAILED: warning: cudasan: kernels are held to 64 registers, because their plain build failed
; FAILED: attributes #0 = { {{.*}}"nvvm.maxnreg"="64"

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @small(ptr %p) #0 {
  store i32 1, ptr %p
  ret void
}

define ptx_kernel void @capped() #1 {
  ret void
}

define ptx_kernel void @bounded(ptr %p) #2 {
  store i32 1, ptr %p
  ret void
}

attributes #0 = { "target-cpu"="sm_90" "target-features"="+ptx90,+sm_90" }
attributes #1 = { "nvvm.maxnreg"="100" }
attributes #2 = { "nvvm.maxntid"="128" "nvvm.minctasm"="1" "target-cpu"="sm_90" "target-features"="+ptx90,+sm_90" }
