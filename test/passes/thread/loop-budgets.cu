// A long loop is recorded in part, whatever its kind of barrier.
// RUN: %kernel-ir -O2 -fno-sanitize=all -fsanitize=cuda-race %s -DBARRIER='__syncthreads()' \
// RUN:   | FileCheck %s
// RUN: %kernel-ir -O2 -fno-sanitize=all -fsanitize=cuda-race %s -DBARRIER='__nvvm_barrier_sync(0)' \
// RUN:   | FileCheck %s

// The use of a barrier then depends on the iteration.
// CHECK: call void @{{.*}}reachBarrier{{.*}}, i32 noundef 0, i32 noundef 0, i32 noundef %
__global__ void rotate(int *Words, int Steps) {
#pragma nounroll
  for (int Step = 0; Step < Steps; ++Step) {
    Words[(threadIdx.x + Step) % 64] += Step;
#ifdef BARRIER
    BARRIER;
#endif
  }
}
