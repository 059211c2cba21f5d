// A long loop is recorded in part, unless it has a barrier that is not aligned.
// RUN: %kernel-ir -O2 -fno-sanitize=all -fsanitize=cuda-race %s -DBARRIER='__syncthreads()' \
// RUN:   | FileCheck %s
// RUN: %kernel-ir -O2 -fno-sanitize=all -fsanitize=cuda-race %s -DBARRIER='__nvvm_barrier_sync(0)' \
// RUN:   | FileCheck %s --check-prefix=WHOLE

// The use of a barrier then depends on the iteration.
// CHECK: call void @{{.*}}reachBarrier{{.*}}, i32 noundef 0, i32 noundef 0, i32 noundef %
// WHOLE: call void @{{.*}}reachBarrier{{.*}}, i32 noundef 0, i32 noundef 0, i32 noundef 3,
__global__ void rotate(int *Words, int Steps) {
#pragma nounroll
  for (int Step = 0; Step < Steps; ++Step) {
    Words[(threadIdx.x + Step) % 64] += Step;
#ifdef BARRIER
    BARRIER;
#endif
  }
}
