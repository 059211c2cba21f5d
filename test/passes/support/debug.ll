; Statistics, debug output and assertions work with a release build of LLVM.
; RUN: %opt -passes=cudasan-instrument -cudasan-stats -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --check-prefix=STATS
; STATS-DAG: 1 cudasan-bounds - Accesses checked
; STATS-DAG: 2 cudasan-bounds - Accesses proven safe
; STATS-DAG: 1 cudasan-bounds - Accesses whose address has no bounds

; RUN: %opt -passes=cudasan-instrument -cudasan-uninit -cudasan-debug=bounds -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --check-prefix=DEBUG --implicit-check-not=cudasan-uninit
; DEBUG: cudasan-bounds: proven: store i32 1, ptr %local
; DEBUG: cudasan-bounds: checked: store i32 %value, ptr %p

; RUN: %opt -passes=cudasan-instrument -disable-output %s 2>&1 | count 0

; RUN: not --crash %opt -passes=cudasan-instrument,cudasan-instrument --disable-symbolication %s 2>&1 \
; RUN:   | FileCheck %s --check-prefix=TWICE
; TWICE: cudasan: assertion failed: the module is instrumented already
; RUN: not --crash %opt -passes=cudasan-link-runtime --disable-symbolication %s 2>&1 \
; RUN:   | FileCheck %s --check-prefix=EARLY
; EARLY: cudasan: assertion failed: the runtime is linked into a module that is not instrumented

; LLVM's own options know the passes by name.
; RUN: %opt -passes='default<O0>' -print-after=cudasan-instrument -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --check-prefix=PRINT
; PRINT: IR Dump After cudasan::InstrumentPass
; PRINT: declare void @__cudasan_check(

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @kernel(ptr %p, ptr addrspace(7) %remote) {
  %local = alloca i32
  store i32 1, ptr %local
  %value = load i32, ptr %local
  store i32 %value, ptr %p
  store i32 %value, ptr addrspace(7) %remote
  ret void
}
