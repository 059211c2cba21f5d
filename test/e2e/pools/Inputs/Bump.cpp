// A pool in a file that another compiler builds.

#include <cudasan/cudasan.h>

int *takeFrom(int *&Next, int Count, const char *Name) {
  cudasan_pool_allocate(Next, Count * sizeof(int), Name);
  Next += Count;
  return Next - Count;
}

void giveBack(const int *Block) { cudasan_pool_free(Block); }
