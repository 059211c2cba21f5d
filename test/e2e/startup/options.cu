// A mistake in CUDASAN_OPTIONS stops the program, and help=1 lists the options.
// The GPU is hidden, so that every machine behaves alike.
// RUN: %compile %s -o %t

// RUN: env CUDA_VISIBLE_DEVICES= CUDASAN_OPTIONS=exitcod=3 \
// RUN:   sh -c '%t; echo status $?' 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: =={{[0-9]+}}==CudaSanitizer: fatal: unknown option 'exitcod' in CUDASAN_OPTIONS; did you mean 'exitcode'?
// UNKNOWN-NEXT: status 1{{$}}

// RUN: env CUDA_VISIBLE_DEVICES= CUDASAN_OPTIONS=redzone=wide \
// RUN:   not %t 2>&1 | FileCheck %s --check-prefix=VALUE
// VALUE: CudaSanitizer: fatal: {{.*}}redzone

// RUN: env CUDA_VISIBLE_DEVICES= CUDASAN_OPTIONS=help=1 \
// RUN:   not %t 2>&1 | FileCheck %s --check-prefix=HELP
// HELP-DAG: abort_on_error
// HELP-DAG: detect_leaks
// HELP-DAG: exitcode
// HELP-DAG: log_path
// HELP-DAG: quarantine_size_mb
// HELP-DAG: redzone

int main() {
  void *Memory;
  cudaMalloc(&Memory, 1);
}
