// Without cudasan, the header's functions do nothing and need no library.

#include <cstdio>
#include <cudasan/cudasan.h>

#ifdef __CUDACC__
__global__ void mark(int *Data) {
  cudasan_mark_unwritten(Data, 4);
  cudasan_assert_written(Data, 4);
  cudasan_mark_written(Data, 4);
}
#endif

int main() {
  int Value = 1;
  cudasan_mark_unwritten(&Value, sizeof Value);
  cudasan_assert_written(&Value, sizeof Value);
  cudasan_mark_written(&Value, sizeof Value);
  puts(Value == 1 ? "passed" : "overwritten");
}
